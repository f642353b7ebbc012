//! When the program had paused recording. Nothing is known of that time, so it is set apart.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_host::{PATIENCE, as_internal, clock, lock_within};

/// Past this many starts and ends of pauses, the older ones are kept less exactly.
const MOST_EDGES: usize = 4096;
const STILL_PAUSED: u64 = u64::MAX;

/// When the latest pause ended.
static LATEST_END: AtomicU64 = AtomicU64::new(0);
/// The moments at which pauses began and ended, each with all the paused ticks before it.
static EDGES: Mutex<Vec<(u64, u64)>> = Mutex::new(Vec::new());

pub(crate) fn set_paused(is_paused: bool) {
    let Some(mut edges) = lock_within(&EDGES, PATIENCE) else { return };
    if is_paused == (LATEST_END.load(Relaxed) == STILL_PAUSED) {
        return;
    }
    let now = clock::ticks();
    let paused = paused_before(&edges, now);
    if edges.len() == MOST_EDGES {
        let mut index = 0;
        edges.retain(|_| {
            index += 1;
            index % 2 == 1 || index > MOST_EDGES / 2
        });
    }
    edges.push((now, paused));
    LATEST_END.store(if is_paused { STILL_PAUSED } else { now }, Relaxed);
}

/// Whether recording has been paused at any time since `begin`.
#[inline(always)]
pub(crate) fn any_since(begin: u64) -> bool {
    begin < LATEST_END.load(Relaxed)
}

/// The paused ticks between two moments.
#[cold]
pub(crate) fn between(begin: u64, end: u64) -> u64 {
    let Some(edges) = as_internal(|| lock_within(&EDGES, PATIENCE / 100)) else { return 0 };
    paused_before(&edges, end).saturating_sub(paused_before(&edges, begin))
}

fn paused_before(edges: &[(u64, u64)], moment: u64) -> u64 {
    let (earlier, later) = edges.split_at(edges.partition_point(|&(at, _)| at <= moment));
    let Some(&(at, paused)) = earlier.last() else { return 0 };
    paused
        + match later.first() {
            Some(&(next_at, next_paused)) => {
                anyprof_report::units::portion(next_paused - paused, moment - at, next_at - at)
            }
            None if LATEST_END.load(Relaxed) == STILL_PAUSED => moment - at,
            None => 0,
        }
}
