//! Where the outputs go, and that they replace only those of earlier runs.

use std::fs;

use testkit::or_skip;

use crate::perfetto::Trace;
use crate::{
    complaints, counts, files_in, in_script, program, report, reported_calls, saving, tracing,
};

#[test]
fn placeholders_give_the_pid_the_rank_and_the_host() {
    let run = program("returns")
        .env("ANYPROF_REPORT", "%h-%p-%r-%%p.json")
        .env("RANK", "5")
        .env("WORLD_SIZE", "8")
        .run();
    let [name] = &files_in(&run.path(""))[..] else { panic!("not one file") };
    let saved = report(run.path(name));
    assert_eq!(*name, format!("{}-{}-5-%p.json", saved.host, saved.pid));
}

#[test]
fn paths_may_start_at_home_and_stay_put_when_the_program_moves() {
    let moves = tracing("moves_to_another_folder").env("ANYPROF_TRACE", "~/my run.pftrace");
    let home = moves.folder().to_owned();
    let run = moves.env("HOME", &home).run().succeeded();
    assert_eq!(files_in(&run.path("")), ["elsewhere", "my run.pftrace", "run.json"]);
}

#[test]
fn a_rerun_replaces_the_files_of_the_run_before() {
    let run = in_script(tracing("zones"), r#"for count in 5000 4 3 2 1; do "$@" $count; done"#);
    assert_eq!(files_in(&run.path("")), ["run.json", "run.pftrace"]);
    assert_eq!(reported_calls(run.path("run.json")), counts(&[("work", 1)]));
    assert_eq!(or_skip!(Trace::read(run.path("run.pftrace"))).calls(), counts(&[("work", 1)]));
}

#[test]
fn a_run_that_cannot_save_leaves_no_earlier_report_and_no_part_of_its_own() {
    let killed = saving("flushes");
    fs::write(killed.folder().join("run.json"), "old").unwrap();
    let running = killed.start();
    running.wait_for_output("flushed");
    assert_ne!(fs::read_to_string(running.kill().path("run.json")).unwrap_or_default(), "old");

    let script = r#"echo old > run.json; ulimit -f 2; "$@" 2>&1 | grep cannot"#;
    let run = in_script(saving("every_call"), script);
    assert!(run.stdout.contains("run.json\": File too large"), "{}", run.stdout);
    assert!(
        !fs::read_to_string(run.path("run.json"))
            .is_ok_and(|it| it.contains("residual") || it == "old\n")
    );
}

#[test]
fn a_run_that_records_nothing_says_whose_the_files_are_and_keeps_them() {
    let run = in_script(tracing("zones"), r#""$@" 0; "$@" 7 2>/dev/null; "$@" 0"#);
    let lines: Vec<_> = run.stderr.lines().collect();
    assert_eq!(lines.len(), 2, "{}", run.stderr);
    assert!(lines[0].ends_with("run.json\" is still an earlier run's"), "{}", lines[0]);
    assert!(lines[1].ends_with("run.pftrace\" is still an earlier run's"), "{}", lines[1]);
    assert_eq!(reported_calls(run.path("run.json"))["work"], 7);
}

#[test]
fn a_child_that_records_nothing_says_nothing_about_its_parents_files() {
    let run = tracing("runs_an_idle_child").run().succeeded();
    assert_eq!(complaints(&run.stderr), [""; 0]);
}

#[test]
fn the_trace_does_not_take_the_reports_path() {
    let run = saving("zones").arg("3").env("ANYPROF_TRACE", "run.json").run().succeeded();
    let line = "anyprof: ignoring ANYPROF_TRACE: ANYPROF_REPORT has the same path";
    assert_eq!(complaints(&run.stderr), [line]);
    assert_eq!(reported_calls(run.path("run.json"))["work"], 3);
}

#[test]
fn a_link_stays_a_link() {
    let script = r#"mkdir real; ln -s real/a run.json; ln -s real/b run.pftrace; "$@" 1; "$@" 2"#;
    let run = in_script(tracing("zones"), script);
    assert_eq!(files_in(&run.path("real")), ["a", "b"]);
    assert_eq!(reported_calls(run.path("real/a"))["work"], 2);
}

#[test]
fn a_report_that_shares_a_file_with_stderr_leaves_both_whole() {
    for path in ["/dev/stdout", "/dev/fd/2", "log"] {
        let shared = program("moves_to_another_folder").env("ANYPROF_REPORT", path);
        let run = in_script(shared, r#""$@" > log 2>&1"#);
        let log = fs::read_to_string(run.path("log")).unwrap();
        let (before, rest) = log.split_at(log.find('{').unwrap());
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<serde_json::Value>();
        assert_eq!(values.next().unwrap().unwrap()["zones"][0]["name"], "work");
        let text = before.to_owned() + &rest[values.byte_offset()..];
        assert!(text.starts_with("moved\n") && text.contains("calls"), "{log}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_that_execs_itself_keeps_what_it_flushed_before() {
    let run = tracing("execs_itself").run().succeeded();
    assert_eq!(or_skip!(Trace::read(run.path("run.pftrace"))).calls(), counts(&[("work", 3)]));
    let files = files_in(&run.path(""));
    let later = files
        .iter()
        .find(|name| run.stderr.contains(&format!("{name}\"\n")) && name.ends_with("pftrace"));
    assert_eq!(or_skip!(Trace::read(run.path(later.unwrap()))).calls(), counts(&[("work", 5)]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_system_without_locks_still_gives_each_process_its_own_files() {
    let lockless = |name| crate::preloading(tracing(name), "no_locks");
    let run = lockless("spawns").run().succeeded();
    let traced = or_skip!(Trace::read(run.path("run.pftrace"))).calls();
    assert_eq!(traced, counts(&[("outer", 1), ("outer/work", 2000)]));
    assert_eq!(files_in(&run.path("")).len(), 4);

    let script = r#""$1" dies_after_an_error || "$@" 2"#;
    let after_a_crash = in_script(lockless("zones"), script);
    assert_eq!(files_in(&after_a_crash.path("")), ["run.json", "run.pftrace"]);
}

#[test]
fn an_unwritable_report_is_named_at_the_start_and_still_printed() {
    let running = program("flushes").env("ANYPROF_REPORT", "absent/run.json").start();
    running.wait_for_output("cannot write the report to \"absent/run.json\": No such file");
    let run = running.finish().succeeded();
    assert_eq!(complaints(&run.stderr).len(), 1);
    assert!(run.stderr.contains("work"), "no report:\n{}", run.stderr);
}

#[test]
fn a_report_on_stdout_follows_the_programs_own_output() {
    let run =
        program("moves_to_another_folder").env("ANYPROF_REPORT", "/dev/stdout").run().succeeded();
    let saved = anyprof_report::Report::from_json(run.stdout.strip_prefix("moved\n").unwrap());
    assert_eq!(saved.unwrap().zones[0].name, "work");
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
    let calls = |name: &String| reported_calls(run.path(name))["dependency::energy"];
    let mut calls: Vec<_> = reports.map(calls).collect();
    calls.sort_unstable();
    assert_eq!((calls, files.len()), (vec![1, 2, 3, 4, 5, 6], 12));
}
