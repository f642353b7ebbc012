//! The Perfetto trace.

use std::fs::File;
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant, SystemTime};

use testkit::{Program, or_skip};

use crate::perfetto::Trace;
use crate::saved::{Saved, counts, integer};
use crate::{cells, complaints, program, tracing};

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
    assert_eq!(["frame", "time step"].map(|name| trace.track(name).instants.len()), [2, 2]);

    let mut ranges: Vec<_> = trace.of_kind("other").flat_map(|track| &track.slices).collect();
    ranges.sort_by_key(|range| range.begin);
    let names: Vec<_> = ranges.iter().map(|range| &range.path).collect();
    assert_eq!(names, ["physics", "physics", "request 1", "100%s"]);
    assert!((on_worker.begin..=on_worker.end.unwrap()).contains(&ranges[2].end.unwrap()));
    assert!(ranges[3].end > on_worker.end);
    assert!(trace.0.iter().all(|track| (&*track.process, track.pid) == ("programs", main.pid)));
}

#[test]
fn every_call_is_in_the_trace_at_its_unix_time() {
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos() as u64;
    let (before, run, after) = (now(), tracing("every_call").run().succeeded(), now());
    let trace = or_skip!(Trace::read(run.path("run.pftrace")));
    assert_shows_every_call(&trace);

    let (outer, saved) = (trace.track("main").slice("outer"), Saved::read(run.path("run.json")));
    assert!(before < outer.begin && outer.end.unwrap() < after + 1_000_000_000);
    let reported = integer(saved.zone("outer"), "total_ns");
    assert!((outer.end.unwrap() - outer.begin).abs_diff(reported) < reported / 100);
    assert_eq!(saved.0["pid"], trace.track("main").pid);
}

#[test]
fn a_trace_of_the_first_release_reads_the_same() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/recorder/data/every_call.pftrace");
    assert_shows_every_call(&or_skip!(Trace::read(path)));
}

#[test]
fn zones_too_deep_for_one_track_continue_on_another() {
    let run = tracing("recurses").arg("1200").run().succeeded();
    let trace = or_skip!(Trace::read(run.path("run.pftrace")));
    let mut zones: Vec<_> = trace.0.iter().flat_map(|track| &track.slices).collect();
    zones.sort_by_key(|zone| zone.begin);
    assert_eq!(zones.len(), 1200);
    assert!(zones.is_sorted_by_key(|zone| std::cmp::Reverse(zone.end.unwrap())));
}

#[test]
fn a_slow_disk_makes_the_program_wait_and_loses_nothing() {
    let slow = program("outpaces_the_disk").arg("60000").env("ANYPROF_TRACE", "pipe");
    let (pipe, copy) = (slow.folder().join("pipe"), slow.folder().join("copy"));
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let running = slow.start();
    // On a thread, since opening a pipe that nobody writes to never ends.
    let (resume, stalled) = mpsc::channel::<()>();
    let reader = std::thread::spawn(move || {
        let mut disk = File::open(pipe)?;
        let _ = stalled.recv();
        std::io::copy(&mut disk, &mut File::create(copy)?)
    });
    // Longer than the profiler waits for a thread that is stuck.
    std::thread::sleep(Duration::from_secs(3));
    assert_eq!(running.output(), "", "it neither finishes nor complains");

    drop(resume);
    let run = running.finish().succeeded();
    assert_eq!(complaints(&run.stderr), [""; 0]);
    reader.join().unwrap().unwrap();
    assert_eq!(or_skip!(Trace::read(run.path("copy"))).calls(), counts(&[("work", 120_000)]));
}

#[test]
fn a_killed_process_leaves_its_zones_without_any_flush() {
    let running = tracing("tiny_zones").arg("100").start();
    running.wait_for_output("computed");
    let (start, path) = (Instant::now(), running.folder().join("run.pftrace"));
    let expected = counts(&[("phase/dependency::energy", 100)]);
    while or_skip!(Trace::read(&path)).calls() != expected {
        assert!(start.elapsed() < Duration::from_secs(60), "the zones never reach the file");
    }
    let killed = running.kill();
    let trace = or_skip!(Trace::read(killed.path("run.pftrace")));
    assert_eq!((trace.calls(), trace.track("main").slice("phase").end), (expected, None));
    assert!(!killed.path("run.json").exists());
}

#[test]
fn flush_puts_everything_in_the_file() {
    let running = tracing("flushes").start();
    running.wait_for_output("flushed");
    let killed = running.kill();
    let trace = or_skip!(Trace::read(killed.path("run.pftrace")));
    assert_eq!(trace.calls(), counts(&[("outer/work", 1000)]));
}

fn assert_goes_on_after(program: Program, cause: &str) -> testkit::Finished {
    let run = program.run().succeeded();
    let [line] = complaints(&run.stderr)[..] else { panic!("not one line:\n{}", run.stderr) };
    assert!(
        line.starts_with("anyprof: cannot write the trace to ") && line.contains(cause),
        "{line}"
    );
    assert_eq!(cells(&run.stderr, "work")[0], "100000");
    run
}

fn tracing_to(path: &str) -> Program {
    program("zones").arg("100000").env("ANYPROF_TRACE", path)
}

#[test]
fn an_unwritable_path_gets_one_line_and_the_report_goes_on() {
    assert_goes_on_after(tracing_to("absent/run.pftrace"), "absent/run.pftrace\": No such file");
    assert_goes_on_after(tracing_to("."), "Is a directory");
}

#[test]
fn a_full_disk_gets_one_line_and_leaves_a_trace_that_opens() {
    if cfg!(target_os = "linux") {
        assert_goes_on_after(tracing_to("/dev/full"), "No space left");
    }
    let limited =
        tracing_to("run.pftrace").under("sh", &["-c", r#"ulimit -f 600; exec "$@""#, "sh"]);
    let run = assert_goes_on_after(limited, "File too large");
    let written = or_skip!(Trace::read(run.path("run.pftrace"))).calls()["work"];
    assert!((1000..100_000).contains(&written));
}
