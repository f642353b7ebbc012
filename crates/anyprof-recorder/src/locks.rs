//! Profiled locks: how often they are taken, how long threads wait, and who makes them wait.
//!
//! A lock that nobody waits for reads no clock. A waiter leaves the time in the recorder's word in
//! the lock. A holder that finds it there as it lets go takes the blame for the time since then.

use std::cmp::Reverse;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::Site;
use anyprof_report::{Holder, Lock};

use crate::clocks::Window;
use crate::places::PlaceId;
use crate::storage::{Merge, find_or_push};

/// The word's low bits count the waiters. The rest has the low bits of the time.
const WAITER_BITS: u32 = usize::BITS / 4 + 2;
const WAITERS: usize = (1 << WAITER_BITS) - 1;
/// A narrow word gives up precision to reach beyond a second.
const TIME_SHIFT: u32 = if usize::BITS < 64 { 14 } else { 0 };
const MOST_HOLDERS: usize = 8;

fn stamp(now: u64) -> usize {
    ((now >> TIME_SHIFT) as usize) << WAITER_BITS
}

#[derive(Clone, Copy, Default)]
struct Spells {
    sum: i128,
    longest: u64,
}

impl Spells {
    fn one(ticks: u64) -> Self {
        Self { sum: ticks.into(), longest: ticks }
    }
}

impl Merge for Spells {
    fn merge(&mut self, other: Self) {
        self.sum += other.sum;
        self.longest = self.longest.max(other.longest);
    }
}

#[derive(Clone)]
pub(crate) struct LockUse {
    site: &'static Site,
    pub taken: u64,
    contended: u64,
    waits: Spells,
    holders: Vec<(PlaceId, Spells)>,
}

impl LockUse {
    pub fn new(site: &'static Site) -> Self {
        Self { site, taken: 0, contended: 0, waits: Spells::default(), holders: Vec::new() }
    }

    #[cold]
    pub fn start_waiting(&mut self, word: &AtomicUsize, now: u64) {
        self.contended += 1;
        word.update(Relaxed, Relaxed, |word| match word {
            0 => stamp(now) + 1,
            _ => word.wrapping_add(1),
        });
    }

    #[cold]
    pub fn stop_waiting(&mut self, word: &AtomicUsize, since: u64, now: u64) {
        self.taken += 1;
        self.waits.merge(Spells::one(now.saturating_sub(since)));
        word.update(Relaxed, Relaxed, |word| match word & WAITERS {
            0 | 1 => 0,
            waiters => stamp(now) + waiters - 1,
        });
    }

    /// The zone at `holder` lets go while others wait.
    #[cold]
    pub fn release(&mut self, word: &AtomicUsize, holder: PlaceId, is_shared: bool, now: u64) {
        // Other readers may go on holding it, and are to blame for this same time too.
        let restart = |word| (word != 0 && !is_shared).then(|| stamp(now) + (word & WAITERS));
        let (Ok(before) | Err(before)) = word.try_update(Relaxed, Relaxed, restart);
        // A waiter may have read the clock just after this thread did.
        let held = stamp(now).wrapping_sub(before & !WAITERS).cast_signed() >> WAITER_BITS;
        if before != 0 && held > 0 {
            self.blame(holder, Spells::one((held as u64) << TIME_SHIFT));
        }
    }

    fn blame(&mut self, holder: PlaceId, spells: Spells) {
        let new = || (holder, Spells::default());
        find_or_push(&mut self.holders, |known| known.0 == holder, new).1.merge(spells);
    }

    pub fn describe(&self, window: Window, zone_of: impl Fn(PlaceId) -> Option<usize>) -> Lock {
        let holder = |&(place, spells): &(PlaceId, Spells)| Holder {
            zone: zone_of(place),
            held_ns: window.ns(spells.sum),
            longest_ns: window.ns(spells.longest),
        };
        let mut holders: Vec<_> = self.holders.iter().map(holder).collect();
        holders.sort_by_key(|holder| Reverse(holder.held_ns));
        holders.truncate(MOST_HOLDERS);
        Lock {
            name: self.site.name.to_owned(),
            taken: self.taken,
            contended: self.contended,
            waited_ns: window.ns(self.waits.sum),
            longest_wait_ns: window.ns(self.waits.longest),
            holders,
        }
    }
}

impl Merge for LockUse {
    fn merge(&mut self, other: Self) {
        self.taken += other.taken;
        self.contended += other.contended;
        self.waits.merge(other.waits);
        other.holders.into_iter().for_each(|(holder, spells)| self.blame(holder, spells));
    }
}
