//! The build with no features.

use std::time::Duration;

use anyprof::{Config, Error, Profiler};
use serde_json::Value;
use testkit::Program;

use crate::compiler::{cargo, external, json_lines, rustc, rustc_path, source};

#[test]
fn control_calls_exist_and_do_nothing() {
    struct Mine;
    impl Profiler for Mine {}

    let error = anyprof::set_profiler(&Mine).unwrap_err();
    assert_eq!(error, Error::CustomFeatureOff);
    assert!(error.to_string().contains("`custom`"));
    assert_eq!(anyprof::configure(Config::new().trace("run.pftrace")), Ok(()));
    anyprof::set_enabled(true);
    anyprof::set_filter("*");
    anyprof::profile_scope!();
    anyprof::flush();
    assert!(!anyprof::is_recording() && !anyprof::wait_for_profiler(Duration::MAX));
    assert!(anyprof::report().is_empty());
}

#[test]
fn the_no_op_is_no_std_and_builds_only_cfg_if_with_no_script_or_proc_macro() {
    let messages = json_lines(&cargo("build --release -p anyprof --message-format=json"));
    let built: Vec<&Value> = messages.iter().filter(|line| line["target"].is_object()).collect();
    let mut targets: Vec<_> = built
        .iter()
        .map(|line| format!("{} {}", line["target"]["name"], line["target"]["kind"]))
        .collect();
    targets.sort();
    let expected = ["anyprof", "anyprof_core", "cfg_if"].map(|name| format!(r#""{name}" ["lib"]"#));
    assert_eq!(targets, expected);

    // Its panic handler clashes with std's, if any dependency links that.
    let facade = built.last().unwrap()["filenames"].as_array().unwrap().last().unwrap();
    let facade = std::path::Path::new(facade.as_str().unwrap());
    Program::new(rustc_path())
        .arg(source("bare_metal.rs"))
        .args(["--edition=2024", "--crate-type=staticlib", "-Cpanic=abort", "-L"])
        .arg(facade.parent().unwrap())
        .args(external("anyprof", &facade.with_extension("rlib")))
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
