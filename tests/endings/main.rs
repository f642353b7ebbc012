//! Runs that do not end by themselves, or that end in odd ways, as the recorder sees them.
#![cfg(all(feature = "recorder", target_os = "linux"))]
#![allow(clippy::unwrap_used, reason = "test code")]

#[cfg(all(feature = "custom", feature = "nvtx", feature = "tracy"))]
#[allow(dead_code, reason = "the compile tests use the rest")]
#[path = "../off/compiler.rs"]
mod compiler;
mod exits;
#[cfg(all(feature = "custom", feature = "nvtx", feature = "tracy"))]
mod hosts;
mod signals;

use std::path::Path;

use anyprof_report::{Report, Row};
use testkit::Program;

/// `program`, with the recorder saving `run.json` and `run.pftrace`.
fn recorded(program: Program) -> Program {
    let outputs = program.env("ANYPROF_REPORT", "run.json").env("ANYPROF_TRACE", "run.pftrace");
    outputs.env("ANYPROF", "recorder")
}

/// A program from `tests/programs`.
fn program(name: &str) -> Program {
    recorded(Program::new(env!("CARGO_BIN_EXE_programs")).arg(name))
}

#[track_caller]
fn saved(path: impl AsRef<Path>) -> Report {
    Report::from_json(&std::fs::read_to_string(path).unwrap()).unwrap()
}

#[track_caller]
fn row<'a>(rows: &'a [Row], name: &str) -> &'a Row {
    rows.iter().find(|row| row.name == name).unwrap_or_else(|| panic!("no {name} in {rows:?}"))
}

/// The profiler's own one-line messages. The report follows them, after a blank line.
fn complaints(stderr: &str) -> Vec<&str> {
    stderr.lines().take_while(|line| !line.is_empty()).collect()
}
