//! The flight recorder.

use testkit::{Program, or_skip};

use crate::perfetto::{Trace, paths};
use crate::{complaints, counts, files_in, program, tracing};

fn recording(name: &str, window: &str) -> Program {
    program(name).env("ANYPROF_TRACE_LAST", window)
}

#[test]
fn a_saved_window_has_what_began_before_it_and_nothing_that_ended_before_it() {
    let run = recording("outlasts_the_window", "1s").run().succeeded();
    assert_eq!(files_in(&run.path("")), ["window.pftrace"]);
    let trace = or_skip!(Trace::read(run.path("window.pftrace")));

    let main = trace.track("main");
    assert_eq!(paths(&main.slices), ["serve 1", "serve 1/session 2", "serve 1/session 2/recent"]);
    assert_eq!(
        main.slices.iter().map(|zone| zone.end.is_some()).collect::<Vec<_>>(),
        [false, true, true]
    );
    let [text, earlier_by] = &main.slice("serve 1").notes[..] else { panic!("{main:?}") };
    let seconds: f64 = earlier_by.strip_prefix("began earlier by (s)=").unwrap().parse().unwrap();
    assert!(text == "text=on port 80" && seconds > 1.0, "{text}, {seconds}");

    assert_eq!(trace.track("parked").slice("wait 3").end, None);
    let ranges = trace.slices_on("ranges");
    assert_eq!(paths(ranges.iter().copied()), ["hung 4", "slow 5"]);
    assert_eq!((ranges[0].end, ranges[1].end.is_some()), (None, true));
    assert_eq!(paths(trace.slices_on("frame")), ["frame #2", "frame #3"]);
    assert_eq!(trace.track("load").samples, [2.0]);

    let helper = trace.track("helper");
    assert_eq!(helper.slice("child of serve").notes, ["arrow from serve 1"]);
    assert_eq!(helper.slice("child of old").notes, [""; 0]);
}

#[test]
fn the_window_is_saved_at_exit_and_at_a_signal_if_the_trace_has_a_path() {
    let with_path = |name| tracing(name).env("ANYPROF_TRACE_LAST", "1h");
    let run = with_path("returns").run().succeeded();
    assert_eq!(files_in(&run.path("")), ["run.json", "run.pftrace"]);
    let calls = or_skip!(Trace::read(run.path("run.pftrace"))).calls();
    assert_eq!(calls, counts(&[("outer", 1), ("outer/work", 1000)]));

    let mut running = with_path("flushes").start();
    running.wait_for_output("flushed");
    assert!(!running.folder().join("run.pftrace").exists());
    running.signal("TERM");
    running.wait_until_it_has_ended();
    let calls = or_skip!(Trace::read(running.finish().path("run.pftrace"))).calls();
    assert_eq!(calls, counts(&[("outer/work", 1000)]));
}

#[test]
fn a_window_that_outgrows_its_memory_keeps_the_latest_and_says_so() {
    let run = recording("floods_the_window", "forever").run().succeeded();
    let [line] = complaints(&run.stderr)[..] else { panic!("not one line:\n{}", run.stderr) };
    assert!(line.contains("64 MiB hold only the last"), "{line}");
    let size = run.path("window.pftrace").metadata().unwrap().len();
    assert!((30 << 20..64 << 20).contains(&size), "{size}");
    let trace = or_skip!(Trace::read(run.path("window.pftrace")));
    assert_eq!(paths(&trace.track("main").slices), ["flood"]);
    assert_eq!(trace.track("main").instants.last().unwrap().path, "the last");
}

#[test]
fn saving_names_the_cause_when_it_cannot() {
    for without in
        [program("saves_nowhere"), tracing("saves_nowhere"), recording("saves_nowhere", "off")]
    {
        assert!(without.run().succeeded().stdout.contains("set ANYPROF_TRACE_LAST"));
    }
    assert!(recording("saves_nowhere", "5").run().succeeded().stdout.contains("No such file"));
    let run = recording("saves_nowhere", "soon").run().succeeded();
    assert!(run.stderr.contains("ignoring ANYPROF_TRACE_LAST=\"soon\""), "{}", run.stderr);
}
