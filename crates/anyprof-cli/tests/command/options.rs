//! The options of `anyprof diff`, as people type them.

use testkit::Finished;

use crate::sketch::run;
use crate::{anyprof, assert_lines, assert_says};

fn diff(options: &[&str]) -> Finished {
    let base = run("solve 100, >a|b* 50, >dot 40, >tiny 0.001");
    let new = run("solve 100, >dot 30, >a|b* 55, >tiny 0.009");
    anyprof("diff base new", &[("base", base.to_json()), ("new", new.to_json())])
        .args(options)
        .run()
}

#[test]
fn without_a_limit_it_only_shows_what_changed() {
    let shown = diff(&[]).succeeded();
    assert_lines(
        &shown,
        &[
            "solve › a|b* 1 50.0ms 55.0ms +10.0% slower",
            "solve › dot 1 40.0ms 30.0ms -25.0% faster",
            "solve 1 100ms 100ms +0.0%",
        ],
    );
    assert_says(&shown, "1 of 4 rows slower by more than 5%; 1 too short to judge");
    assert!(!shown.stdout.contains("tiny"));
}

#[test]
fn it_fails_above_the_limit_and_the_floors_only() {
    for (limit, code) in [("5%", 1), ("9.9", 1), (" 0.5 % ", 1), ("0", 1), ("10%", 0), ("+25", 0)] {
        diff(&["--fail-above", limit]).exited_with(code);
    }
    for floor in ["5US", "5µs", "5 μs", "0.005ms", "0"] {
        diff(&["--fail-above=25%", "--min-time", floor, "--min-share=0"]).exited_with(1);
    }
    diff(&["--fail-above=5%", "--min-time=60ms"]).exited_with(0);
    diff(&["--fail-above=5%", "--min-share=60%"]).exited_with(0);
}

#[test]
fn a_value_that_is_wrong_or_ambiguous_is_an_error() {
    for limit in ["five", "-5%", "NaN", "inf", "", "2,5%", "0.05"] {
        let refused = diff(&["--fail-above", limit]).exited_with(2);
        assert_says(&refused, "--fail-above");
        assert_says(&refused, "such as 5%");
    }
    assert_says(&diff(&["--min-time", "10"]).exited_with(2), "such as 10ms");
    assert_says(&diff(&["--metric", "p90"]).exited_with(2), "total, mean, p50, p99");
}

#[test]
fn both_sides_are_needed() {
    let files = [("a", run("solve 1").to_json())];
    for arguments in
        ["diff", "diff a", "diff a a a", "diff --base a", "diff a --new a", "flamegraph --new a"]
    {
        assert_says(&anyprof(arguments, &files).run().exited_with(2), "--base");
    }
}

#[test]
fn markdown_keeps_names_as_text() {
    assert_lines(
        &diff(&["--markdown", "--fail-above=5%"]).exited_with(1),
        &[
            r"**Slower: solve › a\|b\* went from 50.0ms to 55.0ms (+10.0%); self time grew in a\|b\* (+5.00ms).**",
            "| row | calls | base | new | change | |",
            r"| **solve › a\|b\*** | **1** | **50.0ms** | **55.0ms** | **+10.0%** | **slower** |",
            "| solve › dot | 1 | 40.0ms | 30.0ms | -25.0% | faster |",
        ],
    );
}
