//! Builds the benchmark's programs into a kit, runs them under each tool, and saves the results.

mod chart;
mod compiler;
mod console;
mod events;
mod figures;
mod groups;
mod growth;
mod kit;
mod lab;
mod page;
mod processes;
mod rapier;
mod recorders;
mod results;
mod shell;
mod tables;
mod targets;
mod usage;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{fs, thread};

use clap::Parser;
use protocol::State;

use crate::events::Selection;
use crate::groups::Groups;
use crate::kit::Kit;
use crate::lab::Lab;
use crate::results::{Results, Section, distinct};
use crate::shell::{Result, ending};

/// Measures anyprof and its peers.
///
/// `benches/run` builds target/bench-kit and runs it. That folder's own `run` takes the same
/// options, and needs neither Cargo nor the repository. The variable NSYS names the nsys to use.
#[derive(Parser)]
#[command(bin_name = "benches/run")]
struct Options {
    /// What to run, or else everything. `states` is every event in every state
    #[arg(value_parser = groups::names())]
    groups: Vec<String>,
    /// Time only these events, named as in the tables
    #[arg(long, value_delimiter = ',')]
    events: Vec<String>,
    /// The numbers of threads [default: those of 1, 2, 4 and 12 that the machine has cores for]
    #[arg(long, value_delimiter = ',', value_parser = clap::value_parser!(u16).range(1..))]
    threads: Vec<u16>,
    /// How many samples each figure is the median of
    #[arg(long, default_value_t = 11, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// A smoke test: one round
    #[arg(long, conflicts_with = "rounds")]
    quick: bool,
    /// The time that all states share. One that would overrun its part gets fewer rounds
    #[arg(long, default_value_t = 210)]
    seconds: u64,
    /// Where results.json, figures.md, targets.md and overhead.svg go [default: beside the kit]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// Only build the kit
    #[arg(long, conflicts_with_all = ["from", "write"])]
    build: bool,
    /// Measure nothing, and merge these results.json. Later ones replace what they repeat
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "groups")]
    from: Vec<PathBuf>,
    /// Also rewrite the figures in docs/performance.md, and its chart
    #[arg(long)]
    write: bool,
}

impl Options {
    fn selection(&self) -> Result<Selection> {
        let cores = thread::available_parallelism()?.get();
        let thread_counts = match &self.threads[..] {
            [] => [1, 2, 4, 12].into_iter().filter(|&threads| threads <= cores).collect(),
            given => distinct(given.iter().map(|&threads| usize::from(threads))),
        };
        let rounds = if self.quick { 1 } else { self.rounds };
        Ok(Selection { events: self.events.clone(), thread_counts, rounds })
    }
}

/// One sentence on where the figures come from.
fn origin(lab: &Lab, groups: &Groups, names: &[String]) -> Result<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo")?;
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let cpu = model.map_or(std::env::consts::ARCH, |(_, name)| name);
    let kind = if cpus.contains(" hypervisor") { "virtual cores" } else { "cores" };
    let cores = thread::available_parallelism()?;
    let uses_nsys = groups.programs().any(|program| program.feature == "nvtx");
    let nsys = uses_nsys.then(|| lab.nsys_version().ok()).flatten();
    let nsys = nsys.map_or_default(|version| format!("nsys {version}, "));
    let part = if names.is_empty() { String::new() } else { format!(" (`{}`)", names.join(" ")) };
    let built = lab.kit.label()?;
    Ok(format!("Measured{part} on {cores} {kind} ({cpu}), with Tracy 0.15, {nsys}{built}."))
}

/// The tools and the disk need several times as long as the other states.
fn share_of_time(state: &State) -> u32 {
    if matches!(state, State::Trace | State::Tracy | State::Nsys) { 3 } else { 1 }
}

/// Runs the groups, and calls `save` after each so that a run which is cut off leaves its results.
fn measure(
    lab: &Lab,
    groups: &Groups,
    options: &Options,
    save: impl Fn(&Results) -> Result<()>,
) -> Result<Results> {
    let origins = vec![origin(lab, groups, &options.groups)?];
    println!("{}", origins[0]);
    let mut results = Results { origins, ..Results::default() };
    let mut problems_shown = 0;
    let mut finish_group = |results: &Results| {
        results.problems[problems_shown..].iter().for_each(|problem| println!("PROBLEM {problem}"));
        problems_shown = results.problems.len();
        save(results)
    };

    let selection = options.selection()?;
    let deadline = Instant::now() + Duration::from_secs(options.seconds);
    for (index, &state) in groups.states.iter().enumerate() {
        let start = Instant::now();
        let shares: u32 = groups.states[index..].iter().map(share_of_time).sum();
        let time = deadline.saturating_duration_since(start) * share_of_time(&state) / shares;
        events::measure(lab, state, &selection, time, &mut results);
        console::timings(&results, state, start.elapsed().as_secs_f64());
        console::verdicts(&targets::judge(&results, state));
        finish_group(&results)?;
    }
    let is_timed = |event: &&String| results.timings.iter().any(|timing| timing.event == **event);
    let untimed: Vec<_> = options.events.iter().filter(|event| !is_timed(event)).collect();
    results.problems.extend(untimed.iter().map(|event| format!("no event {event:?} was timed")));

    for study in &groups.studies {
        match (study.measure)(lab) {
            Ok(section) => {
                print!("{}", section.markdown);
                console::verdicts(&section.verdicts);
                results.sections.push(Section { group: study.group.into(), ..section });
            }
            Err(error) => {
                results.problems.push(format!("{}: {}", study.group, ending(&error.to_string())));
            }
        }
        finish_group(&results)?;
    }
    finish_group(&results)?;
    Ok(results)
}

fn merged(files: &[PathBuf]) -> Result<Results> {
    let mut results = Results::default();
    for file in files {
        let json = fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?;
        results.merge(serde_json::from_slice(&json)?);
    }
    Ok(results)
}

/// Whether everything could be measured. A missed target is a result, and no failure.
fn run(options: &Options) -> Result<bool> {
    let groups = Groups::named(&options.groups);
    let carried = Kit::around_the_driver();
    // Everything is built first, so that no compiler runs during a measurement.
    let builds = carried.is_none() && options.from.is_empty();
    let kit = carried.unwrap_or_else(Kit::in_the_repository);
    if builds {
        kit.build(&groups.programs().collect())?;
    }
    if options.build {
        return Ok(true);
    }

    let out = options.out.clone().unwrap_or_else(|| kit.folder.with_file_name("bench-results"));
    let save = |results: &Results| page::save(results, &out);
    let results = match &options.from[..] {
        [] => measure(&Lab::new(kit), &groups, options, save)?,
        files => merged(files)?,
    };
    save(&results)?;
    if options.write {
        page::write_docs(&results)?;
    }
    let verdicts = page::verdicts(&results);
    let met = verdicts.iter().filter(|verdict| verdict.is_met).count();
    let (targets, problems, out) = (verdicts.len(), results.problems.len(), out.canonicalize()?);
    println!("\n{met} of {targets} targets met, {problems} problems; see {}", out.display());
    Ok(problems == 0)
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
