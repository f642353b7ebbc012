//! Runs the divan benchmark in one state, and reads its table.

use crate::Result;
use crate::state::State;

pub const OURS: &str = "anyprof";
const PASSES: u32 = 4;

/// The lowest median of any round.
pub struct Timing {
    pub state: State,
    pub event: String,
    pub who: String,
    pub ns: f64,
}

impl Timing {
    fn is(&self, state: State, event: &str, who: &str) -> bool {
        self.state == state && self.event == event && self.who == who
    }
}

/// Times each state in several passes, since a neighbour on the machine can disturb it for seconds.
pub fn measure(states: &[State]) -> Result<Vec<Timing>> {
    let mut timings: Vec<Timing> = Vec::new();
    for pass in 1..=PASSES {
        for &state in states {
            eprintln!("timing events, pass {pass} of {PASSES}: {}", state.title());
            for round in rounds(state)? {
                match timings.iter_mut().find(|known| known.is(state, &round.event, &round.who)) {
                    Some(known) => known.ns = known.ns.min(round.ns),
                    None => timings.push(round),
                }
            }
        }
    }
    Ok(timings)
}

fn rounds(state: State) -> Result<Vec<Timing>> {
    let mode = match state {
        State::Off | State::TracyIdle | State::NvtxIdle => "idle",
        State::Trace => "tracing",
        _ => "recording",
    };
    let has_peer_layer = matches!(state.feature(), "tracy" | "nvtx");
    let subscribers = ["install", "layer"].into_iter().chain(has_peer_layer.then_some("peer"));
    let mut timings = Vec::new();
    for subscriber in [None].into_iter().chain(subscribers.map(Some)) {
        let mut variables = vec![("BENCH_STATE", mode)];
        variables.extend(subscriber.map(|name| ("BENCH_SUBSCRIBER", name)));
        let line = [&state.program("events"), "--bench", "--color", "never", "--sort", "name"];
        let rounds = parse(state, &state.run(&line, &variables)?);
        if rounds.is_empty() {
            return Err(format!("{}: divan printed no timings", state.title()).into());
        }
        timings.extend(rounds);
    }
    Ok(timings)
}

/// Divan has no other output than its table, whose rows here are
/// `round|event|who|events| fastest │ slowest │ median │ …`.
fn parse(state: State, table: &str) -> Vec<Timing> {
    let mut suffix = "";
    let row = |line: &str| {
        if line.contains("two_threads") {
            suffix = ", 2 threads";
        }
        let [_, event, who, events, times] = line.split('|').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (median, unit) = times.split('│').nth(2)?.trim().split_once(' ')?;
        let thousands = ["ps", "ns", "µs", "ms", "s"].iter().position(|&known| known == unit)?;
        let ns = median.parse::<f64>().ok()? * 1000f64.powi(thousands as i32 - 1);
        let ns = ns / events.parse::<f64>().ok()?;
        Some(Timing { state, event: format!("{event}{suffix}"), who: who.to_owned(), ns })
    };
    table.lines().filter_map(row).collect()
}

pub fn find(timings: &[Timing], state: State, event: &str, who: &str) -> Option<f64> {
    timings.iter().find(|timing| timing.is(state, event, who)).map(|timing| timing.ns)
}
