//! What each call looks like in the viewer.

use testkit::or_skip;
use testkit::tracy::PlotStyle;

use crate::capture;

#[test]
fn zones_arrive_with_names_nesting_text_and_colors() {
    let capture = or_skip!(capture("every_call"));
    let main = capture.zone("outer").thread;
    let on_main = capture.zones.iter().filter(|zone| zone.thread == main && zone.has_ended);
    let shown: Vec<_> = on_main.map(|zone| (zone.path.as_str(), zone.color)).collect();
    let expected = [
        ("outer", None),
        ("outer/Solver::step", None),
        ("outer/Solver::step/row 0", Some(0xff0000)),
        ("outer/Solver::step", None),
        ("outer/Solver::step/row 1", Some(0xff0000)),
        // Tracy reads true black as no colour.
        ("outer/guard", Some(0x000001)),
        ("outer/load", Some(0x0000ff)),
        ("outer/store", None),
        ("outer/load", Some(0x00ff00)),
    ];
    assert_eq!(shown, expected);
    assert_eq!(capture.zone("row 1").notes, ["i = 1", "41"]);

    let source = include_str!("../programs/calls.rs");
    let line = source.lines().position(|line| line.contains("\"guard\"")).unwrap() as u32 + 1;
    assert_eq!(capture.locations["guard"], ("tests/programs/calls.rs".into(), line));

    let threads = ["outer", "on worker", "on renamed"].map(|zone| capture.thread_of(zone));
    assert_eq!(threads, ["main", "rust name", "renamed 1"]);
}

#[test]
fn logs_plots_frames_and_ranges_arrive() {
    let capture = or_skip!(capture("every_call"));
    assert_eq!(capture.texts()[..2], ["plain", "half is 0.5"]);
    assert_eq!(capture.texts().contains(&"cell 3 of 10"), cfg!(feature = "ufmt"));
    assert_eq!(capture.severities[..2], [2, 3]);
    assert_eq!([capture.messages[0].color, capture.messages[1].color], [None, Some(0xffa500)]);

    assert_eq!(capture.plots["residual"], [0.5, 1e-12]);
    assert_eq!(capture.plots["arena"], [4096.0, -(2_f64.powi(40))]);
    assert_eq!(capture.plots["level 2"], [3.0]);
    assert_eq!(capture.plot_styles["arena"], PlotStyle { is_memory: true, is_stepped: true });

    assert_eq!(["", "time step", "physics"].map(|series| capture.frames[series]), [2, 2, 2]);
    let ranges: Vec<_> = capture.ranges.iter().map(|it| (it.name.as_str(), it.has_ended)).collect();
    assert_eq!(ranges, [("request 1", true), ("100%s", true)]);
}

#[test]
fn ending_a_zone_ends_those_inside_it() {
    let capture = or_skip!(capture("out_of_order"));
    let paths: Vec<_> = capture.zones.iter().map(|zone| zone.path.as_str()).collect();
    assert_eq!(paths, ["outer", "outer/a", "outer/a/b", "outer/c", "outer/c/inside c"]);
    assert!(capture.zones.iter().all(|zone| zone.has_ended));
}

#[test]
fn switching_inside_a_zone_leaves_the_capture_balanced() {
    let capture = or_skip!(capture("toggles"));
    assert_eq!(
        capture.counts(),
        [("outer", 1), ("outer/begun on", 1), ("outer/work", 2000)].into()
    );
    assert!(capture.messages.is_empty());
}

#[test]
fn odd_text_stays_text_and_huge_text_is_visibly_cut() {
    let capture = or_skip!(capture("odd_text"));
    let odd = "nul␀ \"quote\" %s%n \\ line\nbreak \x1b[31m é漢🦀";
    assert_eq!(capture.zone(odd).notes, [odd]);
    assert_eq!([capture.texts()[0], &capture.ranges[0].name], [odd, odd]);
    assert_eq!(capture.plots[odd], [1.0]);

    let huge = &capture.zones[1];
    for text in [&huge.name, &huge.notes[0], &capture.messages[1].text, &capture.ranges[1].name] {
        assert_eq!(text.trim_start_matches('é'), "…[cut]");
    }
    assert!(capture.messages[1].text.len() > 64_000);
    assert_eq!(capture.count("after"), 1);
}

#[test]
fn the_first_nan_or_infinity_is_announced_and_the_plot_goes_on() {
    let capture = or_skip!(capture("diverges"));
    let [warning] = capture.texts()[..] else { panic!("{:?}", capture.texts()) };
    assert!(warning.contains("residual") && warning.contains("inf"), "{warning}");
    assert_eq!(capture.plots["residual"].last(), Some(&2.0));
}

#[test]
fn a_capture_survives_200_000_names() {
    let (finished, capture) = or_skip!(testkit::tracy::capture(crate::program("many_names")));
    assert_eq!(capture.zones.len(), 200_001);
    assert_eq!(capture.count("outer/formatted 99999/given 99999"), 1);
    assert_eq!(capture.plots.values().map(Vec::len).sum::<usize>(), 10_000);
    assert!(finished.succeeded().stderr.contains("4096"));
}

#[test]
fn a_filter_removes_a_dependencys_zones() {
    let program = crate::program("tiny_zones").arg("1000").env("ANYPROF_FILTER", "-*::dependency");
    let (_, capture) = or_skip!(testkit::tracy::capture(program));
    assert_eq!(capture.counts(), [("phase", 1)].into());
}

#[test]
fn random_programs_match_the_model() {
    for seed in 0..8 {
        let program = crate::program("random").arg(seed.to_string());
        let (finished, capture) = or_skip!(testkit::tracy::capture(program));
        capture.assert_matches_model(&finished.succeeded().stdout, seed);
    }
}

#[test]
fn amounts_have_their_names_and_durations_are_plotted_in_seconds() {
    let capture = or_skip!(capture("measures"));
    let notes = ["flop: 512", "read: 4096 bytes", "waited: 1.5ms", "-0.5"];
    assert_eq!(capture.zone("kernel").notes, notes);
    assert_eq!(capture.plots["latency"], [0.25]);
    assert_eq!(capture.texts(), ["literal"; 3]);
    // The viewer would merge series of one name.
    assert_eq!([&capture.plots["residual"], &capture.plots["residual (solid)"]], [&[1.0], &[2.0]]);
    assert_eq!(capture.frames.keys().collect::<Vec<_>>(), ["step", "step (2)"]);
}

#[test]
fn the_notes_of_one_zone_are_visibly_cut() {
    let capture = or_skip!(capture("many_notes"));
    for (zone, kept) in [("values", 256), ("texts", 7)] {
        let (marker, notes) = capture.zone(zone).notes.split_last().unwrap();
        assert_eq!((notes.len(), marker.as_str()), (kept, "…[cut]"));
    }
    assert_eq!(capture.zone("next").notes, ["1"]);
}
