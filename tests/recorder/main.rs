//! The built-in recorder: its report, printed and saved.
#![cfg(all(feature = "recorder", unix))]
#![allow(clippy::unwrap_used, reason = "test code")]

mod cases;
mod parallel;
mod printing;
mod report;
mod saved;
mod steps;
mod tasks;
mod tiny;
mod windows;

use anyprof_report::{Report, Row, Tree};
use testkit::Program;

const MS: u64 = 1_000_000;

/// A program from `tests/programs`, with the recorder running.
fn program(name: &str) -> Program {
    Program::new(env!("CARGO_BIN_EXE_programs")).arg(name).env("ANYPROF", "recorder")
}

/// The same, saving `run.json`.
fn saving(name: &str) -> Program {
    program(name).env("ANYPROF_REPORT", "run.json")
}

/// The saved report of a program that succeeds, and the printed one.
#[track_caller]
fn reported(program: Program) -> (Report, String) {
    let run = program.env("COLUMNS", "200").run().succeeded();
    let json = std::fs::read_to_string(run.path("run.json")).unwrap();
    (Report::from_json(&json).unwrap(), run.stderr)
}

/// The row with this path of names, such as `outer/work`.
#[track_caller]
fn row<'a>(rows: &'a [Row], path: &str) -> &'a Row {
    let tree = Tree::new(rows);
    let paths: Vec<_> = (0..rows.len()).map(|index| tree.path(index).join("/")).collect();
    let index = paths.iter().position(|known| known == path);
    &rows[index.unwrap_or_else(|| panic!("no {path:?} in {paths:?}"))]
}

/// The first printed line that has `text`.
#[track_caller]
fn line<'a>(report: &'a str, text: &str) -> &'a str {
    let found = report.lines().find(|line| line.contains(text));
    found.unwrap_or_else(|| panic!("no {text:?} in\n{report}"))
}

/// The profiler's own one-line messages. The report follows them, after a blank line.
fn complaints(stderr: &str) -> Vec<&str> {
    stderr.lines().take_while(|line| !line.is_empty()).collect()
}

/// The words of the first line that has `name`, from the end of the name on. They leave out the mark
/// for overhead, which depends on the machine.
#[track_caller]
fn cells<'a>(report: &'a str, name: &str) -> Vec<&'a str> {
    let found = report.lines().find_map(|line| line.split_once(&format!("{name} ")));
    let (_, rest) = found.unwrap_or_else(|| panic!("no row {name:?} in\n{report}"));
    rest.split_whitespace().filter(|&word| word != "!").collect()
}
