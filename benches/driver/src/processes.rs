//! Figures for whole processes: time, memory, start-up, file size and accuracy.

use std::fs;

use protocol::State::{self, *};
use protocol::TRACE_FILE;

use crate::lab::Lab;
use crate::results::{Section, Verdict};
use crate::shell::{Result, field};
use crate::tables::{number, table};
use crate::usage::{Usage, timed, usage};

const MILLION: u64 = 1_000_000;
const SOLVER_SIDE: &str = "500";
const SOLVER_STATES: [State; 9] =
    [Off, TracyIdle, NvtxIdle, Report, Exact, Trace, Flight, Tracy, Nsys];

/// The rows of the table, and the verdicts on those that have a target.
#[derive(Default)]
struct Figures {
    rows: Vec<Vec<String>>,
    verdicts: Vec<Verdict>,
}

impl Figures {
    fn add(&mut self, state: State, what: &str, value: f64, unit: &str) {
        self.rows.push(vec![state.title().into(), what.into(), format!("{}{unit}", number(value))]);
    }

    fn add_memory(&mut self, state: State, what: &str, usage: &Usage) {
        self.add(state, &format!("{what}, peak memory"), usage.megabytes, " MB");
    }

    /// Judges the row that was added last.
    fn judge(&mut self, target: &str, is_met: bool) {
        if let Some([state, what, measured]) = self.rows.last().map(Vec::as_slice) {
            let (subject, measured) = (format!("{state}: {what}"), measured.clone());
            self.verdicts.push(Verdict { subject, target: target.into(), measured, is_met });
        }
    }
}

pub fn budgets(lab: &Lab) -> Result<Section> {
    let mut figures = Figures::default();
    let idle = usage(lab, TracyIdle, "zones", 50 * MILLION, 5)?;
    figures.add(TracyIdle, "50 million zones, start to exit", idle.process_ms, " ms");
    figures.add_memory(TracyIdle, "50 million zones", &idle);
    for state in [TracyIdle, Tracy, NvtxIdle, Nsys] {
        figures.add(state, "start-up", usage(lab, state, "zones", 0, 3)?.first_event_ms, " ms");
    }
    for (state, millions) in [(Report, 100), (Trace, 30)] {
        let start_up = usage(lab, state, "zones", 0, 9)?.first_event_ms;
        figures.add(state, "start-up", start_up, " ms");
        if state == Report {
            figures.judge("< 1 ms", start_up < 1.0);
        }
        let many = usage(lab, state, "zones", millions * MILLION, 1)?;
        figures.add_memory(state, &format!("{millions} million zones"), &many);
        for (threads, what) in [(100, "100 threads in turn"), (10_000, "10,000 threads in turn")] {
            figures.add_memory(state, what, &usage(lab, state, "threads-in-turn", threads, 1)?);
        }
    }
    memory_per_row(lab, &mut figures)?;
    flight_memory(lab, &mut figures)?;
    file_size(lab, &mut figures)?;
    accuracy(lab, &mut figures)?;
    let markdown = table("Whole processes", "State|Figure|Measured:", figures.rows);
    Ok(Section { verdicts: figures.verdicts, ..Section::without_targets(markdown) })
}

fn memory_per_row(lab: &Lab, figures: &mut Figures) -> Result<()> {
    const ROWS: u64 = 900;
    let none = usage(lab, Report, "zones", 0, 1)?.megabytes;
    for (workload, what) in [("rows", "one call"), ("busy-rows", "5,000 calls of 1 µs")] {
        let kilobytes = 1e3 * (usage(lab, Report, workload, ROWS, 1)?.megabytes - none);
        figures.add(
            Report,
            &format!("memory for a row with {what}"),
            kilobytes / ROWS as f64,
            " kB",
        );
    }
    Ok(())
}

/// The larger run is an hour's worth at 28,000 zones a second. The smaller one fills the window.
fn flight_memory(lab: &Lab, figures: &mut Figures) -> Result<()> {
    let few = usage(lab, Flight, "zones", 10 * MILLION, 1)?;
    figures.add_memory(Flight, "10 million zones", &few);
    let many = usage(lab, Flight, "zones", 100 * MILLION, 1)?;
    figures.add_memory(Flight, "100 million zones", &many);
    figures.judge("≤ 1.1x that of 10 million", many.megabytes <= 1.1 * few.megabytes);
    Ok(())
}

fn file_size(lab: &Lab, figures: &mut Figures) -> Result<()> {
    let zones = MILLION.to_string();
    let ours = timed(lab, Trace, "workload", &["zones", &zones])?;
    let theirs = timed(lab, Report, "long_run", &["perfetto-recorder", "1", &zones, TRACE_FILE])?;
    for (what, run) in [("file size per zone", ours), ("the same for perfetto-recorder", theirs)] {
        let bytes = fs::metadata(run.path(TRACE_FILE))?.len();
        figures.add(Trace, what, bytes as f64 / MILLION as f64, " B");
    }
    Ok(())
}

fn accuracy(lab: &Lab, figures: &mut Figures) -> Result<()> {
    let output = timed(lab, Report, "accuracy", &[])?.output;
    for name in ["total", "p50", "p95", "p99"] {
        let exact = field(&output, &format!("exact {name}:"))?;
        let error = 100.0 * (field(&output, &format!("\"{name}_ns\""))? / exact - 1.0).abs();
        figures.add(Report, &format!("error of {name} against `Instant`"), error, "%");
    }
    Ok(())
}

pub fn estimates(lab: &Lab) -> Result<Section> {
    let mut rows = Vec::new();
    for cores in ["idle", "busy"] {
        let output = timed(lab, Report, "estimates", &[cores])?.output;
        let lines = output.lines().filter(|line| line.contains('|'));
        rows.extend(
            lines
                .map(|line| [cores].into_iter().chain(line.split('|')).map(String::from).collect()),
        );
    }
    let columns = "Other cores|Loop|Whole loop:|Its calls, with no zones:|Reported:|Longest call, with no zones:|Reported:";
    Ok(Section::without_targets(table(
        "The report's estimates for tiny zones, in ms",
        columns,
        rows,
    )))
}

/// Unlike short loops, this includes the growth of the tool's buffers.
pub fn sustained(lab: &Lab) -> Result<Section> {
    let mut rows = Vec::new();
    for (state, peer) in [(Tracy, "tracy-client"), (Nsys, "nvtx")] {
        // Milliseconds for a million are nanoseconds for one.
        let ns = |workload| usage(lab, state, workload, MILLION, 3).map(|usage| usage.work_ms);
        let (ours, theirs) = (ns("nested-zones")?, ns("peer-zones")?);
        let ratio = format!("{}x", number(theirs / ours));
        rows.push(vec![state.title().into(), number(ours), peer.into(), number(theirs), ratio]);
    }
    let columns = "State|anyprof, ns:|Peer|Peer, ns:|Peer / anyprof:";
    Ok(Section::without_targets(table("A million zones in a row under each tool", columns, rows)))
}

pub fn solver(lab: &Lab) -> Result<Section> {
    let mut best = SOLVER_STATES.map(|_| f64::MAX);
    for _ in 0..3 {
        for (state, best) in SOLVER_STATES.into_iter().zip(&mut best) {
            *best = best.min(field(&timed(lab, state, "solver", &[SOLVER_SIDE])?.output, "wall:")?);
        }
    }
    let row = |(state, seconds): (State, f64)| {
        let change = 100.0 * (seconds / best[0] - 1.0);
        vec![state.title().into(), number(seconds * 1e3), format!("{change:+.0}%")]
    };
    let title = format!("The solver example on {SOLVER_SIDE} x {SOLVER_SIDE} points");
    let rows = SOLVER_STATES.into_iter().zip(best).map(row).collect();
    Ok(Section::without_targets(table(&title, "State|Start to exit, ms:|Against off:", rows)))
}
