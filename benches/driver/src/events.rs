//! Times single events in one state, and checks that its tool got them.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use protocol::State::{self, *};
use protocol::{Plan, SAMPLES_FILE, Sample, Suite};

use crate::lab::{Lab, Run, Setup};
use crate::results::{Results, Timing};
use crate::shell::{Result, ending};

/// What a process gets beyond its rounds, for its tool to start and to finish.
const GRACE: Duration = Duration::from_secs(20);

/// What to time in every state.
pub struct Selection {
    pub events: Vec<String>,
    pub thread_counts: Vec<usize>,
    pub rounds: u32,
}

/// The processes of a state. The long one comes last, and gets the time that the others leave.
fn suites(state: State) -> Vec<Suite> {
    let mut suites = vec![Suite::Install, Suite::Layer];
    match state {
        TracyIdle | NvtxIdle | Tracy | Nsys => suites.push(Suite::PeerLayer),
        Off | Report | Flight => suites.push(Suite::Requests),
        Outside | Exact | Trace => {}
    }
    suites.push(Suite::Macros);
    suites
}

/// Adds the state's timings to `results`, and whatever went wrong.
pub fn measure(lab: &Lab, state: State, wanted: &Selection, time: Duration, results: &mut Results) {
    let start = Instant::now();
    for suite in suites(state) {
        let left = time.saturating_sub(start.elapsed()).as_secs_f64();
        let plan = Plan {
            state,
            suite,
            events: wanted.events.clone(),
            thread_counts: wanted.thread_counts.clone(),
            rounds: wanted.rounds,
            // nsys still has its report to write after the rounds.
            seconds: left
                * if suite != Suite::Macros {
                    0.1
                } else if state == Nsys {
                    0.5
                } else {
                    0.9
                },
        };
        let problems = run_suite(lab, &plan, &mut results.timings);
        for problem in problems.unwrap_or_else(|error| vec![error.to_string()]) {
            results.problems.push(format!("{}, {suite:?}: {problem}", state.title()));
        }
    }
}

/// A process that fails still gives the rounds that it has finished.
fn run_suite(lab: &Lab, plan: &Plan, timings: &mut Vec<Timing>) -> Result<Vec<String>> {
    let is_requests = plan.suite == Suite::Requests;
    // With a short window, what `save_trace` saves is the same in every round.
    let short_window = [("ANYPROF_TRACE_LAST", "50ms")];
    let setup = Setup {
        variables: if is_requests && plan.state == Flight { &short_window } else { &[] },
        limit: Duration::from_secs_f64(plan.seconds) + GRACE,
        counts_zones: true,
    };
    let line = [lab.program(plan.state, "events")?, serde_json::to_string(plan)?];
    let run = lab.run(plan.state, &line, &setup)?;
    let lines = fs::read_to_string(run.path(SAMPLES_FILE)).unwrap_or_default();
    let samples: Vec<Sample> = lines.lines().flat_map(serde_json::from_str).collect();
    timings.extend(medians(plan.state, &samples));

    let mut problems = Vec::from_iter(run.failure.clone());
    problems.extend(run.output.lines().find(|line| line.starts_with("anyprof")).map(ending));
    let invalid = samples.iter().filter(|sample| !sample.is_valid).count();
    if invalid > 0 {
        problems.push(format!("{invalid} samples were not recorded, and are left out"));
    }
    let rounds = samples.last().map_or(plan.rounds, |sample| sample.round);
    if rounds < plan.rounds {
        problems.push(format!("only {rounds} of {} rounds", plan.rounds));
    }
    let zones = samples.iter().map(|sample| sample.zones).sum();
    if run.failure.is_none() && zones > 0 {
        problems.extend(check_arrival(plan.state, &run, zones).err().map(|e| e.to_string()));
    }
    Ok(problems)
}

fn medians(state: State, samples: &[Sample]) -> impl Iterator<Item = Timing> {
    let mut series = BTreeMap::<_, Vec<f64>>::new();
    for sample in samples.iter().filter(|sample| sample.is_valid && sample.round > 0) {
        let ns = (sample.ns * 1e3).round() / 1e3;
        series.entry((&sample.event, &sample.who, sample.threads)).or_default().push(ns);
    }
    series.into_iter().map(move |((event, who, threads), mut samples)| {
        samples.sort_by(f64::total_cmp);
        let ns = samples[(samples.len() - 1) / 2].midpoint(samples[samples.len() / 2]);
        Timing { state, event: event.clone(), who: who.clone(), threads, ns, samples }
    })
}

fn check_arrival(state: State, run: &Run, raised: u64) -> Result<()> {
    let (got, unit) = match state {
        Off | TracyIdle | NvtxIdle | Outside => return Ok(()),
        Tracy => (run.zones_captured_by_tracy()?, "zones"),
        // Only an export could count them, and not every installation can make one.
        Nsys => (run.bytes_written_by_nsys(), "bytes"),
        Report | Exact | Trace | Flight => {
            let report = run.saved_report()?;
            let rows = report["zones"].as_array().ok_or("the saved report has no zones")?;
            (rows.iter().filter_map(|row| row["calls"].as_u64()).sum(), "calls")
        }
    };
    if got < raised {
        return Err(format!("{raised} zones were raised, and the tool has {got} {unit}").into());
    }
    Ok(())
}
