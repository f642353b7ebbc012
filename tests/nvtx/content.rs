//! The rows that each call leaves.

use testkit::or_skip;

use crate::{has_counters, profile, program};

#[test]
fn with_no_tool_the_program_runs_silently() {
    let finished = program("every_call").env("ANYPROF", "nvtx").run().succeeded();
    assert_eq!(finished.stderr, "");
}

#[test]
fn zones_have_names_nesting_colors_categories_and_domains() {
    let timeline = or_skip!(profile(program("every_call")));
    let main = timeline.zone("outer").thread;
    let on_main = timeline.zones.iter().filter(|zone| zone.thread == main && zone.has_ended);
    let shown: Vec<_> = on_main
        .map(|it| (it.path.as_str(), it.color, it.category.as_deref(), it.domain.as_deref()))
        .collect();
    let expected = [
        ("outer", None, None, None),
        ("outer/Solver::step", None, None, None),
        ("outer/Solver::step/row 0", Some(0xff0000), Some("math"), None),
        ("outer/Solver::step", None, None, None),
        ("outer/Solver::step/row 1", Some(0xff0000), Some("math"), None),
        ("outer/guard", Some(0x000000), None, None),
        ("outer/load", Some(0x0000ff), Some("input"), Some("Pipeline")),
        ("outer/store", None, None, Some("Pipeline")),
        ("outer/load", Some(0x00ff00), Some("input"), Some("Pipeline")),
    ];
    assert_eq!(shown, expected);
    assert_eq!(timeline.zone("row 1").notes, ["i = 1", "value = 41"]);
    let threads = ["outer", "on worker", "on renamed"].map(|zone| timeline.thread_of(zone));
    assert_eq!(threads, ["main", "rust name", "renamed 1"]);
}

#[test]
fn logs_plots_frames_and_ranges_have_their_rows() {
    let timeline = or_skip!(profile(program("every_call")));
    let marks = |text| timeline.messages.iter().filter(move |mark| mark.text == text);
    assert_eq!(marks("half is 0.5").map(|mark| mark.color).collect::<Vec<_>>(), [Some(0xffa500)]);
    assert_eq!(["plain", "frame", "time step"].map(|text| marks(text).count()), [1, 2, 2]);
    assert_eq!(marks("cell 3 of 10").count(), usize::from(cfg!(feature = "ufmt")));

    let ranges = timeline.ranges.iter().filter(|range| range.has_ended);
    let names: Vec<_> = ranges.map(|range| range.name.as_str()).collect();
    assert_eq!(names, ["physics", "physics", "request 1", "100%s"]);

    if has_counters() {
        assert_eq!(timeline.plots["residual"], [0.5, 1e-12]);
        assert_eq!(timeline.plots["arena"], [4096.0, -(2_f64.powi(40))]);
        assert_eq!(timeline.plots["level 2"], [3.0]);
    } else {
        assert_eq!(["residual = 0.5", "arena = 4096"].map(|text| marks(text).count()), [1, 1]);
    }
}

#[test]
fn amounts_have_their_names_times_are_seconds_and_futures_have_ranges() {
    let timeline = or_skip!(profile(program("amounts_and_futures")));
    let notes = &timeline.zone("kernel").notes;
    assert_eq!(notes[..3], ["flop = 512", "read = 4096", "stalled = 1.5"]);
    if has_counters() {
        assert_eq!(timeline.plots["latency"], [0.25]);
    }
    let ranges: Vec<_> = timeline.ranges.iter().map(|it| (&*it.name, it.has_ended)).collect();
    assert_eq!(ranges, [("ready", true), ("dropped", true)]);
    let cancelled: Vec<_> = notes.iter().filter(|note| note.contains("cancelled")).collect();
    assert_eq!(cancelled, ["dropped (cancelled)"]);
}

#[cfg(feature = "locks")]
#[test]
fn a_wait_for_a_lock_is_a_zone() {
    assert_eq!(or_skip!(profile(program("hot_lock_wait"))).count("outer/wait for cache"), 1);
}

#[test]
fn no_event_raises_a_floating_point_flag() {
    assert_eq!(or_skip!(profile(program("keeps_float_flags"))).count("outer/work"), 1000);
}

#[test]
fn ending_a_zone_ends_those_inside_it() {
    let timeline = or_skip!(profile(program("out_of_order")));
    let paths: Vec<_> = timeline.zones.iter().map(|zone| zone.path.as_str()).collect();
    assert_eq!(paths, ["outer", "outer/a", "outer/a/b", "outer/c", "outer/c/inside c"]);
}

#[test]
fn odd_text_stays_text_and_huge_text_is_visibly_cut() {
    let timeline = or_skip!(profile(program("odd_text")));
    let odd = "nul␀ \"quote\" %s%n \\ line\nbreak \x1b[31m é漢🦀";
    assert_eq!(timeline.zone(odd).notes[..2], [odd, odd]);
    let huge = &timeline.zones[1];
    for text in [&huge.name, &huge.notes[0], &huge.notes[1], &timeline.ranges[1].name] {
        assert_eq!(text.trim_start_matches('é'), "…[cut]");
    }
    assert_eq!(timeline.count("after"), 1);
}

#[test]
fn the_first_nan_or_infinity_is_announced_and_the_plot_goes_on() {
    let timeline = or_skip!(profile(program("diverges")));
    let warnings: Vec<_> = timeline.messages.iter().filter(|mark| mark.color.is_some()).collect();
    let [warning] = warnings[..] else { panic!("{warnings:?}") };
    assert!(warning.text.contains("residual") && warning.text.contains("inf"), "{warning:?}");
    if has_counters() {
        assert_eq!(timeline.plots["residual"], [1.0, 1e300, 2.0]);
    }
}

#[test]
fn a_report_survives_200_000_names() {
    let timeline = or_skip!(profile(program("many_names")));
    assert_eq!(timeline.zones.len(), 200_001);
    assert_eq!(timeline.count("outer/formatted 99999/given 99999"), 1);
}

#[test]
fn a_filter_removes_a_dependencys_zones() {
    let program = program("tiny_zones").arg("1000").env("ANYPROF_FILTER", "-*::dependency");
    assert_eq!(or_skip!(profile(program)).counts(), [("phase", 1)].into());
}

#[test]
fn random_programs_match_the_model() {
    for seed in 0..4 {
        let (finished, timeline) =
            or_skip!(crate::nsys()).profile(program("random").arg(seed.to_string()));
        timeline.assert_matches_model(&finished.succeeded().stdout, seed);
    }
}
