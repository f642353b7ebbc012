//! The `anyprof` command, run on variations of a report that the first release saved.
#![allow(clippy::unwrap_used, reason = "test code")]

use std::fs;

use anyprof_report::{Report, Row};
use testkit::{Finished, Program};

const VERSION_1: &str = include_str!("data/version-1.json");
const MS: u64 = 1_000_000;

/// The command with these arguments, in a folder with these files.
fn anyprof(arguments: &str, files: &[(&str, impl AsRef<[u8]>)]) -> Program {
    let command = Program::new(env!("CARGO_BIN_EXE_anyprof")).args(arguments.split(' '));
    for (name, contents) in files {
        fs::write(command.folder().join(name), contents).unwrap();
    }
    command.env("COLUMNS", "100").env("NO_COLOR", "1")
}

/// The saved report with other zones: depth, name and total time.
fn with_zones(zones: &[(u32, &str, u64)]) -> Report {
    let row = |&(depth, name, total_ns): &(_, &str, _)| Row {
        name: name.into(),
        depth,
        calls: 1,
        total_ns,
        ..Row::default()
    };
    let saved = Report::from_json(VERSION_1).unwrap();
    Report { zones: zones.iter().map(row).collect(), ranges: vec![], frames: vec![], ..saved }
}

/// Asserts that the output has each of `lines`, whatever the padding.
#[track_caller]
fn assert_lines(run: &Finished, lines: &[&str]) {
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    for line in lines {
        assert!(run.stdout.lines().any(|shown| words(shown) == *line), "{line}\n{}", run.stdout);
    }
}

#[test]
fn a_version_1_report_prints_as_it_always_did() {
    let run = anyprof("report --all a", &[("a", VERSION_1)]).run().succeeded();
    assert_eq!(run.stdout, include_str!("data/version-1.txt"));
}

#[test]
fn a_report_that_was_saved_again_by_other_tools_reads_the_same() {
    let utf16 = format!("\u{feff}{VERSION_1}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let windows = format!("\u{feff}{}", VERSION_1.replace('\n', "\r\n")).into_bytes();
    let extended = VERSION_1.replace("\"line\"", "\"later\": [1], \"line\"").into_bytes();
    for contents in [utf16, windows, extended] {
        let run = anyprof("report --all a", &[("a", contents)]).run().succeeded();
        assert_eq!(run.stdout, include_str!("data/version-1.txt"));
    }
}

#[test]
fn negligible_rows_are_folded_unless_all_are_asked_for() {
    let report = with_zones(&[(0, "solve", 9000 * MS), (1, "x", MS), (1, "y", 2 * MS)]);
    let files = [("a", report.to_json())];
    assert_lines(&anyprof("report a", &files).run(), &["└ (2 more) 2 3.00ms 0.0%"]);
    assert!(anyprof("report a --all", &files).run().stdout.contains("└ x "));
}

#[test]
fn ranks_show_their_spread_and_the_slowest() {
    let rank = |rank, zones: &[_]| {
        let report = with_zones(zones);
        Report { rank: Some(rank), elapsed_ns: report.zones[0].total_ns, ..report }.to_json()
    };
    let files = [
        ("a", rank(0, &[(0, "solve", 10 * MS), (1, "write", 9 * MS)])),
        ("b", rank(7, &[(0, "solve", 60 * MS), (1, "halo", 3 * MS)])),
        ("c", rank(2, &[(0, "solve", 20 * MS), (1, "halo", 6 * MS)])),
    ];
    let run = anyprof("report a b c", &files).run().succeeded();
    assert_lines(
        &run,
        &[
            "anyprof: programs, 3 reports; the slowest is rank 7, at 60.0ms",
            "solve 3 10.0ms 30.0ms 60.0ms rank 7",
            "├ write 1 0ns 3.00ms 9.00ms rank 0",
            "└ halo 2 0ns 3.00ms 6.00ms rank 2",
            "residual 6 1.00e-12 0.25 0.50",
        ],
    );
    assert_eq!(run.stdout.matches("half is 0.5").count(), 1);
    assert!(run.stdout.contains("rank 0 and 2 more: warn after "));

    let runs = [("monday", &files[0].1), ("friday", &rank(0, &[(0, "solve", 30 * MS)]))];
    let run = anyprof("report monday friday", &runs).run().succeeded();
    assert_lines(&run, &["solve 2 10.0ms 20.0ms 30.0ms friday"]);
}

fn diff(options: &[&str]) -> Finished {
    let base = [
        (0, "solve", 100 * MS),
        (1, "a|b*", 50 * MS),
        (1, "dot", 40 * MS),
        (1, "old", 5 * MS),
        (1, "tiny", 1000),
    ];
    let new = [
        (0, "solve", 100 * MS),
        (1, "dot", 30 * MS),
        (1, "a|b*", 55 * MS),
        (1, "new", 9 * MS),
        (1, "tiny", 9000),
    ];
    let files = [("base", with_zones(&base).to_json()), ("new", with_zones(&new).to_json())];
    anyprof("diff base new", &files).args(options).run()
}

#[test]
fn diff_shows_what_changed_and_leaves_out_rows_too_small_to_judge() {
    let run = diff(&[]).succeeded();
    assert_lines(
        &run,
        &[
            "1 of 5 rows slower by more than 5%; 1 under 1.00ms not judged",
            "solve › a|b* 1 50.0ms 55.0ms +10.0% slower",
            "solve › dot 1 40.0ms 30.0ms -25.0% faster",
            "solve › old 1 → 0 5.00ms - removed",
            "solve › new 0 → 1 - 9.00ms added",
            "solve 1 100ms 100ms +0.0%",
        ],
    );
    assert!(!run.stdout.contains("tiny"));
}

#[test]
fn diff_fails_on_a_regression_above_the_limit_only() {
    for (limit, code) in [("5%", 1), ("9.9", 1), (" 0.5 % ", 1), ("0", 1), ("10%", 0), ("25", 0)] {
        diff(&["--fail-above", limit]).exited_with(code);
    }
    diff(&["--fail-above=25%", "--min-time=5US", "--min-share=0"]).exited_with(1);
    diff(&["--fail-above=5%", "--min-time=60ms"]).exited_with(0);
    diff(&["--fail-above=5%", "--min-share=60%"]).exited_with(0);
}

#[test]
fn a_limit_that_is_wrong_or_ambiguous_is_an_error() {
    for limit in ["five", "-5%", "NaN", "inf", "", "2,5%", "0.05"] {
        let run = diff(&[&format!("--fail-above={limit}")]).exited_with(2);
        assert!(
            run.stderr.contains("--fail-above") && run.stderr.contains("such as 5%"),
            "{limit}"
        );
    }
}

#[test]
fn markdown_keeps_names_as_text() {
    assert_lines(
        &diff(&["--markdown", "--fail-above=5%"]).exited_with(1),
        &[
            "| row | calls | base | new | change | |",
            "|---|--:|--:|--:|--:|--:|",
            r"| **solve › a\|b\*** | **1** | **50.0ms** | **55.0ms** | **+10.0%** | **slower** |",
            "| solve › dot | 1 | 40.0ms | 30.0ms | -25.0% | faster |",
        ],
    );
}

#[test]
fn unrelated_reports_do_not_pass_for_unchanged() {
    let files = [("a", VERSION_1), ("b", &with_zones(&[(0, "other", MS)]).to_json())];
    let run = anyprof("diff a b --fail-above 5%", &files).run().exited_with(2);
    assert_eq!(run.stderr, "anyprof: a and b have no row in common\n");
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let edited = |from, to| VERSION_1.replacen(from, to, 1).into_bytes();
    for (contents, fault) in [
        (vec![], "the file is empty or truncated"),
        (VERSION_1.as_bytes()[..900].to_vec(), "the file is empty or truncated"),
        (b"{\"traceEvents\": []}".to_vec(), "not an anyprof report"),
        (b"\n\x3a\x32\x1c\n\x0c\x08\x06\x10\xff".to_vec(), "not an anyprof report"),
        (edited("\"version\": 1", "\"version\": 2"), "format version 2 is newer"),
        (edited("\"calls\"", "\"cals\""), "the report is damaged: missing field `calls`"),
        (edited("\"depth\": 0", "\"depth\": 3"), "the report is damaged: the row"),
        (VERSION_1.repeat(2).into_bytes(), "the report is damaged: trailing characters at line"),
    ] {
        for arguments in ["report bad.json", "diff good.json bad.json"] {
            let files = [("good.json", VERSION_1.as_bytes()), ("bad.json", &contents)];
            let run = anyprof(arguments, &files).run().exited_with(2);
            assert!(
                run.stderr.starts_with(&format!("anyprof: bad.json: {fault}")),
                "{}",
                run.stderr
            );
            assert_eq!((&*run.stdout, run.stderr.lines().count()), ("", 1));
        }
    }
    let run = anyprof("report a absent", &[("a", VERSION_1)]).run().exited_with(2);
    assert!(run.stderr.starts_with("anyprof: absent: "));
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    for (arguments, code) in [("report a", 0), ("report absent", 2)] {
        let mut command = anyprof(arguments, &[("a", VERSION_1)]);
        let (_, closed) = std::io::pipe().unwrap();
        let piped = command.command.stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(piped.status().unwrap().code(), Some(code));
    }
}
