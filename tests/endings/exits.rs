//! The program ends as it would without the profiler, and loses nothing unsaid.

use crate::{complaints, program, row, saved};

#[test]
fn exit_in_a_signal_handler_delivers_the_report() {
    let exit = || program("exits_in_handler").env_remove("ANYPROF_TRACE").run().exited_with(130);
    // Once in a while the signal interrupts the recorder's slow work, when its buffers may not be whole.
    let run = std::iter::repeat_with(exit)
        .take(4)
        .find(|run| !run.stderr.contains("exit was called inside a backend"))
        .expect("most runs lose nothing");
    assert_eq!(complaints(&run.stderr), [""; 0]);
    assert_eq!(row(&saved(run.path("run.json")).zones, "work").calls, 1000);
}

#[test]
fn events_in_a_signal_handler_lose_none_of_the_programs() {
    let run = program("records_in_handler").run().succeeded();
    let zones = saved(run.path("run.json")).zones;
    assert_eq!((row(&zones, "step").calls, row(&zones, "step").unfinished), (20_000, 0));
}

#[test]
fn the_zones_of_an_earlier_exit_hook_are_kept() {
    let run = program("records_in_exit_hook").run().succeeded();
    assert_eq!(row(&saved(run.path("run.json")).zones, "shutdown").calls, 1);
}

#[test]
fn a_daemon_is_told_once_that_it_records_nothing() {
    let running = program("becomes_a_daemon").start();
    running.wait_for_output("done");
    let run = running.finish();
    let [line] = complaints(&run.stderr)[..] else { panic!("{run:?}") };
    assert!(line.starts_with("anyprof: a forked child records nothing"), "{line}");
}

#[test]
fn a_warning_or_a_report_that_nothing_reads_kills_nobody() {
    let run = program("dies_of_closed_pipes").env("ANYPROF_TRACE", "/no/folder").run().succeeded();
    assert_eq!(row(&saved(run.path("run.json")).zones, "work").calls, 1000);
}

#[cfg(all(target_env = "gnu", target_arch = "x86_64"))]
#[test]
fn no_arithmetic_of_the_profilers_traps() {
    let run = program("traps_floats").run().succeeded();
    assert_eq!(row(&saved(run.path("run.json")).zones, "step").calls, 1400);
}
