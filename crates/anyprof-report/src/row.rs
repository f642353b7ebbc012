//! One line of a report: a site at one place in the call tree, or a range, a future or a series.
//!
//! A row has two kinds of time. *Busy* time ([`Row::total_ns`], [`Row::self_ns`]) is summed over
//! threads. *Wall* time ([`Row::wall_ns`], [`Row::self_wall_ns`]) counts each moment once, however
//! many threads were in the row. In a serial program the two are the same.

use serde::{Deserialize, Serialize};

/// One site at one place in the call tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The name, or its template.
    pub name: String,
    /// 0 for a root. The parent is the nearest earlier row that is one less deep.
    pub depth: u32,
    /// What it measures.
    #[serde(default)]
    pub kind: RowKind,
    /// The site's module.
    pub module: String,
    /// The site's source file.
    pub file: String,
    /// The line in it.
    pub line: u32,
    /// The site's NVTX domain.
    pub domain: Option<String>,
    /// The site's category.
    pub category: Option<String>,
    /// All calls: recursive, unfinished and cancelled ones included. A future is one call.
    pub calls: u64,
    /// Calls that were still open, and count their time so far.
    pub unfinished: u64,
    /// Futures and ranges that were dropped before they were ready. The percentiles leave them out.
    #[serde(default)]
    pub cancelled: u64,
    /// How many threads made these calls.
    pub threads: u64,
    /// Whether calls from inside itself are folded into this row.
    pub recursive: bool,
    /// The busy time, summed over threads. Time in a recursive call, or in a task that was stolen
    /// meanwhile, counts in the row of that call alone.
    pub total_ns: u64,
    /// The part of the busy time that no other zone on the same thread covers, less `paused_ns`.
    pub self_ns: u64,
    /// The time in which at least one call was under way.
    #[serde(default)]
    pub wall_ns: u64,
    /// The part of the wall time that no child covers, on any thread, less the pauses.
    #[serde(default)]
    pub self_wall_ns: u64,
    /// The part of the busy time, outside any child, in which recording was paused.
    #[serde(default)]
    pub paused_ns: u64,
    /// The median call.
    pub p50_ns: u64,
    /// The 95th percentile.
    pub p95_ns: u64,
    /// The 99th percentile.
    pub p99_ns: u64,
    /// The longest call.
    pub max_ns: u64,
    /// Allocations made while this was the innermost zone.
    pub allocations: u64,
    /// Their total size.
    pub allocated_bytes: u64,
    /// Present if the times are estimates.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
    /// Which call was the longest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slowest: Option<SlowestCall>,
    /// Present if the calls were long enough to ask the system for their time on the CPU.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu: Option<CpuTime>,
    /// Present for a future.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub polls: Option<Polls>,
    /// The named values, such as `flop`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub amounts: Vec<Amount>,
    /// The threads of a row in [`Report::zones`](crate::Report::zones), busiest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub by_thread: Vec<ThreadShare>,
}

impl Row {
    /// How far the times may be from the truth: 0, unless they are estimates.
    pub fn error_ns(&self) -> u64 {
        self.estimate.as_ref().map_or(0, |estimate| estimate.error_ns)
    }

    /// The busiest thread, and its busy time over the mean of the row's threads. One thread has no
    /// imbalance.
    pub fn imbalance(&self) -> Option<(&ThreadShare, f64)> {
        let busiest = self.by_thread.iter().filter(|share| !share.is_rest);
        let busiest = busiest.max_by_key(|share| share.busy_ns)?;
        let count = |share: &ThreadShare| if share.is_rest { share.threads as f64 } else { 1.0 };
        let threads: f64 = self.by_thread.iter().map(count).sum();
        let ratio = busiest.busy_ns as f64 * threads / self.total_ns as f64;
        (threads > 1.0 && self.total_ns > 0).then_some((busiest, ratio))
    }
}

/// What a [`Row`] measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RowKind {
    /// A zone.
    #[default]
    Zone,
    /// A future. In the call tree its busy and wall times are those of its polls, and everywhere
    /// its percentiles are of whole lives. Among the ranges, it is the one from `range: true`.
    Future,
    /// A wait for a profiled lock.
    LockWait,
    /// A range. It is in the call tree too if it was given a `parent:`.
    Range,
    /// A zone that was still open when the zone around it ended, so that it has no place in the tree.
    Outlived,
    /// A series of frames.
    Frame,
}

/// How far a row's times can be trusted.
///
/// Most calls of a hot, tiny zone are counted but not timed. The wall time of a row with many
/// overlapping calls comes from a sample of moments.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// The calls that were not timed. With none, only the wall time is an estimate.
    pub untimed_calls: u64,
    /// Those of them that were counted in the cheapest way, as the calls of a long loop are.
    #[serde(default)]
    pub cheap_calls: u64,
    /// The true time is within this much of the row's: three standard errors.
    pub error_ns: u64,
}

/// The longest call of a row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SlowestCall {
    /// Its number among the row's calls, from 1. With several threads, among those of its own.
    pub number: u64,
    /// When it began, counted from the first event.
    pub at_ns: u64,
    /// The start of its formatted name, or else of its first text.
    pub text: Option<String>,
}

/// How much of some calls their threads spent on the CPU.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CpuTime {
    /// The length of the calls that were measured.
    pub measured_ns: u64,
    /// Their time on the CPU.
    pub on_cpu_ns: u64,
}

/// The polls of a future.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Polls {
    /// How many.
    pub count: u64,
    /// Their time, summed over threads.
    pub busy_ns: u64,
    /// The longest, for which the executor's thread could do nothing else.
    pub longest_ns: u64,
}

/// The sum of one named value over a row's calls. Its rate is that over [`Row::wall_ns`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Amount {
    /// Its name.
    pub name: String,
    /// `bytes`, `%`, `W` or `s`.
    pub unit: Option<String>,
    /// The sum of its finite values.
    pub sum: f64,
}

/// One thread's part of a row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ThreadShare {
    /// The thread's name, or `thread 7` for one that has none.
    pub name: String,
    /// More than 1 where threads of one name ran one after another, and for the rest.
    pub threads: u64,
    /// Whether this sums up the least busy of many threads that have ended.
    pub is_rest: bool,
    /// Its calls. For a future, its polls.
    pub calls: u64,
    /// Its part of [`Row::total_ns`].
    pub busy_ns: u64,
}
