//! What the project holds itself to, for single events.
//!
//! A target for 12 threads is judged only in a run on 12. Flatness is judged on the most threads
//! that were timed.

use protocol::State::{self, *};
use protocol::{OURS, PLAIN_WRITE};

use crate::results::{Results, Verdict};
use crate::tables::number;

use self::Bound::*;

pub const MANY: usize = 12;
/// How much more an event may cost on many threads than on one.
const FLAT: f64 = 1.3;
/// A traced zone on 12 threads of a virtual Xeon, when one thread encoded for all.
const SINGLE_ENCODER_NS: f64 = 1444.0;
/// A ratio changes by this much between runs, so an earlier one counts as kept down to here.
const KEPT: f64 = 0.9;
const LOCKS: [&str; 3] = ["Mutex", "RwLock read", "RwLock write"];

#[derive(Clone, Copy)]
enum Bound {
    /// At least this many times as fast as the peer.
    Faster(&'static str, f64),
    /// Still about this many times as fast as the peer, as in the first release.
    StillFaster(&'static str, f64),
    /// At most this many nanoseconds.
    Costs(f64),
    /// At most this many nanoseconds more than the baseline.
    Adds(&'static str, f64),
    /// At most this many times the baseline.
    Times(&'static str, f64),
    /// At most this many times what our zone costs in that state.
    TimesZone(State, f64),
}

fn targets<'a>(state: State) -> Vec<(&'a str, usize, Bound)> {
    let tracy = |event, ratio| (event, 1, Faster("tracy-client", ratio));
    let idle_layer = ("span via layer()", 1, Costs(5.0));
    match state {
        Off => Vec::new(),
        TracyIdle => vec![
            idle_layer,
            ("zone", 1, StillFaster("tracy-client", 21.9)),
            ("formatted log", 1, StillFaster("tracy-client", 262.0)),
        ],
        NvtxIdle => vec![idle_layer, ("zone", 1, StillFaster("nvtx", 76.7))],
        Outside => vec![("zone", 1, Costs(8.0))],
        Report => [("zone", 1, Adds("empty loop", 5.0)), ("zone", 1, Faster("fastrace", 4.0))]
            .into_iter()
            .chain(LOCKS.map(|lock| (lock, 1, Adds("std", 10.0))))
            .chain(LOCKS.map(|lock| (lock, 1, Faster("hotpath", 1.0))))
            .collect(),
        Exact => vec![
            ("zone", 1, StillFaster("two clock reads", 0.77)),
            ("zone", 1, StillFaster("puffin", 2.61)),
        ],
        Trace => vec![
            ("zone", 1, Times("two clock reads", 2.0)),
            ("zone", 1, StillFaster("perfetto-recorder", 4.2)),
            ("range", 1, TimesZone(Trace, 2.5)),
        ],
        Flight => vec![("zone", 1, TimesZone(Trace, 1.0)), ("zone", MANY, TimesZone(Trace, 1.0))],
        Tracy => vec![
            tracy("zone", 1.05),
            ("zone", MANY, Faster("tracy-client", 8.0)),
            tracy("formatted log", 1.3),
            ("span via install()", 1, Faster("tracing-tracy", 5.0)),
            ("ufmt log", 1, StillFaster("tracy-client", 1.95)),
        ],
        Nsys => vec![
            ("zone", 1, Faster("nvtx", 10.0)),
            ("zone", MANY, Faster("nvtx", 30.0)),
            ("log", 1, Faster("nvtx", 4.0)),
            ("span via install()", 1, StillFaster("NvtxLayer", 15.4)),
            ("outermost zone", 1, StillFaster("nvtx-sys, ASCII", 1.0)),
        ],
    }
}

/// Whether the event goes through a lock of the tool's own, which sets its pace on many threads.
fn takes_the_tools_lock(state: State, event: &str) -> bool {
    let has_any = |words: &[&str]| words.iter().any(|word| event.contains(word));
    match state {
        // These go to Tracy's one serial queue, or to its list of threads.
        Tracy => has_any(&["frame", "allocation", "Mutex", "RwLock", "thread name"]),
        // These cannot be batched, so each is a live call.
        Nsys => has_any(&[
            "outermost",
            "formatted",
            "ufmt",
            "4 KB",
            "text",
            "value",
            "field",
            "range",
            "tracing event",
            "thread name",
        ]),
        _ => false,
    }
}

/// The verdicts on all targets of the state whose figures were measured.
pub fn judge(results: &Results, state: State) -> Vec<Verdict> {
    let mut targets = targets(state);
    if state == Tracy {
        // Every other row with a peer must at least match it.
        for who in ["tracy-client", "tracing-tracy"] {
            for event in results.events(state) {
                if !targets.iter().any(|target| target.0 == event) {
                    targets.push((event, 1, Faster(who, 1.0)));
                }
            }
        }
    }
    let judge_one = |(event, threads, bound)| judge_bound(results, state, event, threads, bound);
    let verdicts = targets.into_iter().filter_map(judge_one);
    verdicts
        .chain(judge_crowded_trace(results, state))
        .chain(judge_flatness(results, state))
        .collect()
}

fn subject(state: State, event: &str, threads: usize) -> String {
    let crowd = if threads > 1 { format!(" on {threads} threads") } else { String::new() };
    format!("{}: {event}{crowd}", state.title())
}

fn judge_bound(
    results: &Results,
    state: State,
    event: &str,
    threads: usize,
    bound: Bound,
) -> Option<Verdict> {
    let ns = |who| results.ns(state, event, who, threads);
    let ours = ns(OURS)?;
    let ratio =
        |ratio, other| format!("{}x ({} vs {} ns)", number(ratio), number(ours), number(other));
    let (target, measured, is_met) = match bound {
        Faster(who, least) => {
            let theirs = ns(who)?;
            (format!("≥ {least}x {who}"), ratio(theirs / ours, theirs), theirs / ours >= least)
        }
        StillFaster(who, earlier) => {
            let theirs = ns(who)?;
            let is_kept = theirs / ours >= KEPT * earlier;
            (format!("still {earlier}x {who}"), ratio(theirs / ours, theirs), is_kept)
        }
        Costs(most) => (format!("≤ {most} ns"), format!("{} ns", number(ours)), ours <= most),
        Adds(who, most) => {
            let added = ours - ns(who)?;
            (format!("≤ {most} ns over {who}"), format!("{} ns", number(added)), added <= most)
        }
        Times(who, most) => {
            let base = ns(who)?;
            (format!("≤ {most}x {who}"), ratio(ours / base, base), ours / base <= most)
        }
        TimesZone(other, most) => {
            let base = results.ns(other, "zone", OURS, threads)?;
            let target = format!("≤ {most}x a {} zone", other.title());
            (target, ratio(ours / base, base), ours / base <= most)
        }
    };
    Some(Verdict { subject: subject(state, event, threads), target, measured, is_met })
}

/// Whether the event takes little longer than merely writing its bytes.
fn is_at_the_disks_limit(results: &Results, state: State, event: &str, threads: usize) -> bool {
    let [ours, write] = [OURS, PLAIN_WRITE].map(|who| results.ns(state, event, who, threads));
    ours.zip(write).is_some_and(|(ours, write)| ours <= FLAT * write)
}

fn judge_crowded_trace(results: &Results, state: State) -> Option<Verdict> {
    let ours = results.ns(state, "zone", OURS, MANY)?;
    let write = results.ns(state, "zone", PLAIN_WRITE, MANY)?;
    let speed_up = SINGLE_ENCODER_NS / ours;
    Some(Verdict {
        subject: subject(state, "zone", MANY),
        target: format!("≥ 4x {SINGLE_ENCODER_NS} ns, or at the disk's limit"),
        measured: format!("{}x ({} ns; disk {})", number(speed_up), number(ours), number(write)),
        is_met: speed_up >= 4.0 || is_at_the_disks_limit(results, state, "zone", MANY),
    })
}

/// One verdict on all events, which names the steepest of those that miss.
fn judge_flatness(results: &Results, state: State) -> Option<Verdict> {
    const NAMED: usize = 6;
    // With no backend there is no code of ours to judge.
    let many = results.thread_counts(state).pop().filter(|&threads| threads > 1 && state != Off)?;
    let growth =
        |event, who| Some(results.ns(state, event, who, many)? / results.ns(state, event, who, 1)?);
    let is_judged = |event: &&str| {
        !["no event", "take_report", "save_trace"].contains(event)
            && !takes_the_tools_lock(state, event)
            && !is_at_the_disks_limit(results, state, event, many)
    };
    let events = results.events(state).into_iter().filter(is_judged);
    let all: Vec<_> = events.filter_map(|event| Some((growth(event, OURS)?, event))).collect();
    let mut steep: Vec<_> = all.iter().filter(|(growth, _)| *growth > FLAT).collect();
    steep.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut measured = format!("{} of {} over", steep.len(), all.len());
    for (growth, event) in steep.iter().take(NAMED) {
        measured += &format!(", {event} {growth:.1}x");
    }
    if let Some(growth) = growth("zone", "empty loop") {
        measured += &format!(" (an empty loop: {growth:.1}x)");
    }
    (!all.is_empty()).then(|| Verdict {
        subject: subject(state, "every event", many),
        target: format!("≤ {FLAT}x its cost on 1"),
        measured,
        is_met: steep.is_empty(),
    })
}
