//! The built-in recorder: its report, its Perfetto trace, and its files.
#![cfg(all(feature = "recorder", unix))]
#![allow(clippy::unwrap_used, reason = "test code")]

mod cases;
mod files;
mod perfetto;
mod printing;
mod ranks;
mod report;
mod saved;
mod trace;

use testkit::Program;

/// A program from `tests/programs`, with the recorder running.
fn program(name: &str) -> Program {
    Program::new(env!("CARGO_BIN_EXE_programs")).arg(name).env("ANYPROF", "recorder")
}

/// The same, saving `run.json`.
fn saving(name: &str) -> Program {
    program(name).env("ANYPROF_REPORT", "run.json")
}

/// The same, saving `run.json` and `run.pftrace`.
fn tracing(name: &str) -> Program {
    saving(name).env("ANYPROF_TRACE", "run.pftrace")
}

/// The program's files in `folder`, sorted.
fn files_in(folder: &std::path::Path) -> Vec<String> {
    let name = |entry: std::io::Result<std::fs::DirEntry>| entry.unwrap().file_name();
    let names = folder.read_dir().unwrap().map(|entry| name(entry).into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| !name.starts_with(".std")).collect();
    names.sort();
    names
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
