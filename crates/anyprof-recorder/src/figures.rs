//! Everything that is recorded, for one thread or summed over many.

use crate::frames::Frames;
use crate::lifetimes::Lifetimes;
use crate::locks::LockUse;
use crate::logs::Messages;
use crate::plots::Samples;
use crate::storage::{Merge, Sparse};
use crate::zones::Zones;

/// What a thread has recorded since it was last collected.
#[derive(Default)]
pub struct Buffer {
    pub(crate) zones: Zones,
    pub(crate) events: Events,
    /// When the thread began, in its first buffer only.
    pub(crate) began: Option<u64>,
    pub(crate) new_name: Option<String>,
}

/// The figures of everything but zones.
#[derive(Clone, Default)]
pub(crate) struct Events {
    /// By place: futures, and ranges that were given a parent.
    pub in_tree: Sparse<Lifetimes>,
    /// By site: all ranges, and zones that outlived the one around them.
    pub ranges: Sparse<Lifetimes>,
    /// By site.
    pub logs: Sparse<Messages>,
    /// By name, as are the rest.
    pub frames: Sparse<Frames>,
    pub locks: Sparse<LockUse>,
    pub plots: Sparse<Samples>,
}

impl Events {
    pub fn is_empty(&self) -> bool {
        let has_lifetimes = !self.in_tree.is_empty() || !self.ranges.is_empty();
        let has_named = !self.frames.is_empty() || !self.locks.is_empty() || !self.plots.is_empty();
        !has_lifetimes && !has_named && self.logs.is_empty()
    }

    /// What the next report starts with, if this one is taken at `now`.
    pub fn carried_over(&self, now: u64) -> Self {
        let carry = |from: &Sparse<Lifetimes>| {
            let mut carried = Sparse::default();
            for (index, lifetimes) in from.iter() {
                if let Some(open) = lifetimes.carried_over(now) {
                    carried.get_or_insert_with(index, || open);
                }
            }
            carried
        };
        Self { in_tree: carry(&self.in_tree), ranges: carry(&self.ranges), ..Self::default() }
    }
}

impl Merge for Events {
    fn merge(&mut self, mut other: Self) {
        other.plots.iter_mut().for_each(|(_, samples)| samples.sum_up());
        self.in_tree.merge(other.in_tree);
        self.ranges.merge(other.ranges);
        self.logs.merge(other.logs);
        self.frames.merge(other.frames);
        self.locks.merge(other.locks);
        self.plots.merge(other.plots);
    }
}
