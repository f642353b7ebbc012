//! No batch is lost when a thread or the process ends.

use testkit::{Timeline, or_skip};

use crate::{nsys, profile, program};

/// A last batch that another thread had to submit shows as start/end ranges.
fn work_of_any_kind(timeline: &Timeline) -> usize {
    let all = timeline.zones.iter().chain(&timeline.ranges);
    all.filter(|zone| zone.name == "work" && zone.has_ended).count()
}

#[test]
fn return_exit_and_panic_keep_their_code_and_deliver() {
    for (name, code) in [("returns", 0), ("exits", 3), ("panics", 101)] {
        let (finished, timeline) = or_skip!(nsys()).profile(program(name));
        finished.exited_with(code);
        assert_eq!((timeline.count("outer"), timeline.count("outer/work")), (1, 1000), "{name}");
    }
}

#[test]
fn exit_from_another_thread_delivers_both_threads_zones() {
    let (finished, timeline) = or_skip!(nsys()).profile(program("exits_from_thread"));
    finished.exited_with(3);
    assert_eq!(work_of_any_kind(&timeline), 2000);
}

#[test]
fn exit_with_a_thread_parked_in_a_zone_delivers() {
    assert_eq!(work_of_any_kind(&or_skip!(profile(program("parked_thread")))), 2000);
}

#[test]
fn exit_with_busy_threads_delivers() {
    assert_eq!(or_skip!(profile(program("busy_threads"))).count("outer/work"), 1000);
}

#[test]
fn threads_that_end_deliver_despite_events_in_thread_local_drops() {
    assert_eq!(or_skip!(profile(program("thread_local_drop"))).count("outer/work"), 8000);
}

#[test]
fn switching_off_inside_a_zone_loses_nothing() {
    let timeline = or_skip!(profile(program("toggles")));
    assert_eq!(
        timeline.counts(),
        [("outer", 1), ("outer/begun on", 1), ("outer/work", 2000)].into()
    );
}

#[test]
fn flush_and_switching_off_hand_over_the_batch() {
    for name in ["pauses_flushed", "pauses_switched_off"] {
        assert_eq!(work_of_any_kind(&or_skip!(nsys()).cut(program(name))), 1000, "{name}");
    }
}

#[test]
fn a_forked_child_repeats_none_of_its_parents_batch() {
    let timeline = or_skip!(profile(program("forks")));
    assert_eq!(timeline.counts(), [("outer", 1), ("outer/work", 2000)].into());
}

#[test]
fn a_spawned_child_has_its_own_rows() {
    assert_eq!(or_skip!(profile(program("spawns"))).count("outer/work"), 3000);
}

#[test]
fn a_signal_delivers_every_zone_and_names_the_open_ones() {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let program = program("hot_until_signal").arg(signal.to_string());
        let (finished, timeline) = or_skip!(nsys()).profile(program);
        let stderr = finished.exited_with(128 + signal).stderr;
        let seen =
            format!("signal {signal}: {:?} {:?} {stderr}", timeline.counts(), timeline.texts());
        let ranges = |name| timeline.ranges.iter().filter(|range| range.name == name).count();
        let marks = |text| timeline.texts().iter().filter(|mark| **mark == text).count();
        // The last zone is live if the machine has just held the thread up.
        assert_eq!(ranges("work (open)") + marks("work (open)"), 1, "{seen}");
        assert_eq!(work_of_any_kind(&timeline) - marks("work (open)"), 1000, "{seen}");
        assert_eq!((marks("outer (open)"), ranges("request")), (1, 1), "{seen}");
    }
}
