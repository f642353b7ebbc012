//! Events that are appended to the client's queue, and the same through its C API.

use testkit::or_skip;
use testkit::tracy::{self, Port, Tap, Viewer};

use crate::program;

const BOTH_WAYS: [&str; 2] = ["on", "off"];

#[test]
fn zones_mix_with_tracy_clients_across_the_queues_blocks() {
    const ROUNDS: usize = 25_000;
    for appends in BOTH_WAYS {
        let program = program("interleaved").arg(ROUNDS.to_string());
        let (finished, capture) =
            or_skip!(tracy::capture(program.env("ANYPROF_TRACY_APPEND", appends)));
        assert_eq!(capture.count("ours/theirs/inner"), 2 * ROUNDS);
        assert_eq!(capture.plots["round"].iter().sum::<f64>() as usize, ROUNDS * (ROUNDS - 1));
        let main = capture.zone("counter").thread;
        let ours = capture.zones.iter().filter(|zone| zone.thread == main && zone.path == "ours");
        for (round, zone) in ours.enumerate() {
            assert_eq!(zone.notes, [round.to_string(), format!("round {round}")]);
        }

        let through_c: usize = finished.succeeded().stdout.trim().parse().unwrap();
        let clocks = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
        let has_counter = std::fs::read_to_string(clocks).is_ok_and(|clock| clock.trim() == "tsc");
        match appends {
            "off" => assert_eq!(through_c, 4 * ROUNDS),
            _ => assert!(through_c < ROUNDS / 100 || !has_counter, "{through_c}"),
        }
    }
}

#[test]
fn a_viewer_that_follows_others_gets_no_end_without_its_beginning() {
    for appends in BOTH_WAYS {
        let port = Port::free();
        let running = port.serve(program("streams")).env("ANYPROF_TRACY_APPEND", appends).start();
        for _ in 0..2 {
            let viewer = or_skip!(Viewer::waiting_on(port.number));
            viewer.wait_until_connected();
            std::thread::sleep(std::time::Duration::from_millis(50));
            viewer.0.kill();
        }
        let last = or_skip!(Tap::on(port.number));
        last.viewer.wait_until_connected();
        std::thread::sleep(std::time::Duration::from_millis(500));
        assert_eq!(running.finish().succeeded().stderr, "");

        let capture = last.finish();
        assert!(capture.count("outer/work") > 0);
        assert!(capture.zones.iter().chain(&capture.ranges).all(|zone| zone.has_ended));
        assert_eq!(capture.range_ends, capture.ranges.len());
        for lock in capture.locks.values() {
            let count = |step| lock.steps.iter().filter(|&&it| it == step).count();
            assert_eq!([count("obtain"), count("release")], [count("wait"); 2]);
        }
    }
}
