//! Exit, thread teardown and children.

use std::net::TcpListener;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use testkit::or_skip;
use testkit::tracy::{self, Port, Tap};

use crate::{capture, program};

#[test]
fn exit_inside_zones_keeps_its_code_and_delivers() {
    for (name, code, zones) in
        [("exits", 3, 1000), ("panics", 101, 1000), ("exits_from_thread", 3, 2000)]
    {
        let (finished, capture) = or_skip!(tracy::capture(program(name)));
        assert!(!finished.exited_with(code).stderr.contains("anyprof:"));
        assert_eq!(capture.count("outer/work"), zones, "{name}");
    }
}

#[test]
fn exit_with_a_thread_parked_in_a_zone_delivers() {
    assert_eq!(or_skip!(capture("parked_thread")).count("outer/work"), 2000);
}

#[test]
fn exit_with_a_parked_thread_waits_for_a_distant_viewers_questions() {
    let port = Port::free();
    let tap = or_skip!(Tap::with_latency(port.number, Duration::from_millis(400)));
    let finished = port.serve(program("parked_thread")).env("ANYPROF_TRACY_WAIT", "100s").run();
    assert_eq!(finished.succeeded().stderr, "");
    assert_eq!(tap.finish().count("outer/work"), 2000);
}

#[test]
fn exit_with_busy_threads_delivers() {
    let capture = or_skip!(capture("busy_threads"));
    assert_eq!((capture.count("outer"), capture.count("outer/work")), (1, 1000));
    assert!(capture.zones.iter().all(|zone| zone.name != "???"));
}

#[test]
fn events_in_thread_local_drops_leave_the_capture_valid() {
    let capture = or_skip!(capture("thread_local_drop"));
    assert_eq!(capture.count("outer/work"), 8000);
    assert!(capture.zones.iter().all(|zone| zone.has_ended));
}

#[test]
fn a_killed_program_leaves_what_it_flushed() {
    let port = Port::free();
    let tap = or_skip!(Tap::on(port.number));
    let running = port.serve(program("flushes")).env("ANYPROF_TRACY_WAIT", "100s").start();
    running.wait_for_output("flushed");
    running.kill();
    assert_eq!(tap.finish().count("outer/work"), 1000);
}

fn children_leave_the_capture_whole_and_the_port_free(name: &str) {
    let port = Port::free();
    let tap = or_skip!(Tap::on(port.number));
    let mut running = port.serve(program(name)).env("ANYPROF_TRACY_WAIT", "100s").start();
    // One child lives on until its stdin closes, in `finish`.
    running.wait_for_output("child started");
    assert_eq!(tap.finish().counts(), [("outer", 1), ("outer/work", 2000)].into());
    running.wait_until_it_has_ended();
    TcpListener::bind(("127.0.0.1", port.number)).unwrap();
    running.finish().succeeded();
}

#[test]
fn forked_children_neither_hang_nor_hold_the_port() {
    children_leave_the_capture_whole_and_the_port_free("forks");
}

#[test]
fn spawned_children_neither_hang_nor_hold_the_port() {
    children_leave_the_capture_whole_and_the_port_free("spawns");
}

#[test]
fn the_time_that_exit_takes_lets_no_further_child_start() {
    let (finished, _) = or_skip!(tracy::capture(program("forks_during_exit")));
    assert_eq!(finished.succeeded().stdout, "");
}

#[test]
fn a_closed_pipe_is_an_error_as_it_is_without_the_profiler() {
    assert_eq!(or_skip!(capture("closed_pipe")).count("outer"), 1);
}

#[test]
fn flush_waits_for_a_distant_viewers_questions() {
    let port = Port::free();
    let tap = or_skip!(Tap::with_latency(port.number, Duration::from_millis(100)));
    let running = port.serve(program("flushes")).env("ANYPROF_TRACY_WAIT", "100s").start();
    running.wait_for_output("flushed");
    running.kill();
    assert_eq!(tap.finish().count("outer/work"), 1000);
}

#[test]
fn exit_inside_a_zone_of_tracy_clients_delivers() {
    let capture = or_skip!(capture("parked_in_their_zone"));
    assert_eq!((capture.count("work"), capture.zone("theirs").has_ended), (1000, false));
}

#[test]
fn a_signal_delivers_the_capture_with_what_is_open_left_open() {
    for (name, number) in [("INT", libc::SIGINT), ("TERM", libc::SIGTERM), ("HUP", libc::SIGHUP)] {
        let port = Port::free();
        let tap = or_skip!(Tap::on(port.number));
        let serves = program("stays_open");
        let mut running = port.serve(serves).env("ANYPROF_TRACY_WAIT", "100s").start();
        running.wait_for_output("serving");
        running.signal(name);
        assert_eq!(running.wait_until_it_has_ended().signal(), Some(number));
        assert!(!running.output().contains("gave up"), "{}", running.output());

        let capture = tap.finish();
        assert_eq!(capture.count("worker/work"), 100_000);
        assert_eq!(["serve", "worker"].map(|zone| capture.zone(zone).has_ended), [false; 2]);
        let ranges: Vec<_> = capture.ranges.iter().map(|it| (&*it.name, it.has_ended)).collect();
        assert_eq!(ranges, [("hung", false), ("answered", true)]);
    }
}

#[test]
fn a_program_that_closes_every_descriptor_keeps_its_files_and_can_be_viewed_again() {
    for has_first_viewer in [true, false] {
        let port = Port::free();
        let first = if has_first_viewer { Some(or_skip!(Tap::on(port.number))) } else { None };
        let wait = if has_first_viewer { "100s" } else { "0" };
        let mut running = port.serve(program("closes_all")).env("ANYPROF_TRACY_WAIT", wait).start();
        running.wait_for_output("recorded");
        running.proceed();
        running.wait_for_output("closed Tracy's sockets");
        if let Some(first) = first {
            assert!(first.finish().count("work") >= 1000);
        }
        running.wait_for_output("reopened");
        // The closed port lingers until the listener wakes, and would reset a viewer that came now.
        let descriptors = || std::fs::read_dir(format!("/proc/{}/fd", running.id())).unwrap();
        let number = |entry: std::fs::DirEntry| entry.file_name().to_str()?.parse::<u32>().ok();
        running.wait_until(|| descriptors().flatten().filter_map(number).any(|it| it >= 900));
        let second = or_skip!(Tap::on(port.number));
        let finished = running.finish().succeeded();
        assert_eq!(second.finish().count("work"), 500);
        assert_eq!(finished.stderr.lines().count(), 1, "{}", finished.stderr);
        for file in (0..20).map(|i| finished.path(&format!("data{i}"))) {
            assert_eq!(std::fs::read_to_string(file).unwrap(), "child parent");
        }
    }
}
