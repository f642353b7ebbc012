//! The `anyprof` command, run as a user runs it.
#![allow(clippy::unwrap_used, reason = "test code")]

mod flamegraph;
mod input;
mod noise;
mod options;
mod ranks;
mod recorded;
mod sketch;
mod verdicts;
mod views;

use std::fs;

use anyprof_report::Report;
use testkit::{Finished, Program};

const VERSION_1: &str = include_str!("../data/version-1.json");

/// The command with these arguments, in a folder with these files.
fn anyprof(arguments: &str, files: &[(impl AsRef<str>, impl AsRef<[u8]>)]) -> Program {
    let command = Program::new(env!("CARGO_BIN_EXE_anyprof")).args(arguments.split_whitespace());
    for (name, contents) in files {
        fs::write(command.folder().join(name.as_ref()), contents).unwrap();
    }
    command.env("COLUMNS", "200").env("NO_COLOR", "1")
}

/// The names `a0`, `a1` and so on, and the saved reports.
fn numbered(stem: &str, reports: &[Report]) -> (String, Vec<(String, String)>) {
    let file = |(index, report): (_, &Report)| (format!("{stem}{index}"), report.to_json());
    let files: Vec<_> = reports.iter().enumerate().map(file).collect();
    (files.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" "), files)
}

/// A subcommand and its options, followed by these reports.
fn show(arguments: &str, reports: &[Report]) -> Finished {
    let (names, files) = numbered("a", reports);
    anyprof(&format!("{arguments} {names}"), &files).run()
}

/// A subcommand and its options, followed by both sides.
fn compare(arguments: &str, base: &[Report], new: &[Report]) -> Finished {
    let ((base, base_files), (new, new_files)) = (numbered("base", base), numbered("new", new));
    anyprof(&format!("{arguments} --base {base} --new {new}"), &[base_files, new_files].concat())
        .run()
}

/// The output's lines, with single spaces for their padding.
fn lines(run: &Finished) -> Vec<String> {
    run.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
fn assert_lines(run: &Finished, expected: &[&str]) {
    let shown = lines(run);
    for line in expected {
        assert!(shown.iter().any(|shown| shown == line), "{line}\n{}", run.stdout);
    }
}

#[track_caller]
fn assert_says(run: &Finished, text: &str) {
    let output = lines(run).join("\n") + &run.stderr;
    assert!(output.contains(text), "{text}\n{output}");
}
