//! The in-process profilers over a long run, with the work that they put off or hand to a thread.

use crate::Result;
use crate::events::OURS;
use crate::processes::{field, peak_megabytes, timed};
use crate::state::State::Report;
use crate::tables::{number, table};
use crate::targets::Target;

const ZONES: u64 = 4_000_000;
const PEERS: [&str; 4] = ["fastrace", "hotpath", "perfetto-recorder", "puffin"];

/// Processor time per zone, without start-up, and peak memory.
fn cost(who: &str, threads: u64) -> Result<(f64, f64)> {
    let best = |zones: u64| -> Result<(f64, f64)> {
        let (mut seconds, mut megabytes) = (f64::MAX, f64::MAX);
        for _ in 0..3 {
            let arguments = [who, &threads.to_string(), &(zones / threads).to_string()];
            let output = timed(Report, "long_run", &arguments)?;
            seconds = seconds.min(field(&output, "user seconds:")? + field(&output, "kernel:")?);
            megabytes = megabytes.min(peak_megabytes(&output)?);
        }
        Ok((seconds, megabytes))
    };
    let ((start_up, _), (seconds, megabytes)) = (best(0)?, best(ZONES)?);
    Ok(((seconds - start_up) * 1e9 / ZONES as f64, megabytes))
}

pub fn long_run() -> Result<String> {
    let mut rows = Vec::new();
    for threads in [1, 2] {
        let row = |who: &str, (ns, megabytes), verdict: [String; 2]| {
            [[threads.to_string(), who.into()], [number(megabytes), number(ns)], verdict].concat()
        };
        let ours = cost(OURS, threads)?;
        rows.push(row(OURS, ours, Default::default()));
        for who in PEERS {
            let theirs = cost(who, threads)?;
            let ratio = format!("{}x", number(theirs.0 / ours.0));
            rows.push(row(
                who,
                theirs,
                [ratio, Target::against_recorder(who).judge(ours.0, theirs.0)],
            ));
        }
    }
    let columns = "Threads:|Profiler|Peak memory, MB:|CPU per zone, ns:|Peer / anyprof:|Target";
    Ok(table("Four million zones in each in-process profiler", columns, rows))
}
