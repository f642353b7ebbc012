//! Batched zones leave the same rows as live ones.

use std::collections::BTreeMap;

use testkit::{Timeline, Zone, nsys, or_skip};

use crate::{has_counters, profile, program, version};

fn takes_batches() -> bool {
    cfg!(target_arch = "x86_64") && version().as_str() >= "2025.2"
}

/// The zones of one thread, without the id that differs between runs.
fn zones_of(timeline: &Timeline, thread: &str) -> Vec<Zone> {
    let zones = timeline.zones.iter().filter(|zone| timeline.thread_names[&zone.thread] == thread);
    zones.map(|zone| Zone { thread: 0, ..zone.clone() }).collect()
}

/// How often each thread has each text in each colour.
fn marks_of(timeline: &Timeline) -> BTreeMap<(&str, &str, Option<u32>), usize> {
    let mut counts = BTreeMap::new();
    for mark in &timeline.messages {
        let thread = timeline.thread_names[&mark.thread].as_str();
        *counts.entry((thread, mark.text.as_str(), mark.color)).or_default() += 1;
    }
    counts
}

#[test]
fn the_rows_are_the_same_with_batching_on_and_off() {
    let batched = or_skip!(profile(program("hot_mix")));
    let live = or_skip!(profile(program("hot_mix").env("ANYPROF_NVTX_BATCH", "0")));
    assert_eq!(live.count("outer/row/work"), 6000);
    assert_eq!(batched.counts(), live.counts());
    for thread in ["main", "worker"] {
        for (batched, live) in zones_of(&batched, thread).iter().zip(&zones_of(&live, thread)) {
            assert_eq!(batched, live);
        }
    }
    assert_eq!(live.plots.get("time").map(|samples| samples[6]), has_counters().then_some(1.5));
    assert_eq!(marks_of(&batched), marks_of(&live));
    assert_eq!(marks_of(&live)[&("worker", "styled literal", Some(0xffa500))], 1500);
    assert!(batched.plots == live.plots && batched.ranges.is_empty());
}

#[test]
fn a_hot_site_that_gets_a_child_loses_nothing() {
    let timeline = or_skip!(profile(program("hot_then_parent")));
    // Before 2026.1 the one zone that was overtaken is a start/end range.
    let allowed = usize::from(version().as_str() < "2026.1");
    assert!(timeline.ranges.len() <= allowed);
    assert_eq!(timeline.count("outer/changes") + timeline.ranges.len(), 2000);
    assert_eq!(timeline.zones.iter().filter(|zone| zone.name == "work").count(), 1000);
}

#[test]
fn hot_zones_and_another_librarys_ranges_all_arrive() {
    // These releases take a thread's ranges only in order, and the tool does not tell us of others'.
    let needs_order = ("2025.2".."2026.1").contains(&version().as_str());
    let program = program("hot_beside_other_ranges");
    let program = if needs_order { program.env("ANYPROF_NVTX_BATCH", "0") } else { program };
    let expected = [("outer", 1), ("outer/theirs", 300), ("outer/work", 3000)];
    assert_eq!(or_skip!(profile(program)).counts(), expected.into());
}

#[test]
fn a_capture_range_triggers_and_holds_exactly_the_zones_inside() {
    let options = ["--capture-range=nvtx", "--capture-range-end=stop", "-p", "solve"];
    let finished = or_skip!(crate::nsys()).launcher(program("triggered"), &options).run();
    let timeline = nsys::read(&finished.succeeded());
    assert_eq!(timeline.counts(), [("solve", 1), ("solve/work", 2000)].into());
}

/// How many of that many zones nsys had been given when it was stopped.
fn delivered_before_cut(zones: usize, batch: &str) -> Option<usize> {
    let program = program("pauses_after").arg(zones.to_string()).env("ANYPROF_NVTX_BATCH", batch);
    let timeline = crate::nsys()?.cut(program);
    Some(timeline.zones.iter().filter(|zone| zone.name == "work").count())
}

#[test]
fn a_cut_capture_misses_at_most_the_last_millisecond() {
    // Each zone lasts at least 10 µs.
    assert!(or_skip!(delivered_before_cut(5000, "1")) >= 4900);
}

#[test]
fn hot_zones_are_batched_unless_the_user_or_the_tool_rules_it_out() {
    assert_eq!(or_skip!(delivered_before_cut(1000, "0")), 1000);
    // A run may end just as a batch has gone out.
    let is_held_back = |zones| delivered_before_cut(zones, "1").unwrap() < zones;
    assert_eq!((1000..1004).any(is_held_back), takes_batches());
}

#[test]
fn a_sites_first_hits_are_live() {
    assert_eq!(or_skip!(delivered_before_cut(16, "1")), 16);
}

#[test]
fn outside_zones_only_the_main_thread_holds_marks_back() {
    let logs = |count: usize| program("logs_outside_zones").arg(count.to_string());
    let whole = or_skip!(profile(logs(1000)));
    let expected = [(("main", "on main", None), 1000), (("worker", "on worker", None), 1000)];
    assert_eq!(marks_of(&whole), expected.into());

    let is_held_back = |count| {
        let cut = crate::nsys().unwrap().cut(logs(count));
        assert_eq!(marks_of(&cut)[&("worker", "on worker", None)], count);
        marks_of(&cut)[&("main", "on main", None)] < count
    };
    if takes_batches() && version().as_str() >= "2026.1" {
        assert!((1000..1004).any(is_held_back));
    }
}
