//! Viewers that are slower than the program.

use testkit::or_skip;
use testkit::tracy::{Port, Tap, Viewer};

use crate::{peak_megabytes, program};

#[test]
fn a_burst_of_5_million_zones_arrives_whole() {
    let port = Port::free();
    let viewer = or_skip!(Viewer::waiting_on(port.number));
    let burst = port.serve(program("zones")).arg("5000000").env("ANYPROF_TRACY_WAIT", "100s");
    assert_eq!(burst.run().succeeded().stderr, "");
    assert_eq!(viewer.finish(), 5_000_000);
}

#[test]
fn with_a_stalled_viewer_memory_stops_and_the_gap_is_announced() {
    let port = Port::free();
    let tap = or_skip!(Tap::on(port.number));
    let floods = port.serve(program("floods")).arg("3000").env("ANYPROF_TRACY_WAIT", "100s");
    let mut running = floods.start();
    running.wait_for_output("connected");
    tap.viewer.0.signal("STOP");
    running.proceed();
    running.wait_for_output("flooded");
    assert!(peak_megabytes(&running) < 800, "{} MB", peak_megabytes(&running));

    tap.viewer.0.signal("CONT");
    assert!(running.finish().succeeded().stderr.contains("512 MiB behind"));
    let capture = tap.finish();
    let notices: Vec<_> = capture.texts().into_iter().filter(|text| text.len() < 200).collect();
    let [paused, resumed] = notices[..] else { panic!("{notices:?}") };
    assert!(paused.contains("events are dropped") && resumed.contains("after a gap"));
    assert_eq!((capture.count("outer"), capture.count("outer/work")), (1, 1000));
}

#[test]
fn exit_gives_up_on_a_stalled_viewer_and_says_so() {
    let port = Port::free();
    let viewer = or_skip!(Viewer::waiting_on(port.number));
    let running = port.serve(program("floods")).arg("30").env("ANYPROF_TRACY_WAIT", "100s").start();
    running.wait_for_output("connected");
    viewer.0.signal("STOP");
    assert!(running.finish().succeeded().stderr.contains("gave up waiting"));
}

#[test]
fn exit_goes_on_while_a_slow_viewer_takes_data() {
    let port = Port::free();
    let viewer = or_skip!(Viewer::waiting_on(port.number));
    let mut running =
        port.serve(program("floods")).arg("200").env("ANYPROF_TRACY_WAIT", "100s").start();
    running.wait_for_output("connected");
    viewer.0.signal("STOP");
    running.proceed();
    running.wait_for_output("flooded");
    running.proceed();
    // Stalls that are each within exit's patience, and together far beyond it.
    for _ in 0..6 {
        std::thread::sleep(std::time::Duration::from_millis(500));
        viewer.0.signal("CONT");
        std::thread::sleep(std::time::Duration::from_millis(20));
        viewer.0.signal("STOP");
    }
    viewer.0.signal("CONT");
    assert_eq!(running.finish().succeeded().stderr, "");
    assert_eq!(viewer.finish(), 1001);
}

#[test]
fn a_million_ranges_arrive_with_the_zones_behind_them() {
    let port = Port::free();
    let tap = or_skip!(Tap::on(port.number));
    let ranges =
        port.serve(program("many_ranges")).arg("1000000").env("ANYPROF_TRACY_WAIT", "100s");
    assert_eq!(ranges.run().succeeded().stderr, "");
    let capture = tap.finish();
    assert_eq!((capture.ranges.len(), capture.range_ends), (1_000_000, 1_000_000));
    assert_eq!(capture.count("work"), 1000);
    // The viewer searches a range's category to end it.
    assert_eq!(capture.range_categories.values().max(), Some(&1024));
}
