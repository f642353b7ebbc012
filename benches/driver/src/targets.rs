//! What the project holds itself to, for single events.

use crate::events::Timing;
use crate::state::State::{self, *};

#[derive(Clone, Copy)]
pub enum Target {
    /// The peer's time over ours is at least this.
    Faster(f64),
    /// Our time over the peer's is under this.
    Within(f64),
}

impl Target {
    pub fn of(Timing { state, event, who, .. }: &Timing) -> Option<Self> {
        let event = event.trim_end_matches(", 2 threads");
        Some(Self::Faster(match (state, event, who.as_str()) {
            (TracyIdle, "zone", _) => 8.0,
            (TracyIdle, "formatted log", _) => 30.0,
            (NvtxIdle, "zone", _) => 20.0,
            (Tracy, "zone" | "plot", _) => 0.85,
            (Tracy, "formatted log" | "zone with a formatted name", _) => 1.3,
            (Tracy, "ufmt log", _) => 1.7,
            (Nsys, "zone", _) => 10.0,
            (Nsys, "outermost zone", _) => 0.95,
            (Tracy | Nsys, "span, install()", _) => 4.0,
            (Report, "zone", "two clock reads") => return Some(Self::Within(1.5)),
            (Report | Trace, "zone", who) => return Some(Self::against_recorder(who)),
            _ => return None,
        }))
    }

    pub fn against_recorder(who: &str) -> Self {
        Self::Faster(if who == "fastrace" { 1.5 } else { 2.0 })
    }

    pub fn judge(self, ours: f64, theirs: f64) -> String {
        match self {
            Self::Faster(ratio) => verdict(&format!("≥ {ratio}x"), theirs / ours >= ratio),
            Self::Within(ratio) => verdict(&format!("ours < {ratio}x"), ours / theirs < ratio),
        }
    }
}

/// The most nanoseconds that an event may take, whatever the peers do.
pub fn ceiling(state: State, event: &str) -> Option<f64> {
    match (state, event) {
        (TracyIdle | NvtxIdle, "span, install()") => Some(3.0),
        (Tracy | Nsys | Report, "muted zone") => Some(2.0),
        _ => None,
    }
}

pub fn verdict(target: &str, is_met: bool) -> String {
    format!("{target}: {}", if is_met { "met" } else { "**missed**" })
}
