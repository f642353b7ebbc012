//! How the trace gets to its file, and what happens when it cannot.

use std::fs::File;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use testkit::{Program, or_skip};

use crate::perfetto::Trace;
use crate::{complaints, counts, in_script, named_pipe, program, tracing};

#[test]
fn a_slow_disk_makes_the_program_wait_and_loses_nothing() {
    let slow = program("two_busy_threads").arg("3000").env("ANYPROF_TRACE", "pipe");
    let (pipe, copy) = (named_pipe(&slow, "pipe"), slow.folder().join("copy"));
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
    assert_eq!(or_skip!(Trace::read(run.path("copy"))).calls(), counts(&[("work", 6000)]));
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
    let run = program.arg("100000").run().succeeded();
    let [line] = complaints(&run.stderr)[..] else { panic!("not one line:\n{}", run.stderr) };
    assert!(
        line.starts_with("anyprof: cannot write the trace to ") && line.contains(cause),
        "{line}"
    );
    assert!(run.stderr.contains("work"), "no report:\n{}", run.stderr);
    run
}

fn tracing_to(path: &str) -> Program {
    program("zones").env("ANYPROF_TRACE", path)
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

#[test]
fn an_error_is_in_the_file_before_the_program_goes_on() {
    let run = tracing("dies_after_an_error").run().exited_with(9);
    let trace = or_skip!(Trace::read(run.path("run.pftrace")));
    assert_eq!(trace.track("main").instants.last().unwrap().path, "the matrix is singular");
    assert_eq!(trace.calls(), counts(&[("solve/work", 1000)]));
}

#[test]
fn a_pipe_that_nobody_opens_holds_up_neither_the_start_nor_the_exit() {
    let unread = tracing("bulky_zones").arg("5000");
    ["run.json", "run.pftrace"].iter().for_each(|name| _ = named_pipe(&unread, name));
    let run = unread.run().succeeded();
    for name in ["run.json", "run.pftrace"] {
        assert!(run.stderr.contains(&format!("{name}\": nothing reads it")), "{}", run.stderr);
    }
}

#[test]
fn a_reader_that_has_stopped_holds_up_the_exit_only_for_a_while() {
    let stalled = tracing_to("pipe").arg("10000");
    let _reader =
        File::options().read(true).write(true).open(named_pipe(&stalled, "pipe")).unwrap();
    let run = stalled.run().succeeded();
    assert!(run.stderr.contains("anyprof: cannot write the trace to \"pipe\""), "{}", run.stderr);
}

#[test]
fn a_reader_that_leaves_raises_no_signal_in_the_program() {
    let left = program("default_sigpipe").env("ANYPROF_TRACE", "/dev/stdout");
    let run = in_script(left, r#"{ "$@"; echo "exit $?" >&2; } | head -c 1 >/dev/null"#);
    assert!(
        run.stderr.contains("Broken pipe") && run.stderr.ends_with("exit 0\n"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_log_that_the_trace_was_added_to_is_never_cut() {
    let script = r#"seq 1000 > log; cp log before; ulimit -f 40; "$@" >> log"#;
    let run = in_script(tracing_to("/dev/stdout").arg("100000"), script);
    assert!(run.stderr.contains("File too large"), "{}", run.stderr);
    let read = |name| std::fs::read(run.path(name)).unwrap();
    assert!(read("log").starts_with(&read("before")));
}

#[test]
#[cfg(target_os = "linux")]
fn a_program_that_closes_every_descriptor_keeps_its_own_files() {
    let run = tracing("closes_every_descriptor").run().succeeded();
    for index in 0..4 {
        assert_eq!(std::fs::read(run.path(&format!("{index}.txt"))).unwrap(), b"the program's own");
    }
    let [line] = complaints(&run.stderr)[..] else { panic!("not one line:\n{}", run.stderr) };
    assert!(line.ends_with("the program has closed its descriptor"), "{line}");
    assert_eq!(crate::reported_calls(run.path("run.json"))["work"], 20_001);
}
