//! The build with no features.

use std::time::Duration;

use anyprof::backend::{End, Now, Site, Span, Thread};
use anyprof::{Config, Error, Profiler};

use crate::compiler::{Build, rustc, source, toolchain};

#[test]
fn control_calls_exist_and_do_nothing() {
    struct Mine;
    impl Profiler for Mine {
        type Site = ();
        type Thread = ();
        type Buffer = ();
        type Zone = ();
        fn register_site(&self, _: &'static Site) {}
        fn zone_begin(&self, _: &mut Thread<Self>, (): &(), _: &Span<'_>, _: &Now) {}
        fn zone_end(&self, _: &mut Thread<Self>, (): &(), (): (), _: End, _: &Now) {}
    }

    let error = anyprof::set_profiler(&Mine).unwrap_err();
    assert_eq!(error, Error::CustomFeatureOff);
    assert!(error.to_string().contains("`custom`"));
    assert_eq!(anyprof::configure(Config::new().trace("run.pftrace")), Ok(()));
    anyprof::set_enabled(true);
    anyprof::set_filter("*");
    anyprof::profile_scope!();
    anyprof::flush();
    assert!(!anyprof::is_recording() && !anyprof::wait_for_profiler(Duration::MAX));
    assert!(anyprof::report().is_empty() && anyprof::take_report().is_empty());
    let trace = std::env::temp_dir().join(format!("{}.pftrace", std::process::id()));
    assert!(anyprof::save_trace(trace.to_str().unwrap()).is_ok() && !trace.exists());
}

#[test]
fn the_no_op_is_no_std_and_builds_only_cfg_if_with_no_script_or_proc_macro() {
    // Not in release mode, where it would replace the library that the other tests are using.
    let build = Build::of("build --package anyprof");
    let mut targets: Vec<_> = build
        .artifacts
        .iter()
        .map(|line| format!("{} {}", line["target"]["name"], line["target"]["kind"]))
        .collect();
    targets.sort();
    let expected = ["anyprof", "anyprof_core", "cfg_if"].map(|name| format!(r#""{name}" ["lib"]"#));
    assert_eq!(targets, expected);

    // Its panic handler clashes with std's, if any dependency links that.
    toolchain("rustc")
        .arg(source("bare_metal.rs"))
        .args(["--edition=2024", "--crate-type=staticlib", "-Cpanic=abort"])
        .args(build.facade_as("anyprof"))
        .run()
        .succeeded();
}

#[test]
fn a_program_holds_no_trace_of_its_zones_or_of_a_backend() {
    let built = rustc("unevaluated.rs", "-O -Cstrip=symbols").run().succeeded();
    let program = std::fs::read(built.path("unevaluated")).unwrap();
    let program = String::from_utf8_lossy(&program);
    assert!(program.contains("evaluated "));
    for word in ["a name to look for", "ANYPROF", "TRACY", "NVTX"] {
        assert!(!program.contains(word), "{word}");
    }
}
