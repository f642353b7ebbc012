//! The Perfetto trace, the flight recorder, and the files that a run leaves.
#![cfg(all(feature = "recorder", unix))]
#![allow(clippy::unwrap_used, reason = "test code")]

#[cfg(target_os = "linux")]
mod clocks;
mod content;
mod files;
mod flight;
mod lifecycle;
mod perfetto;
mod ranks;
mod writing;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyprof_report::Report;
use testkit::{Finished, Program};

use crate::perfetto::Trace;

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

/// Runs `program` and reads its `run.pftrace`. `None` if the schema has not been fetched.
#[track_caller]
fn trace_of(program: Program) -> Option<Trace> {
    Trace::read(program.run().succeeded().path("run.pftrace"))
}

/// Runs a shell script in which `"$@"` is the program.
#[track_caller]
fn in_script(program: Program, script: &str) -> Finished {
    program.under("sh", &["-ec", script, "sh"]).run().succeeded()
}

/// Makes `program` load the C file with this name from `preload`.
#[cfg(target_os = "linux")]
fn preloading(program: Program, name: &str) -> Program {
    let source = format!("{}/trace/preload/{name}.c", env!("CARGO_MANIFEST_DIR"));
    let library = program.folder().join(".std-preloaded.so");
    let compiled =
        Command::new("cc").args(["-shared", "-fPIC", &source, "-o"]).arg(&library).status();
    assert!(compiled.unwrap().success());
    program.env("LD_PRELOAD", library)
}

/// Makes a named pipe in the program's folder.
fn named_pipe(program: &Program, name: &str) -> PathBuf {
    let pipe = program.folder().join(name);
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    pipe
}

#[track_caller]
fn report(path: impl AsRef<Path>) -> Report {
    Report::from_json(&fs::read_to_string(path).unwrap()).unwrap()
}

/// The calls of each zone in a saved report, by name.
#[track_caller]
fn reported_calls(path: impl AsRef<Path>) -> BTreeMap<String, u64> {
    let mut calls = BTreeMap::new();
    report(path).zones.into_iter().for_each(|row| *calls.entry(row.name).or_default() += row.calls);
    calls
}

fn counts(counts: &[(&str, u64)]) -> BTreeMap<String, u64> {
    counts.iter().map(|&(path, count)| (path.to_owned(), count)).collect()
}

/// The program's files in `folder`, sorted.
fn files_in(folder: &Path) -> Vec<String> {
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.retain(|name| !name.starts_with(".std"));
    names.sort();
    names
}

/// The profiler's own one-line messages. The report follows them, after a blank line.
fn complaints(stderr: &str) -> Vec<&str> {
    stderr.lines().take_while(|line| !line.is_empty()).collect()
}
