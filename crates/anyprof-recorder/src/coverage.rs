//! When a row's calls were under way, in bounded memory. Its wall time comes from this.
//!
//! A coverage is a list of steps, each of which says that at some moment more or fewer calls were
//! open. The moments are rounded down to a grid, and calls that span no point of it drop out. The
//! grid is finer than a microsecond at first, and becomes twice as coarse whenever the list is full.
//! What remains is a fair sample of moments. All threads use the same grids, so their lists can be
//! laid over each other to see how many were in the row at once, though they share nothing as they run.

use anyprof_host::as_internal;

use crate::clocks::COSTS;
use crate::storage::{Merge, push};

/// The most steps that a thread keeps for one row. Merged lists have room for four times as many.
const MOST_STEPS: usize = 1024;

#[derive(Clone, Copy)]
struct Step {
    at: u64,
    change: i64,
}

#[derive(Clone)]
pub(crate) struct Coverage {
    /// The low bits of a reading, which the grid drops.
    dropped_bits: u64,
    steps: Vec<Step>,
}

impl Default for Coverage {
    fn default() -> Self {
        Self { dropped_bits: finest_grid(), steps: Vec::new() }
    }
}

/// Below this, noting a call would cost a good part of its length.
fn finest_grid() -> u64 {
    COSTS.clock_reads(32).next_power_of_two() - 1
}

impl Coverage {
    /// Whether a zone spans a point of the grid.
    #[inline(always)]
    pub fn samples(&self, begin: u64, end: u64) -> bool {
        begin ^ end > self.dropped_bits
    }

    /// Adds a zone of this thread. It absorbs those that it encloses, so a thread counts once.
    #[inline(always)]
    pub fn add_zone(&mut self, begin: u64, end: u64) {
        if self.samples(begin, end) {
            self.add_sampled_zone(begin & !self.dropped_bits, end & !self.dropped_bits);
        }
    }

    #[inline(never)]
    fn add_sampled_zone(&mut self, begin: u64, end: u64) {
        let mut absorbed = 0;
        while let Some(step) = self.steps.pop_if(|step| step.at >= begin) {
            absorbed += step.change;
        }
        // Otherwise an earlier zone reached as far as `begin`, and this one carries it on.
        if absorbed == 0 {
            push(&mut self.steps, Step { at: begin, change: 1 });
        }
        self.add_step(end.max(begin), -1);
    }

    /// Notes that `change` more calls are open from `at` on. Steps may come in any order.
    #[inline]
    pub fn add_step(&mut self, at: u64, change: i64) {
        let at = at & !self.dropped_bits;
        match self.steps.last_mut() {
            Some(last) if last.at == at => last.change += change,
            _ => _ = push(&mut self.steps, Step { at, change }),
        }
        self.steps.pop_if(|last| last.change == 0);
        if self.steps.len() >= MOST_STEPS - 1 {
            self.thin_to(MOST_STEPS * 3 / 4);
        }
    }

    #[cold]
    fn thin_to(&mut self, most: usize) {
        as_internal(|| self.tidy());
        while self.steps.len() > most {
            self.dropped_bits = self.dropped_bits << 1 | 1;
            self.round();
        }
    }

    fn tidy(&mut self) {
        self.steps.sort_unstable_by_key(|step| step.at);
        self.round();
    }

    /// Moves sorted steps onto the grid, and joins those that meet there.
    fn round(&mut self) {
        self.steps.iter_mut().for_each(|step| step.at &= !self.dropped_bits);
        self.steps.dedup_by(|later, earlier| {
            let is_same = later.at == earlier.at;
            earlier.change += if is_same { later.change } else { 0 };
            is_same
        });
        self.steps.retain(|step| step.change != 0);
    }
}

impl Merge for Coverage {
    fn merge(&mut self, other: Self) {
        self.dropped_bits |= other.dropped_bits;
        self.steps.extend(other.steps);
        if self.steps.len() > 4 * MOST_STEPS {
            self.thin_to(3 * MOST_STEPS);
        }
    }
}

/// A way to measure several coverages alike: on the coarsest of their grids, from one moment on.
#[derive(Clone, Copy)]
pub(crate) struct Ruler {
    dropped_bits: u64,
    since: u64,
}

/// What some coverages amount to when they are laid over each other, in ticks.
#[derive(Default)]
pub(crate) struct Extent {
    /// The time in which any call was open.
    pub union: f64,
    /// The same, with each moment counted once for each open call.
    pub sum: f64,
    /// The relative standard error of `union / sum`.
    pub error: f64,
}

impl Extent {
    /// The wall time for each tick of busy time, unless the sample is empty.
    pub fn wall_per_busy(&self) -> Option<f64> {
        (self.sum > 0.0).then(|| self.union / self.sum)
    }
}

impl Ruler {
    pub fn new<'a>(coverages: impl IntoIterator<Item = &'a Coverage>, since: u64) -> Self {
        let grids = coverages.into_iter().map(|coverage| coverage.dropped_bits);
        Self { dropped_bits: grids.max().unwrap_or(0), since }
    }

    pub fn measure<'a>(self, coverages: impl IntoIterator<Item = &'a Coverage>) -> Extent {
        let steps = coverages.into_iter().flat_map(|coverage| &coverage.steps);
        let steps = steps.map(|&step| Step { at: step.at.max(self.since), ..step }).collect();
        let mut all = Coverage { dropped_bits: self.dropped_bits, steps };
        all.tidy();

        let (mut extent, mut open, mut squares, mut stretches) = (Extent::default(), 0, 0.0, 0.0);
        for [step, next] in all.steps.array_windows() {
            open += step.change;
            if open > 0 {
                let (length, open) = ((next.at - step.at) as f64, open as f64);
                extent.union += length;
                extent.sum += length * open;
                squares += length * open * open;
                stretches += 1.0;
            }
        }
        if self.dropped_bits > finest_grid() && extent.sum > 0.0 {
            let relative_variance = squares * extent.union / extent.sum.powi(2) - 1.0;
            extent.error = (relative_variance.max(0.0) / stretches).sqrt();
        }
        extent
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn extent(threads: impl IntoIterator<Item = Coverage>) -> Extent {
        let mut merged = Coverage::default();
        threads.into_iter().for_each(|thread| merged.merge(thread));
        assert!(merged.steps.len() <= 4 * MOST_STEPS);
        Ruler::new([&merged], 0).measure([&merged])
    }

    #[test]
    fn a_few_calls_are_exact_and_nested_ones_count_once() {
        let thread = |zones: &[(u64, u64)]| {
            let mut coverage = Coverage::default();
            zones.iter().for_each(|&(begin, end)| coverage.add_zone(begin << 20, end << 20));
            coverage
        };
        let extent = extent([thread(&[(12, 15), (10, 20), (20, 30)]), thread(&[(25, 50)])]);
        assert_eq!(
            [extent.union, extent.sum, extent.error],
            [40 << 20, 45 << 20, 0].map(f64::from)
        );
    }

    /// No thread is busier than another, so their totals alone would give a third of the truth.
    #[test]
    fn many_rounds_in_which_the_straggler_changes_are_estimated_within_the_error() {
        let thread = |thread: u64| {
            let mut coverage = Coverage::default();
            for round in 0..200_000 {
                let begin = round * 9973;
                coverage.add_zone(begin, begin + if round % 4 == thread { 900 } else { 100 });
            }
            coverage
        };
        let extent = extent((0..4).map(thread));
        let miss = extent.wall_per_busy().unwrap() / (900.0 / 1200.0) - 1.0;
        assert!(miss.abs() <= 3.0 * extent.error && extent.error < 0.04, "{miss} {}", extent.error);
    }
}
