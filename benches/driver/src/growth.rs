//! How time and memory grow when the work grows tenfold.

use protocol::State::{self, *};

use crate::lab::Lab;
use crate::results::Section;
use crate::shell::Result;
use crate::tables::table;
use crate::usage::usage;

const STATES: [State; 4] = [Report, Trace, Tracy, Nsys];

/// Each workload with its title and its usual size.
const WORKLOADS: [(&str, &str, u64); 9] = [
    ("zones", "zones", 20_000),
    ("threads-in-turn", "threads in turn", 200),
    ("threads-at-once", "threads at once", 50),
    ("names", "distinct names", 10_000),
    ("rows", "rows of the report", 6000),
    ("depth", "levels of recursion", 400),
    ("text", "bytes in each of 1,000 logs", 6000),
    ("samples", "samples of a plot", 10_000),
    ("open-ranges", "ranges open at once", 1000),
];

pub fn tenfold(lab: &Lab) -> Result<Section> {
    let mut rows = Vec::new();
    for (workload, title, size) in WORKLOADS {
        let mut row = vec![format!("{size} {title}")];
        for state in STATES {
            // Starting a tool takes far longer than the work.
            let runs = if matches!(state, Report | Trace) { 5 } else { 2 };
            let usual = usage(lab, state, workload, size, runs)?;
            let large = usage(lab, state, workload, 10 * size, runs)?;
            let (time, memory) = (large.work_ms / usual.work_ms, large.megabytes / usual.megabytes);
            row.push(format!("{time:.1}x, {memory:.1}x"));
        }
        rows.push(row);
    }
    let columns: String = STATES.iter().map(|state| format!("|{}:", state.title())).collect();
    let title = "Growth of time and of peak memory at ten times the size";
    Ok(Section::without_targets(table(title, &format!("Usual size{columns}"), rows)))
}
