//! The views of one report.

use anyprof_report::{Cause, Report, SlowFrame};
use testkit::Finished;

use crate::sketch::{MS, rows, run};
use crate::{VERSION_1, anyprof, assert_lines, assert_says, lines, show};

fn report() -> [Report; 1] {
    let mut report = run("solve 200, >setup 50, >>dot 30 calls=3, >step 140 calls=2 p99=100, \
        >>dot 40 calls=40, >>band 90 threads=2 calls=8, >speck 0.01, >mote 0.02");
    report.zones[1].category = Some("io".into());
    report.zones[5].by_thread[0].busy_ns = 135 * MS;
    report.zones[5].by_thread[1].busy_ns = 45 * MS;
    [report]
}

/// The names in the first table, from top to bottom.
fn names(shown: &Finished) -> String {
    let table = lines(shown).into_iter().skip(3).take_while(|line| !line.is_empty());
    let name =
        |line: String| line.split([' ', '│', '├', '└']).find(|it| !it.is_empty()).map(String::from);
    table.filter_map(name).filter(|name| !name.starts_with('(')).collect::<Vec<_>>().join(" ")
}

#[test]
fn negligible_rows_are_folded_unless_all_are_asked_for() {
    assert_eq!(names(&show("report", &report())), "solve step band dot setup dot");
    assert_eq!(names(&show("report --all", &report())), "solve step band dot setup dot mote speck");
}

#[test]
fn flat_sums_each_site_over_its_callers_by_self_time() {
    let shown = show("report --flat", &report());
    assert_eq!(names(&shown), "band dot setup step solve");
    assert_lines(&shown, &["dot 43 70.0ms 35.0% 70.0ms 1.63ms 10.0ms"]);
}

#[test]
fn flat_counts_a_site_inside_itself_once() {
    let shown = show("report --flat", &[run("even 100, >odd 80, >>even 50")]);
    assert_says(&shown, "even (recursive) 2 70.0ms 70.0% 100ms");
}

#[test]
fn threads_lists_each_ones_part() {
    assert_lines(
        &show("report --threads", &report()),
        &[
            "solve 1 200ms 200ms main",
            "│ ├ band [2 threads] 8 90.0ms 180ms 1.50x",
            "│ │ 4 135ms 75.0% worker 0",
            "│ │ 4 45.0ms 25.0% worker 1",
        ],
    );
    let old = anyprof("report --threads a", &[("a", VERSION_1)]).run().exited_with(2);
    assert_says(&old, "version 1");
}

#[test]
fn sort_orders_siblings() {
    for (options, expected) in [
        ("--sort calls", "solve step dot band setup dot speck mote"),
        ("--sort SELF", "solve setup dot step band dot mote speck"),
        ("--sort=name", "solve mote setup dot speck step band dot"),
        ("--flat --sort total", "solve step band dot setup mote speck"),
        ("--flat --sort p99 --filter st,set", "step setup"),
    ] {
        assert_eq!(names(&show(&format!("report {options}"), &report())), expected, "{options}");
    }
    assert_says(&show("report --sort size", &report()).exited_with(2), "wall, self, busy, calls");
}

#[test]
fn a_filter_keeps_its_rows_with_their_callers_and_children() {
    for (filter, expected) in [
        ("DOT", "solve step dot setup dot"),
        ("ste", "solve step band dot"),
        ("s*k", "solve speck"),
        ("io", "solve setup dot"),
        ("band --filter mote", "solve step band mote"),
        ("app::core::band", "solve step band"),
        ("-step", "solve setup dot"),
        ("dot,-setup", "solve step dot"),
        ("app --flat", "band dot setup step solve mote speck"),
        ("dot --flat", "dot"),
    ] {
        assert_eq!(
            names(&show(&format!("report --filter {filter}"), &report())),
            expected,
            "{filter}"
        );
    }
    assert_says(&show("report --filter dott", &report()).exited_with(2), "no row matches \"dott\"");
}

#[test]
fn a_filter_does_not_change_whom_a_slow_frame_blames() {
    let causes = vec![Cause { zone: Some(1), excess_ns: 80 * MS }];
    let slow = SlowFrame { series: 0, number: 7, at_ns: 0, length_ns: 90 * MS, causes };
    let report = run("input 100, autosave 90, render 80");
    let report = Report { frames: rows("frame 1000 calls=100"), slow_frames: vec![slow], ..report };
    let shown = show("report --filter -input", &[report]).succeeded();
    assert_eq!(shown.stdout.matches("render").count(), 1, "{}", shown.stdout);
}
