//! The in-process profilers over a long run, with the work that they put off or hand to a thread.

use protocol::OURS;
use protocol::State::{self, Exact, Report};

use crate::lab::Lab;
use crate::results::Section;
use crate::shell::{Result, field};
use crate::tables::{number, table};
use crate::usage::{peak_megabytes, timed};

const ZONES: u64 = 4_000_000;
const PEERS: [&str; 4] = ["fastrace", "hotpath", "perfetto-recorder", "puffin"];

/// Processor time per zone, without start-up, and peak memory.
fn cost(lab: &Lab, state: State, who: &str, threads: u64) -> Result<(f64, f64)> {
    let best = |zones: u64| -> Result<(f64, f64)> {
        let (mut seconds, mut megabytes) = (f64::MAX, f64::MAX);
        for _ in 0..2 {
            let arguments = [who, &threads.to_string(), &(zones / threads).to_string()];
            let output = timed(lab, state, "long_run", &arguments)?.output;
            seconds = seconds.min(field(&output, "user seconds:")? + field(&output, "kernel:")?);
            megabytes = megabytes.min(peak_megabytes(&output)?);
        }
        Ok((seconds, megabytes))
    };
    let ((start_up, _), (seconds, megabytes)) = (best(0)?, best(ZONES)?);
    Ok(((seconds - start_up) * 1e9 / ZONES as f64, megabytes))
}

pub fn long_run(lab: &Lab) -> Result<Section> {
    let mut rows = Vec::new();
    for threads in [1, 2] {
        let mut costs = vec![
            ("anyprof, tiny hot zone", cost(lab, Report, OURS, threads)?),
            ("anyprof, exact clock", cost(lab, Exact, OURS, threads)?),
        ];
        for who in PEERS {
            costs.push((who, cost(lab, Report, who, threads)?));
        }
        for (who, (ns, megabytes)) in costs {
            rows.push(vec![threads.to_string(), who.into(), number(megabytes), number(ns)]);
        }
    }
    let columns = "Threads:|Profiler|Peak memory, MB:|CPU per zone, ns:";
    Ok(Section::without_targets(table(
        "Four million zones in each in-process profiler",
        columns,
        rows,
    )))
}
