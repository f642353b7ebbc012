//! Instrumented shared libraries, with every backend compiled in.

use std::net::TcpListener;

use testkit::{Finished, Program};

use crate::compiler::{external, rustc, toolchain};

const QUICK: &str = "-Cstrip=debuginfo";

/// Runs `host` with every backend, and gives each report that it printed.
fn reports(host: Program) -> (Finished, Vec<String>) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let run = host.env_remove("ANYPROF").env("TRACY_PORT", port.to_string()).run().succeeded();
    let reports = run.stderr.split("calls").skip(1).map(str::to_owned).collect();
    (run, reports)
}

fn calls(report: &str, zone: &str) -> Option<u32> {
    report
        .lines()
        .find_map(|row| row.split_once(zone)?.1.split(' ').find_map(|word| word.parse().ok()))
}

#[test]
fn a_rust_dylib_shares_its_programs_profiler() {
    let options = format!("{QUICK} -Cprefer-dynamic");
    let plugin = rustc("plugins/plugin.rs", &options).arg("--crate-type=dylib").run().succeeded();
    let host = rustc("plugins/linking.rs", &options);
    let host = host.args(external("plugin", &plugin.path("libplugin.so"))).run().succeeded();
    let standard = toolchain("rustc").arg("--print=target-libdir").run().succeeded();
    let folders = format!("{}:{}", plugin.path("").display(), standard.stdout.trim());

    let (run, reports) =
        reports(Program::new(host.path("linking")).env("LD_LIBRARY_PATH", folders));
    let [report] = &reports[..] else { panic!("{run:?}") };
    assert_eq!(
        (calls(report, "in_host"), calls(report, "in_plugin")),
        (Some(1), Some(2)),
        "{report}"
    );
}

#[test]
fn a_cdylib_has_its_own_profiler_which_survives_unloading() {
    let plugin = rustc("plugins/plugin.rs", QUICK).arg("--crate-type=cdylib").run().succeeded();
    let host = rustc("plugins/loading.rs", QUICK).run().succeeded();
    let host = || Program::new(host.path("loading")).arg(plugin.path("libplugin.so"));

    let (run, reports) = reports(host().env("ANYPROF_REPORT", "run.json"));
    let [of_plugin, of_host] = &reports[..] else { panic!("{run:?}") };
    assert_eq!(
        (calls(of_plugin, "in_plugin"), calls(of_host, "in_host")),
        (Some(4), Some(1)),
        "{run:?}"
    );

    let files = std::fs::read_dir(run.path("")).unwrap().map(|file| file.unwrap().path());
    let saved = files.filter(|file| file.extension().is_some_and(|end| end == "json"));
    let saved: String = saved.map(|file| std::fs::read_to_string(file).unwrap()).collect();
    assert!(
        saved.contains("in_plugin") && saved.contains("in_host"),
        "one file replaced the other"
    );

    // With no backend running, nothing keeps the plugin loaded.
    assert_eq!(host().run().succeeded().stderr, "");
}
