//! Builds the benchmark's programs, runs them under each tool, and prints Markdown tables.

mod builds;
mod chart;
mod events;
mod growth;
mod page;
mod processes;
mod recorders;
mod state;
mod tables;
mod targets;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use crate::state::State;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

type Measure = fn() -> Result<String>;

const USAGE: &str = "\
usage: benches/run [OPTION]... [GROUP]...   runs those groups, or all
  --write      rewrite docs/performance.md and its chart; needs all groups
  --build      only build
  --no-build   measure what was built last";

/// The groups that are not a [`State`]. Each gives one table.
const OTHER_GROUPS: [(&str, Measure); 7] = [
    ("sustained", processes::sustained),
    ("recorders", recorders::long_run),
    ("processes", processes::budgets),
    ("growth", growth::tenfold),
    ("solver", processes::solver),
    ("code-size", builds::code_size),
    ("build-time", builds::build_time),
];

/// The folder `benches`.
fn benches() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// Where programs run and tools write.
fn scratch() -> PathBuf {
    benches().join("target/scratch")
}

/// What the command prints. If it fails, the error has all its output.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("{command:?}: {error}"))?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if !output.status.success() {
        return Err(format!("{command:?}: {}\n{stdout}{stderr}", output.status).into());
    }
    Ok(stdout.into_owned())
}

fn run(groups: &[&str], options: &[&str]) -> Result<()> {
    let wanted = |group: &str| groups.is_empty() || groups.contains(&group);
    // Everything is built first, so that no compiler runs during a measurement.
    if !options.contains(&"--no-build") {
        let needs_all =
            OTHER_GROUPS.iter().any(|&(group, _)| group != "build-time" && wanted(group));
        let states = State::ALL.into_iter().filter(|state| needs_all || wanted(state.group()));
        builds::build(states.map(State::feature).collect())?;
    }
    if options.contains(&"--build") {
        return Ok(());
    }

    fs::create_dir_all(scratch())?;
    let states: Vec<_> = State::ALL.into_iter().filter(|state| wanted(state.group())).collect();
    let timings = events::measure(&states)?;
    let mut text = format!("{}\n{}", page::machine()?, tables::of_events(&timings));
    print!("{text}");
    for (group, measure) in OTHER_GROUPS.into_iter().filter(|(group, _)| wanted(group)) {
        eprintln!("measuring: {group}");
        let table = measure()?;
        print!("{table}");
        text += &table;
    }
    fs::remove_dir_all(scratch())?;
    if options.contains(&"--write") { page::write(&text, &chart::svg(&timings)) } else { Ok(()) }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let is_option = |word: &&str| ["--write", "--build", "--no-build"].contains(word);
    let (options, groups): (Vec<_>, Vec<_>) =
        arguments.iter().map(String::as_str).partition(is_option);
    let known = [&State::ALL.map(State::group)[..], &OTHER_GROUPS.map(|(group, _)| group)].concat();
    let writes_a_part = options.contains(&"--write") && !groups.is_empty();
    if writes_a_part || !groups.iter().all(|group| known.contains(group)) {
        eprintln!("{USAGE}\ngroups: {}", known.join(" "));
        return ExitCode::from(2);
    }
    match run(&groups, &options) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
