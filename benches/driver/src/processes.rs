//! Figures for whole processes: time, memory, start-up, file size and accuracy.

use std::fs;

use crate::state::State::{self, *};
use crate::state::TRACE_FILE;
use crate::tables::{number, table};
use crate::targets::verdict;
use crate::{Result, scratch};

const MILLION: u64 = 1_000_000;
const SOLVER_SIDE: &str = "500";

/// The first number after `label`.
pub fn field(output: &str, label: &str) -> Result<f64> {
    let value = output.split_once(label).and_then(|(_, rest)| {
        rest.split(|c: char| !c.is_ascii_digit() && c != '.').find(|word| !word.is_empty())
    });
    Ok(value.ok_or(format!("no {label:?} in:\n{output}"))?.parse()?)
}

pub fn peak_megabytes(output: &str) -> Result<f64> {
    Ok(field(output, "VmHWM:")? * 1024.0 / 1e6)
}

/// The output, with the process's wall time. A shell times it, to leave out the tool's own.
pub fn timed(state: State, program: &str, arguments: &[&str]) -> Result<String> {
    let script =
        r#"exec 2>&1; LC_ALL=C TIMEFORMAT="wall: %R, user seconds: %U, kernel: %S"; time "$@""#;
    state.run(&[&["bash", "-c", script, "-", &state.program(program)], arguments].concat(), &[])
}

pub struct Usage {
    pub process_ms: f64,
    pub first_event_ms: f64,
    pub work_ms: f64,
    pub megabytes: f64,
}

/// The shortest times and the largest memory of several runs.
pub fn usage(state: State, workload: &str, size: u64, runs: u32) -> Result<Usage> {
    let mut usage =
        Usage { process_ms: f64::MAX, first_event_ms: f64::MAX, work_ms: f64::MAX, megabytes: 0.0 };
    for _ in 0..runs {
        let output = timed(state, "workload", &[workload, &size.to_string()])?;
        usage.process_ms = usage.process_ms.min(1e3 * field(&output, "wall:")?);
        usage.first_event_ms = usage.first_event_ms.min(field(&output, "first event:")?);
        usage.work_ms = usage.work_ms.min(field(&output, "work:")?);
        usage.megabytes = usage.megabytes.max(peak_megabytes(&output)?);
    }
    Ok(usage)
}

/// The rows of a table of figures, some of which have an upper bound.
#[derive(Default)]
struct Figures(Vec<Vec<String>>);

impl Figures {
    fn add(&mut self, state: State, what: &str, value: f64, unit: &str, most: Option<f64>) {
        let target = most.map(|most| verdict(&format!("< {}{unit}", number(most)), value < most));
        let value = format!("{}{unit}", number(value));
        self.0.push(vec![state.title().into(), what.into(), value, target.unwrap_or_default()]);
    }

    fn add_memory(&mut self, state: State, what: &str, usage: &Usage, most: Option<f64>) {
        self.add(state, &format!("{what}, peak memory"), usage.megabytes, " MB", most);
    }
}

pub fn budgets() -> Result<String> {
    let mut figures = Figures::default();
    let idle = usage(TracyIdle, "zones", 50 * MILLION, 5)?;
    figures.add(TracyIdle, "50 million zones, start to exit", idle.process_ms, " ms", Some(200.0));
    figures.add_memory(TracyIdle, "50 million zones", &idle, Some(16.0));
    for state in [TracyIdle, Tracy, NvtxIdle, Nsys] {
        figures.add(state, "start-up", usage(state, "zones", 0, 3)?.first_event_ms, " ms", None);
    }
    for state in [Report, Trace] {
        let start_up = usage(state, "zones", 0, 9)?.first_event_ms;
        figures.add(state, "start-up", start_up, " ms", Some(5.0));
        let millions = if state == Report { 100 } else { 30 };
        let many = usage(state, "zones", millions * MILLION, 1)?;
        figures.add_memory(state, &format!("{millions} million zones"), &many, Some(32.0));
        for (threads, what) in [(100, "100 threads in turn"), (10_000, "10,000 threads in turn")] {
            figures.add_memory(state, what, &usage(state, "threads-in-turn", threads, 1)?, None);
        }
    }
    file_size(&mut figures)?;
    accuracy(&mut figures)?;
    Ok(table("Whole processes", "State|Figure|Measured:|Target", figures.0))
}

fn file_size(figures: &mut Figures) -> Result<()> {
    const PEER_FILE: &str = "peer.pftrace";
    usage(Trace, "zones", MILLION, 1)?;
    timed(Report, "long_run", &["perfetto-recorder", "1", &MILLION.to_string(), PEER_FILE])?;
    let per_zone =
        |file| fs::metadata(scratch().join(file)).map(|file| file.len() as f64 / MILLION as f64);
    let theirs = per_zone(PEER_FILE)?;
    figures.add(Trace, "file size per zone", per_zone(TRACE_FILE)?, " B", Some(theirs / 2.0));
    figures.add(Trace, "the same for perfetto-recorder", theirs, " B", None);
    Ok(())
}

fn accuracy(figures: &mut Figures) -> Result<()> {
    let output = Report.run(&[&Report.program("accuracy")], &[])?;
    for (name, most) in [("total", 1.0), ("p50", 2.0), ("p95", 2.0), ("p99", 2.0)] {
        let exact = field(&output, &format!("exact {name}:"))?;
        let error = 100.0 * (field(&output, &format!("\"{name}_ns\""))? / exact - 1.0).abs();
        figures.add(Report, &format!("error of {name} against `Instant`"), error, "%", Some(most));
    }
    Ok(())
}

/// Unlike the best of many short loops, this includes the growth of the tool's buffers.
pub fn sustained() -> Result<String> {
    let mut rows = Vec::new();
    for (state, peer) in [(Tracy, "tracy-client"), (Nsys, "nvtx")] {
        // Milliseconds for a million are nanoseconds for one.
        let ns = |workload| usage(state, workload, MILLION, 5).map(|usage| usage.work_ms);
        let (ours, theirs) = (ns("nested-zones")?, ns("peer-zones")?);
        let ratio = format!("{}x", number(theirs / ours));
        rows.push(vec![state.title().into(), number(ours), peer.into(), number(theirs), ratio]);
    }
    let columns = "State|anyprof, ns:|Peer|Peer, ns:|Peer / anyprof:";
    Ok(table("A million zones in a row under each tool", columns, rows))
}

pub fn solver() -> Result<String> {
    let mut best = State::ALL.map(|_| f64::MAX);
    for _ in 0..4 {
        for (state, best) in State::ALL.into_iter().zip(&mut best) {
            *best = best.min(field(&timed(state, "solver", &[SOLVER_SIDE])?, "wall:")?);
        }
    }
    let row = |(state, seconds): (State, f64)| {
        let change = 100.0 * (seconds / best[Off as usize] - 1.0);
        vec![state.title().into(), number(seconds * 1e3), format!("{change:+.0}%")]
    };
    let title = format!("The solver example on {SOLVER_SIDE} x {SOLVER_SIDE} points");
    let rows = State::ALL.into_iter().zip(best).map(row).collect();
    Ok(table(&title, "State|Start to exit, ms:|Against off:", rows))
}
