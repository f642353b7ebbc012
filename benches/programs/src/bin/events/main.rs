//! Times single events with divan, in whatever state the driver has put the process.
//!
//! `BENCH_STATE` names that state, and `BENCH_SUBSCRIBER` switches to the `tracing` spans. Each row
//! is named `round|event|who|events in a sample|`. Divan sorts rows by name, so ours and the peers'
//! take turns, and a disturbance spoils one round of both.

#[macro_use]
mod case;
mod code_size;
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
mod spans;

use std::sync::LazyLock;
use std::time::Duration;
use std::{env, fmt};

use divan::Bencher;

use crate::case::{Case, State};

const ROUNDS: u32 = 2;
/// Events whose ratio lies near its target get more rounds.
const CLOSE_ROUNDS: u32 = 12;
const CLOSE: [&str; 8] = [
    "zone",
    "outermost zone",
    "zone with a formatted name",
    "muted zone",
    "plot",
    "formatted log",
    "ufmt log",
    "span, install()",
];

static STATE: LazyLock<State> = LazyLock::new(|| match env::var("BENCH_STATE").as_deref() {
    Ok("idle") => State::Idle,
    Ok("recording") => State::Recording,
    Ok("tracing") => State::Tracing,
    _ => panic!("BENCH_STATE must be idle, recording or tracing: use benches/run"),
});

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| match env::var("BENCH_SUBSCRIBER") {
    Ok(subscriber) => spans::cases(&subscriber),
    Err(_) => [ours::cases(), peers::cases(*STATE)].concat(),
});

#[derive(Clone, Copy)]
struct Turn {
    round: u32,
    case: &'static Case,
}

impl fmt::Display for Turn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { round, case } = self;
        write!(f, "{round}|{}|{}|{}|", case.event, case.who, case.events(*STATE))
    }
}

fn turns(wanted: fn(&Case) -> bool) -> Vec<Turn> {
    let cases = || CASES.iter().filter(|case| wanted(case));
    let turns = (0..CLOSE_ROUNDS).flat_map(|round| cases().map(move |case| Turn { round, case }));
    turns.filter(|Turn { round, case }| *round < ROUNDS || CLOSE.contains(&case.event)).collect()
}

fn time(bencher: Bencher, Turn { case, .. }: Turn) {
    let (state, events) = (*STATE, case.events(*STATE));
    bencher.with_inputs(case.prepare).bench_values(|()| {
        {
            anyprof::profile_scope!(when: case.is_nested, "sample");
            (case.run)(events);
        }
        if state == State::Tracing && case.who == case::OURS {
            anyprof::flush();
        }
    });
    if cfg!(feature = "tracy") && state == State::Recording {
        // Tracy's sending thread wakes every 10 ms, and this lets it empty the queue.
        std::thread::sleep(Duration::from_millis(15));
    }
    // A backlog would pause recording, and make events look free.
    assert_eq!(anyprof::is_recording(), state != State::Idle, "after {}", case.event);
}

#[divan::bench(args = turns(|_| true), sample_count = 5, sample_size = 1)]
fn one_thread(bencher: Bencher, turn: Turn) {
    time(bencher, turn);
}

#[divan::bench(args = turns(|case| case.on_two_threads), threads = 2, sample_count = 10, sample_size = 1)]
fn two_threads(bencher: Bencher, turn: Turn) {
    time(bencher, turn);
}

fn main() {
    let is_idle = *STATE == State::Idle;
    let patience = Duration::from_secs(if is_idle { 0 } else { 30 });
    assert_eq!(anyprof::wait_for_profiler(patience), !is_idle);
    anyprof::set_filter("-muted");
    code_size::keep();
    // Under nsys a site's first 16 zones are live, and a sample reaches each of 1,000 only twice.
    for case in CASES.iter().filter(|case| case.event == "zone at 1,000 sites") {
        anyprof::profile_scope!("warm-up");
        (case.run)(20_000);
    }
    divan::main();
}
