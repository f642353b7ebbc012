//! The trace of programs that start, end and fork in awkward ways.

use testkit::{Finished, or_skip};

use crate::perfetto::Trace;
use crate::{complaints, counts, files_in, reported_calls, tracing};

#[track_caller]
fn assert_traced(run: &Finished, calls: &[(&str, u64)]) {
    assert_eq!(or_skip!(Trace::read(run.path("run.pftrace"))).calls(), counts(calls));
}

#[test]
fn return_exit_and_panic_deliver_all_zones() {
    for (name, code) in [("returns", 0), ("exits", 3), ("panics", 101)] {
        assert_traced(
            &tracing(name).run().exited_with(code),
            &[("outer", 1), ("outer/work", 1000)],
        );
    }
}

#[test]
fn the_zone_of_a_thread_that_is_parked_at_exit_has_no_end() {
    for (name, code) in [("parked_thread", 0), ("exits_from_thread", 3)] {
        assert_traced(
            &tracing(name).run().exited_with(code),
            &[("outer", 1), ("outer/work", 2000)],
        );
    }
}

#[test]
fn threads_that_record_during_exit_have_the_same_zones_as_in_the_report() {
    let run = tracing("busy_threads").run().succeeded();
    assert_eq!(complaints(&run.stderr), [""; 0]);
    let trace = or_skip!(Trace::read(run.path("run.pftrace")));
    let traced = trace.of_kind("thread").map(|track| track.slices.len() as u64).sum::<u64>();
    assert_eq!(traced, reported_calls(run.path("run.json")).values().sum::<u64>());
}

#[test]
fn a_forked_child_leaves_the_parents_trace_whole() {
    let mut running = tracing("forks").start();
    running.wait_until_it_has_ended();
    let run = running.finish().succeeded();
    assert_eq!(files_in(&run.path("")), ["run.json", "run.pftrace"]);
    assert_traced(&run, &[("outer", 1), ("outer/work", 2000)]);
}

#[test]
fn a_spawned_child_gets_files_of_its_own() {
    let run = tracing("spawns").run().succeeded();
    assert_traced(&run, &[("outer", 1), ("outer/work", 2000)]);
    let [report, trace, _, _] = &files_in(&run.path(""))[..] else { panic!("not four files") };
    assert!([report, trace].iter().all(|name| run.stderr.contains(*name)), "{}", run.stderr);
    assert_eq!(reported_calls(run.path(report))["work"], 1000);
    assert_eq!(or_skip!(Trace::read(run.path(trace))).calls()["outer/work"], 1000);
}

#[test]
#[cfg(target_os = "linux")]
fn the_trace_is_whole_even_if_its_thread_never_runs() {
    let run =
        crate::preloading(tracing("bulky_zones").arg("5000"), "idle_threads").run().succeeded();
    assert_traced(&run, &[("work", 5000)]);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn memory_stays_flat_as_events_and_threads_come_and_go() {
    let flight = |name| crate::program(name).env("ANYPROF_TRACE_LAST", "1ms");
    for program in [tracing("heap_after_churn"), flight("heap_after_churn")] {
        let bytes: u64 = program.run().succeeded().stdout.trim().parse().unwrap();
        // The queue may keep 16 spare chunks. The events take five times that much.
        assert!(bytes < 4_000_000, "{bytes} bytes");
    }
}
