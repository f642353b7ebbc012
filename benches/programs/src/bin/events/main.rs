//! `events PLAN` times single events, in whatever state the driver has put the process.
//!
//! Each round visits every event on every number of threads, in a new random order. There anyprof
//! and its peers run one after the other, also in a random order. So a disturbance spoils one
//! sample of each, and nobody always finds the caches and the heap as the same other case left them.

#[macro_use]
mod case;
mod baselines;
mod code_size;
mod crew;
mod empty_backend;
mod ours;
#[cfg(feature = "nvtx")]
#[path = "peers/nvtx.rs"]
mod peers;
#[cfg(feature = "recorder")]
#[path = "peers/recorders.rs"]
mod peers;
#[cfg(feature = "tracy")]
#[path = "peers/tracy.rs"]
mod peers;
#[cfg(not(any(feature = "nvtx", feature = "recorder", feature = "tracy")))]
#[path = "peers/none.rs"]
mod peers;
mod requests;
mod sampling;
mod spans;

use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant};

use protocol::{Plan, REPORT_FILE, SAMPLES_FILE, State, Suite};

use crate::case::Case;
use crate::crew::Crew;

/// The cases that the plan asks for, in one list for each event.
fn events(plan: &Plan) -> Vec<Vec<Case>> {
    let mut cases = match plan.suite {
        Suite::Macros => [ours::cases(), baselines::cases(), peers::cases(plan.state)].concat(),
        Suite::Install => spans::via_install(),
        Suite::Layer => spans::via_layer(),
        Suite::PeerLayer => spans::via_peer_layer(),
        Suite::Requests => requests::cases(plan.state),
    };
    cases.retain(|case| plan.events.is_empty() || plan.events.iter().any(|e| e == case.event));
    cases.sort_by_key(|case| case.event);
    cases.chunk_by(|a, b| a.event == b.event).map(<[Case]>::to_vec).collect()
}

fn run_rounds(plan: &Plan, crew: &Crew) -> Result<(), Box<dyn Error>> {
    let start = Instant::now();
    let mut output = File::create(SAMPLES_FILE)?;
    let mut turns = Vec::new();
    for cases in events(plan) {
        assert!(cases.iter().all(|case| case.load == cases[0].load), "{}", cases[0].event);
        turns.extend(plan.thread_counts.iter().map(|&threads| (cases.clone(), threads)));
    }
    for round in 0..=plan.rounds {
        let round_start = Instant::now();
        let mut lines = String::new();
        fastrand::shuffle(&mut turns);
        for (cases, threads) in &mut turns {
            fastrand::shuffle(cases);
            for &case in &*cases {
                for sample in sampling::take(crew, plan.state, round, case, *threads)? {
                    lines += &(serde_json::to_string(&sample)? + "\n");
                }
            }
        }
        output.write_all(lines.as_bytes())?;
        if round > 0 && (start.elapsed() + round_start.elapsed()).as_secs_f64() > plan.seconds {
            break;
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let plan = std::env::args().nth(1).ok_or("this program is started by benches/run")?;
    let plan: Plan = serde_json::from_str(&plan)?;
    if plan.state == State::Outside {
        anyprof::set_profiler(&empty_backend::Empty)?;
    }
    let patience = Duration::from_secs(if plan.state.records() { 10 } else { 0 });
    if anyprof::wait_for_profiler(patience) != plan.state.records() {
        return Err(format!("the program is not in the state {}", plan.state.title()).into());
    }
    anyprof::set_filter("-muted");
    code_size::keep();

    anyprof::profile_scope!("run");
    ours::MAIN_ZONE.get_or_init(anyprof::current_zone);
    let crew = Crew::new(plan.thread_counts.iter().copied().max().unwrap_or(0));
    run_rounds(&plan, &crew)?;
    crew.dismiss();
    // With `ANYPROF_REPORT`, each sample's flush would also pay for saving the report.
    std::fs::write(REPORT_FILE, anyprof::report().json().to_string())?;
    Ok(())
}
