//! Where the outputs go, and that they replace only those of earlier runs.

use std::fs;

use testkit::{Program, or_skip};

use crate::perfetto::Trace;
use crate::saved::{Saved, counts};
use crate::{cells, complaints, files_in, program, saving, tracing};

/// Runs a shell script in which `"$@"` is the program.
fn in_script(program: Program, script: &str) -> testkit::Finished {
    program.under("sh", &["-ec", script, "sh"]).run().succeeded()
}

#[test]
fn placeholders_give_the_pid_the_rank_and_the_host() {
    let run = program("returns").env("ANYPROF_REPORT", "%h-%p-%r-%%p.json").env("RANK", "5").run();
    let [name] = &files_in(&run.path(""))[..] else { panic!("not one file") };
    let Saved(saved) = Saved::read(run.path(name));
    assert_eq!(*name, format!("{}-{}-5-%p.json", saved["host"].as_str().unwrap(), saved["pid"]));
}

#[test]
fn paths_may_start_at_home_and_stay_put_when_the_program_moves() {
    let moves = tracing("changes_folder").env("ANYPROF_TRACE", "~/my run.pftrace");
    let home = moves.folder().to_owned();
    let run = moves.env("HOME", &home).run().succeeded();
    assert_eq!(files_in(&run.path("")), ["elsewhere", "my run.pftrace", "run.json"]);
}

#[test]
fn a_rerun_replaces_the_files_of_the_run_before() {
    let run = in_script(tracing("zones"), r#"for count in 5000 4 3 2 1; do "$@" $count; done"#);
    assert_eq!(files_in(&run.path("")), ["run.json", "run.pftrace"]);
    assert_eq!(Saved::read(run.path("run.json")).calls("zones"), counts(&[("work", 1)]));
    assert_eq!(or_skip!(Trace::read(run.path("run.pftrace"))).calls(), counts(&[("work", 1)]));
}

#[test]
fn the_old_report_stays_whole_until_the_new_one_is() {
    let killed = saving("flushes");
    fs::write(killed.folder().join("run.json"), "old").unwrap();
    let running = killed.start();
    running.wait_for_output("flushed");
    assert_eq!(fs::read_to_string(running.kill().path("run.json")).unwrap(), "old");

    let script = r#"echo old > run.json; ulimit -f 2; "$@" 2>&1 | grep cannot"#;
    let run = in_script(saving("every_call"), script);
    assert!(run.stdout.contains("run.json\": File too large"), "{}", run.stdout);
    assert_eq!(fs::read_to_string(run.path("run.json")).unwrap(), "old\n");
    assert_eq!(files_in(&run.path("")), ["run.json"]);
}

#[test]
fn an_unwritable_report_is_named_at_the_start_and_still_printed() {
    let running = program("flushes").env("ANYPROF_REPORT", "absent/run.json").start();
    running.wait_for_output("cannot write the report to \"absent/run.json\": No such file");
    let run = running.finish().succeeded();
    assert_eq!(complaints(&run.stderr).len(), 1);
    assert_eq!(cells(&run.stderr, "work")[0], "1000");
}

#[test]
fn a_report_on_stdout_follows_the_programs_own_output() {
    let run = program("changes_folder").env("ANYPROF_REPORT", "/dev/stdout").run().succeeded();
    let saved = Saved(serde_json::from_str(run.stdout.strip_prefix("moved\n").unwrap()).unwrap());
    assert_eq!(saved.calls("zones"), counts(&[("work", 1)]));
}

#[test]
fn processes_side_by_side_each_keep_their_files() {
    // Each is loaded before any of them ends: they wait for the end of the script's stdin.
    let script = r#"exec 3<&0; for count in 1 2 3 4 5 6; do "$@" $count <&3 & done; wait"#;
    let running = tracing("tiny_zones").under("sh", &["-ec", script, "sh"]).start();
    running.wait_for_output(&"computed\n".repeat(6));
    let run = running.finish().succeeded();
    let files = files_in(&run.path(""));
    let reports = files.iter().filter(|name| name.ends_with(".json"));
    let calls =
        |name: &String| Saved::read(run.path(name)).calls("zones")["phase/dependency::energy"];
    let mut calls: Vec<_> = reports.map(calls).collect();
    calls.sort_unstable();
    assert_eq!((calls, files.len()), (vec![1, 2, 3, 4, 5, 6], 12));
}
