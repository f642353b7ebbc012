//! What the trace shows.

use std::collections::BTreeMap;
use std::time::SystemTime;

use testkit::or_skip;

use crate::perfetto::{Trace, paths};
use crate::{counts, report, trace_of, tracing};

fn assert_shows_every_call(trace: &Trace) {
    let main = trace.track("main");
    let zones: Vec<_> = main.slices.iter().map(|zone| (&*zone.path, &*zone.category)).collect();
    let expected = [
        ("outer", ""),
        ("outer/Solver::step", ""),
        ("outer/Solver::step/row 0", "math"),
        ("outer/Solver::step", ""),
        ("outer/Solver::step/row 1", "math"),
        ("outer/guard", ""),
        ("outer/load", "input"),
        ("outer/store", ""),
        ("outer/load", "input"),
    ];
    assert_eq!(zones, expected);
    assert_eq!(main.slice("outer/Solver::step/row 1").notes, ["text=i = 1", "value=41"]);
    let logs: Vec<_> = main.instants.iter().map(|log| (&*log.category, &*log.path)).collect();
    assert_eq!(logs[..2], [("info", "plain"), ("warn", "half is 0.5")]);

    let on_worker = trace.track("rust name").slice("on worker");
    assert!(trace.track("renamed 1").slice("on renamed").begin > on_worker.end.unwrap());

    let plot = |name| (&*trace.track(name).kind, &trace.track(name).samples[..]);
    assert_eq!(plot("residual"), ("counter", &[0.5, 1e-12][..]));
    assert_eq!(plot("arena"), ("counter bytes", &[4096.0, -(2f64.powi(40))][..]));
    assert_eq!(plot("level 2"), ("counter", &[3.0][..]));

    let ranges = trace.slices_on("ranges");
    assert_eq!(paths(ranges[2..].iter().copied()), ["request 1", "100%s"]);
    assert!((on_worker.begin..=on_worker.end.unwrap()).contains(&ranges[2].end.unwrap()));
    assert!(ranges[3].end > on_worker.end);
    assert!(
        trace.tracks.iter().all(|track| (&*track.process, track.pid) == ("programs", main.pid))
    );
}

#[test]
fn every_call_is_in_the_trace_at_its_unix_time() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
    let (before, run, after) = (now(), tracing("every_call").run().succeeded(), now());
    let trace = or_skip!(Trace::read(run.path("run.pftrace")));
    assert_shows_every_call(&trace);

    let outer = trace.track("main").slice("outer");
    assert!(before < outer.begin && outer.end.unwrap() < after + 1_000_000_000);
    let report = report(run.path("run.json"));
    let reported = report.zones.iter().find(|row| row.name == "outer").unwrap().total_ns;
    assert!((outer.end.unwrap() - outer.begin).abs_diff(reported) < reported / 100);
    assert_eq!(report.pid, trace.track("main").pid);

    let frames = trace.slices_on("time step");
    assert_eq!(paths(frames.iter().copied()), ["time step #1", "time step #2"]);
    assert_eq!((frames[0].end, frames[1].end), (Some(frames[1].begin - 1), None));
    assert_eq!(paths(trace.slices_on("ranges"))[..2], ["physics #1", "physics #2"]);
}

#[test]
fn a_trace_of_the_first_release_reads_the_same() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/trace/data/every_call.pftrace");
    assert_shows_every_call(&or_skip!(Trace::read(path)));
}

#[test]
fn zones_too_deep_for_one_track_continue_on_another() {
    let run = tracing("deep_zones").arg("1200").run().succeeded();
    let trace = or_skip!(Trace::read(run.path("run.pftrace")));
    let mut zones: Vec<_> = trace.tracks.iter().flat_map(|track| &track.slices).collect();
    zones.sort_by_key(|zone| zone.begin);
    assert_eq!(zones.len(), 1200);
    assert!(zones.is_sorted_by_key(|zone| std::cmp::Reverse(zone.end.unwrap())));
}

#[test]
fn each_child_has_an_arrow_from_its_parent() {
    let trace = or_skip!(trace_of(tracing("children")));
    let slices = trace.tracks.iter().flat_map(|track| track.slices.iter().chain(&track.instants));
    let mut linked: Vec<_> = slices
        .filter(|slice| !slice.notes.is_empty())
        .map(|slice| format!("{}: {}", slice.path, slice.notes.join(", ")))
        .collect();
    linked.sort();
    // A range is reached by way of an instant on the thread that began it.
    assert_eq!(linked.pop().unwrap(), "upload: arrow from upload");
    let expected = ["afterwards", "band", "band", "band", "poll", "upload"];
    assert_eq!(linked, expected.map(|child| format!("{child}: arrow from solve/region")));
}

#[test]
fn notes_keep_their_names_and_their_zones() {
    let trace = or_skip!(trace_of(tracing("notes")));
    let main = trace.track("main");
    let long = format!("text={}", "x".repeat(20_000));
    let early_and_late = ["flop=512", &long, "read=0.25", "flop 2=-1", "text 2=late"];
    assert_eq!(main.slice("kernel").notes, early_and_late);
    assert_eq!(main.slice("kernel/inner").notes, ["value=1", "value 2=2"]);

    let many = main.slice("many").notes.iter().chain(main.instants.iter().flat_map(|it| &it.notes));
    let values: Vec<u64> =
        many.map(|note| note.split_once('=').unwrap().1.parse().unwrap()).collect();
    assert_eq!(values, (0..1000).collect::<Vec<_>>());
    assert_eq!(trace.track("latency").kind, "counter s");
    assert_eq!(trace.track("latency").samples, [0.25]);
}

#[test]
fn what_is_unfinished_at_a_signal_is_shown_so() {
    let mut running = tracing("unfinished_work").start();
    running.wait_for_output("hung");
    running.signal("TERM");
    running.wait_until_it_has_ended();
    let run = running.finish();
    let trace = or_skip!(Trace::read(run.path("run.pftrace")));

    let [cancelled, hung] = trace.slices_on("ranges")[..] else { panic!("{trace:?}") };
    assert_eq!((&*cancelled.path, &*cancelled.notes[0]), ("request", "outcome=cancelled"));
    assert_eq!((&*hung.path, hung.end), ("hung request", None));
    let main = trace.track("main");
    assert_eq!((main.slice("serve").end, &*main.slice("serve").notes[0]), (None, "text=early"));
    assert_eq!(main.instants[0].notes, ["text 2=late"]);
    assert_eq!(paths(&trace.of_kind("process").next().unwrap().instants), ["SIGTERM"]);
}

#[test]
#[cfg(feature = "locks")]
fn a_wait_for_a_lock_is_a_zone() {
    let trace = or_skip!(trace_of(tracing("waits_for_a_lock")));
    assert!(trace.calls().keys().any(|path| path.starts_with("waiter/") && path.contains("cache")));
}

#[test]
fn a_frame_loop_keeps_counting_when_it_moves_to_another_thread() {
    let trace = or_skip!(trace_of(tracing("wandering_frames")));
    let expected: Vec<_> = (1..=6).map(|number| format!("frame #{number}")).collect();
    assert_eq!(paths(&trace.track("frame").slices), expected);
}

#[test]
fn ranges_that_pass_between_threads_never_share_a_lane() {
    let trace = or_skip!(trace_of(tracing("passed_ranges").arg("3000")));
    let ranges = trace.slices_on("ranges");
    assert_eq!(ranges.len(), 6000);
    assert!(ranges.iter().all(|range| range.end.is_some() && !range.path.contains('/')));
}

#[test]
fn odd_text_stays_text_and_huge_text_is_visibly_cut() {
    let odd = "nul␀ \"quote\" %s%n \\ line\nbreak \x1b[31m é漢🦀";
    let is_cut = |text: &str| text.starts_with("éé") && text.ends_with("é…[cut]");
    let trace = or_skip!(trace_of(tracing("odd_text")));
    let main = trace.track("main");
    assert_eq!(main.slice(odd).notes, [format!("text={odd}")]);
    assert_eq!(main.instants[0].path, odd);
    assert!(is_cut(&main.instants[1].path) && is_cut(&main.slices[1].path));
    assert_eq!(trace.track(odd).samples, [1.0]);
    assert!(main.slice("after").end.is_some());
}

#[test]
fn a_diverging_plot_shows_its_first_bad_sample_and_stays_usable() {
    let trace = or_skip!(trace_of(tracing("diverges")));
    assert_eq!(trace.track("residual").samples, [1.0, 1e300, 2.0]);
    assert_eq!(paths(&trace.track("main").instants), ["plot residual: first sample that is inf"]);
}

#[test]
fn zones_that_end_out_of_order_stay_nested() {
    let trace = or_skip!(trace_of(tracing("out_of_order")));
    let paths = ["outer", "outer/a", "outer/a/b", "outer/c", "outer/c/inside c"];
    assert_eq!(trace.calls(), counts(&paths.map(|path| (path, 1))));
    assert_eq!(trace.track("main").slice("outer/a/b").notes, ["outcome=cut short"]);
}

#[test]
fn a_pause_is_marked_and_keeps_zones_nested() {
    let trace = or_skip!(trace_of(tracing("toggles")));
    assert_eq!(trace.calls(), counts(&[("outer", 1), ("outer/begun on", 1), ("outer/work", 2000)]));
    let marks = paths(&trace.of_kind("process").next().unwrap().instants);
    assert_eq!(marks, ["paused", "resumed", "exit"]);
}

#[test]
fn random_programs_are_traced_as_the_model_says() {
    for seed in 0..3 {
        let run = tracing("random").arg(seed.to_string()).run().succeeded();
        let mut expected = BTreeMap::<_, Vec<_>>::new();
        for line in run.stdout.lines() {
            let [kind, thread, what] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                panic!("{line}")
            };
            expected.entry((kind, thread)).or_default().push(what.to_owned());
        }
        let trace = or_skip!(Trace::read(run.path("run.pftrace")));
        let mut traced = BTreeMap::<_, Vec<_>>::new();
        for track in trace.of_kind("thread") {
            let zones = track.slices.iter().map(|zone| ("zone", zone.path.clone()));
            let logs = track.instants.iter().map(|log| ("log", format!("{:?}", log.path)));
            for (kind, what) in zones.chain(logs) {
                traced.entry((kind, &*track.name)).or_default().push(what);
            }
        }
        assert_eq!(traced, expected, "seed {seed}");
    }
}
