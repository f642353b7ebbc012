//! `anyprof flamegraph`.

use anyprof_report::{GpuStream, Report};
use testkit::Finished;

use crate::sketch::{job, rows, run};
use crate::{assert_says, compare, show};

/// Each frame's tooltip and colour, as an XML parser reads them.
fn frames(drawn: &Finished) -> Vec<(String, String)> {
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let svg = roxmltree::Document::parse_with_options(&drawn.stdout, options).unwrap();
    let frame = |title: roxmltree::Node| {
        let colour = title.next_sibling_element().unwrap().attribute("fill").unwrap();
        (title.text().unwrap().to_owned(), colour.to_owned())
    };
    svg.descendants().filter(|node| node.has_tag_name("title")).map(frame).collect()
}

#[test]
fn folded_stacks_have_self_wall_times() {
    let gpu = vec![GpuStream { name: "stream".into(), zones: rows("kernel 7") }];
    let report = Report { gpu, ..run("solve 100, >band 60 threads=4, >dot 30") };
    assert_eq!(
        show("flamegraph --folded", &[report]).stdout,
        "solve 10000000\nsolve;band 60000000\nsolve;dot 30000000\nstream;kernel 7000000\n",
    );
}

#[test]
fn children_that_ran_at_the_same_time_fit_in_their_parent() {
    let drawn = show("flamegraph", &[run("join 100, >left 100 threads=1, >right 100 threads=1")]);
    let tooltips: Vec<_> = frames(&drawn).into_iter().map(|(tooltip, _)| tooltip).collect();
    assert!(tooltips.contains(&"join (100,000,000 ns, 100.00%)".into()), "{tooltips:?}");
}

#[test]
fn several_reports_give_their_mean_and_say_so() {
    let ranks = job(0, &["a 10", "a 30"]);
    assert_eq!(show("flamegraph --folded", &ranks).stdout, "a 20000000\n");
    assert_says(&show("flamegraph", &ranks), "in the mean of 2 ranks");
    assert_says(&show("flamegraph --folded", &[run("a 10"), run("a 30")]), "the mean of 2 runs");
}

#[test]
fn names_stay_text() {
    let names =
        ["</text><script>&", "[u8; 4]", "phase 12", "# note", "read_[k]", "-", "a", "a1", " ", ""];
    let mut report = run(&(0..=names.len())
        .map(|it| format!("n{it} 2, >child 1"))
        .collect::<Vec<_>>()
        .join(","));
    for (row, name) in
        report.zones.iter_mut().step_by(2).zip(names.iter().chain(&["\x1b[2J\n\u{ffff}"]))
    {
        row.name = name.to_string();
    }
    report.program = "<app>\0".into();
    let report = [report];
    let frames = frames(&show("flamegraph", &report).succeeded());
    for name in names.iter().chain(&[r"\u{1b}[2J\n\u{ffff}"]) {
        let tooltip = format!("{name} (2,000,000 ns, 9.09%)");
        assert_eq!(
            frames.iter().filter(|(shown, _)| *shown == tooltip).count(),
            1,
            "{name:?} {frames:?}"
        );
    }
    let folded = show("flamegraph --folded", &report);
    assert_eq!(folded.stdout.lines().count(), 22);
    for line in ["[u8: 4];child 1000000", "phase_12 1000000", "#_note 1000000"] {
        assert_says(&folded, line);
    }
}

#[test]
fn the_difference_colours_what_changed_and_not_what_was_wrapped_or_renamed() {
    let base = [run("solve 100, >dot 30, >axpy 40, >old 20")];
    let new =
        [run("phase 150, >solve 150, >>dot 60, >>axpy 20, >>new 20 line=1, >>save 40 calls=4")];
    assert_eq!(
        compare("flamegraph --folded", &base, &new).stdout,
        "phase;solve 10000000 10000000\nphase;solve;axpy 40000000 20000000\n\
         phase;solve;dot 30000000 60000000\nphase;solve;new 20000000 20000000\n\
         phase;solve;save 0 40000000\n",
    );
    let frames = frames(&compare("flamegraph", &base, &new).succeeded());
    let colour = |name| &frames.iter().find(|(tooltip, _)| tooltip.starts_with(name)).unwrap().1;
    assert!(
        colour("dot").starts_with("rgb(255,") && !colour("dot").ends_with(",255)"),
        "{frames:?}"
    );
    assert!(
        colour("axpy").ends_with(",255)") && !colour("axpy").starts_with("rgb(255,"),
        "{frames:?}"
    );
    assert_eq!(colour("new"), colour("phase"));
}

#[test]
fn a_report_without_zones_is_an_error() {
    assert_says(&show("flamegraph", &[Report::default()]).exited_with(2), "no zone to draw");
}
