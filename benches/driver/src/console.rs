//! What is printed while the benchmark runs. It is short, and the saved files have the rest.

use protocol::{OURS, State};

use crate::results::{Results, Verdict};
use crate::tables::number;

/// The events that are printed for each state that records.
const MAIN_EVENTS: [&str; 12] = [
    "zone",
    "formatted zone",
    "plot",
    "log",
    "warning",
    "frame",
    "range",
    "future",
    "Mutex",
    "span via install()",
    "take_report",
    "save_trace",
];

/// One line with the main events' times, on the fewest and on the most threads.
pub fn timings(results: &Results, state: State, seconds: f64) {
    let counts = results.thread_counts(state);
    let (Some(&fewest), Some(&most)) = (counts.first(), counts.last()) else { return };
    let shown =
        if state.records() && state != State::Outside { &MAIN_EVENTS[..] } else { &["zone"] };
    let entry = |event: &&str| {
        let ns = |threads| results.ns(state, event, OURS, threads).map(number);
        Some(format!("{event} {}/{}", ns(fewest)?, ns(most)?))
    };
    let entries: Vec<_> = shown.iter().filter_map(entry).collect();
    println!("\n{} ({seconds:.0} s), ns on {fewest}/{most}: {}", state.title(), entries.join(", "));
}

pub fn verdicts(verdicts: &[Verdict]) {
    for Verdict { subject, target, measured, is_met } in verdicts {
        // The line above has named the state.
        let subject = subject.split_once(": ").map_or(subject.as_str(), |(_, rest)| rest);
        println!("{} {subject}, {target}: {measured}", if *is_met { "met" } else { "MISSED" });
    }
}
