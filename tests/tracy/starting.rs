//! When the client starts, and viewers that come and go.

use std::time::Duration;

use testkit::or_skip;
use testkit::tracy::{Port, Tap, Viewer};

use crate::{capture, peak_megabytes, program};

fn thread_count(pid: u32) -> usize {
    std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().count()
}

/// With no setting, the program waits only a moment for a viewer, which other tests' load could
/// make it miss. `scripts/test` therefore runs this one by itself.
#[test]
#[ignore = "needs the machine to itself"]
fn a_waiting_viewer_gets_every_zone_of_a_short_program_30_times() {
    for _ in 0..30 {
        let port = Port::free();
        let viewer = or_skip!(Viewer::waiting_on(port.number));
        port.serve(program("zones")).arg("1000").run().succeeded();
        assert_eq!(viewer.finish(), 1000);
    }
}

#[test]
fn a_short_programs_zones_arrive_with_their_names() {
    let capture = or_skip!(crate::capture("returns"));
    assert_eq!((capture.count("outer"), capture.count("outer/work")), (1, 1000));
}

#[test]
fn tracy_no_exit_waits_for_a_viewer_and_then_exits() {
    let port = Port::free();
    let running = port.serve(program("returns")).env("TRACY_NO_EXIT", "1").start();
    std::thread::sleep(Duration::from_millis(500));
    assert_eq!(or_skip!(Tap::on(port.number)).finish().count("outer/work"), 1000);
    running.finish().succeeded();
}

#[test]
fn with_no_viewer_the_client_never_starts_and_memory_is_flat() {
    let port = Port::free();
    let running = port.serve(program("tiny_zones")).arg("10000000").start();
    running.wait_for_output("computed");
    assert_eq!(thread_count(running.id()), 2);
    assert!(peak_megabytes(&running) < 16);
    assert_eq!(running.finish().succeeded().stderr, "");
}

#[test]
fn a_backend_that_is_left_out_starts_no_thread() {
    let running = program("tiny_zones").arg("1").env("ANYPROF", "off").start();
    running.wait_for_output("computed");
    assert_eq!(thread_count(running.id()), 1);
}

#[test]
fn a_second_viewer_gets_a_valid_capture_inside_a_long_zone() {
    let port = Port::free();
    let first = or_skip!(Viewer::waiting_on(port.number));
    let mut running = port.serve(program("long_zone")).env("ANYPROF_TRACY_WAIT", "100s").start();
    running.wait_for_output("first done");
    first.0.kill();
    let second = or_skip!(Tap::on(port.number));
    second.viewer.wait_until_connected();
    running.proceed();
    assert_eq!(running.finish().succeeded().stderr, "");
    let capture = second.finish();
    assert_eq!(capture.counts(), [("second", 1), ("second/work", 1000)].into());
    assert_eq!(capture.count("second"), 1);
}

/// The moments differ from run to run, so that `scripts/soak` covers the client's whole start.
#[test]
fn viewers_may_come_and_go_at_any_moment_of_forks_and_exit() {
    let moment = |salt: u32| Duration::from_millis((std::process::id() * salt % 500).into());
    let port = Port::free();
    let running = port.serve(program("churns")).start();
    running.wait_for_output("churning");
    let leaves = or_skip!(Viewer::waiting_on(port.number));
    std::thread::sleep(moment(7));
    leaves.0.kill();
    let stays = or_skip!(Viewer::waiting_on(port.number));
    std::thread::sleep(moment(13));
    let was_connected = stays.is_connected();
    let stderr = running.finish().succeeded().stderr;
    // Only a child that is forked while a viewer is connected has something to say.
    let is_from_a_child = |line: &str| line.starts_with("anyprof: a forked child records nothing");
    assert!(stderr.lines().all(is_from_a_child), "{stderr}");
    if was_connected {
        stays.finish();
    }
}

fn one_capture_has_both_sets_of_zones(name: &str) {
    let port = Port::free();
    let mut running = port.serve(program(name)).start();
    running.wait_for_output("started");
    let tap = or_skip!(Tap::on(port.number));
    tap.viewer.wait_until_connected();
    assert_eq!(
        crate::network::open_ports(running.id()),
        [format!("tcp 127.0.0.1:{}", port.number)]
    );
    running.proceed();
    running.finish().succeeded();
    assert_eq!(tap.finish().count("ours/theirs/work"), 1000);
}

#[test]
fn the_program_may_start_tracy_client_before_our_first_event() {
    one_capture_has_both_sets_of_zones("own_client_first");
}

#[test]
fn the_program_may_start_tracy_client_after_our_first_event() {
    one_capture_has_both_sets_of_zones("own_client_later");
}

#[test]
fn two_thousand_threads_may_start_recording_together() {
    assert_eq!(or_skip!(capture("crowd")).count("work"), 2000);
}

#[test]
fn a_time_in_the_environment_beats_tracy_no_exit_and_that_beats_the_applications() {
    let configured = testkit::isolated(|| {
        anyprof::configure(anyprof::Config::new().tracy_wait(Duration::from_millis(1))).unwrap();
        println!("recording: {}", anyprof::is_recording());
    });
    let port = Port::free();
    let running = port.serve(configured).env("TRACY_NO_EXIT", "1").start();
    std::thread::sleep(Duration::from_millis(500));
    or_skip!(Viewer::waiting_on(port.number)).finish();
    assert!(running.finish().succeeded().stdout.contains("recording: true"));

    let brief = port.serve(program("returns")).env("ANYPROF_TRACY_WAIT", "1ms");
    brief.env("TRACY_NO_EXIT", "1").run().succeeded();
}
