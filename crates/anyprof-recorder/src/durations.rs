//! The lengths of one row's calls, for its percentiles.

use anyprof_host::as_internal;
use anyprof_report::Row;

use crate::clocks::Window;
use crate::storage::Merge;

/// A histogram takes kilobytes, so rows with this few calls keep them as they are.
const FEW: usize = 64;
/// With 64 buckets to each power of two, a bucket's middle is within 0.8% of all that is in it.
const BITS: u32 = 6;

/// The position of the top bit, and then the bits after it. Every timed zone pays for this, and it
/// takes far fewer instructions than an HDR histogram.
#[inline(always)]
fn bucket(ticks: u64) -> usize {
    let dropped = (ticks | 1 << BITS).ilog2() - BITS;
    ((dropped as usize) << BITS) + (ticks >> dropped) as usize
}

fn middle(bucket: usize) -> u64 {
    let dropped = (bucket >> BITS).saturating_sub(1);
    let start = ((bucket - (dropped << BITS)) as u64) << dropped;
    start + (1 << dropped >> 1)
}

#[derive(Clone, Default)]
pub(crate) struct Durations {
    /// The count of each bucket, from `lowest` on. Empty while the calls are few.
    histogram: Vec<u64>,
    lowest: usize,
    /// The bucket of the latest call, which the next one counts. A store whose address depends on
    /// the clock stalls some processors for about as long as a clock read takes.
    uncounted: Option<usize>,
    few: Vec<u64>,
}

impl Durations {
    #[inline(always)]
    pub fn add(&mut self, ticks: u64) {
        if !self.try_add(ticks) {
            self.add_slowly(ticks);
        }
    }

    /// Adds a length if nothing has to grow for that, and tells whether it did.
    #[inline(always)]
    pub fn try_add(&mut self, ticks: u64) -> bool {
        let Some(latest) = &mut self.uncounted else { return false };
        let Some(count) = self.histogram.get_mut(latest.wrapping_sub(self.lowest)) else {
            return false;
        };
        *count += 1;
        *latest = bucket(ticks);
        true
    }

    #[cold]
    #[inline(never)]
    fn add_slowly(&mut self, ticks: u64) {
        if self.histogram.is_empty() && self.few.len() < FEW {
            crate::storage::push(&mut self.few, ticks);
        } else if let Some(earlier) = self.uncounted.replace(bucket(ticks)) {
            self.count(earlier, 1);
        }
    }

    /// Adds a length that stands for this many calls.
    pub fn add_many(&mut self, ticks: u64, calls: u64) {
        self.count(bucket(ticks), calls);
    }

    fn count(&mut self, bucket: usize, calls: u64) {
        if !(self.lowest..self.lowest + self.histogram.len()).contains(&bucket) {
            as_internal(|| self.reach(bucket));
        }
        self.histogram[bucket - self.lowest] += calls;
    }

    /// Grows the histogram by whole powers of two, so that it seldom has to.
    fn reach(&mut self, bucket: usize) {
        let start = bucket >> BITS << BITS;
        if self.histogram.is_empty() {
            self.lowest = start;
        }
        let below = self.lowest.saturating_sub(start);
        self.lowest -= below;
        let length = (self.histogram.len() + below).max(start + (1 << BITS) - self.lowest);
        self.histogram.reserve_exact(length - self.histogram.len());
        self.histogram.resize(length, 0);
        self.histogram.rotate_right(below);
    }

    /// Each length with its number of calls, in no order.
    fn counts(&self) -> impl Iterator<Item = (u64, u64)> {
        let buckets = (self.lowest..).zip(self.histogram.iter().copied());
        let buckets = buckets.chain(self.uncounted.map(|latest| (latest, 1)));
        let buckets = buckets.filter(|&(_, calls)| calls > 0);
        let exact = self.few.iter().map(|&ticks| (ticks, 1));
        buckets.map(|(bucket, calls)| (middle(bucket), calls)).chain(exact)
    }

    /// For each percentage, the shortest length that so many of the calls stay within.
    pub fn percentiles<const N: usize>(&self, percentages: [u64; N]) -> [u64; N] {
        let mut counts: Vec<_> = self.counts().collect();
        counts.sort_unstable();
        let all: u128 = counts.iter().map(|&(_, calls)| u128::from(calls)).sum();
        percentages.map(|percentage| {
            let mut so_far = 0;
            let reached = counts.iter().find(|&&(_, calls)| {
                so_far += u128::from(calls);
                so_far * 100 >= all * u128::from(percentage)
            });
            reached.map_or(0, |&(ticks, _)| ticks)
        })
    }

    /// Sets the percentiles of `row`, and its maximum to `longest`.
    pub fn describe(&self, row: &mut Row, longest: u64, window: Window) {
        [row.p50_ns, row.p95_ns, row.p99_ns] =
            self.percentiles([50, 95, 99]).map(|ticks| window.ns(ticks.min(longest)));
        row.max_ns = window.ns(longest);
    }
}

impl Merge for Durations {
    fn merge(&mut self, mut other: Self) {
        std::mem::take(&mut other.few).into_iter().for_each(|ticks| self.add(ticks));
        other.counts().for_each(|(ticks, calls)| self.add_many(ticks, calls));
    }
}

#[test]
fn every_length_is_within_one_percent_of_its_bucket() {
    let powers = (8..63).flat_map(|bits| [(1 << bits) - 1, 1 << bits, 3 << (bits - 1)]);
    for ticks in (0..5000).chain(powers).chain([u64::MAX]) {
        assert!(middle(bucket(ticks)).abs_diff(ticks) <= ticks / 100, "{ticks}");
        assert_eq!(bucket(middle(bucket(ticks))), bucket(ticks));
    }
}

#[test]
fn percentiles_are_within_one_percent_of_the_exact_ones_however_they_are_merged() {
    for count in [1, 10, FEW, FEW + 1, 3 * FEW, 100_000] {
        let mut exact: Vec<u64> =
            (1..=count as u64).map(|i| 40 + (i * 7919 % 10_007).pow(3)).collect();
        let mut merged = Durations::default();
        for thread in exact.chunks(count.div_ceil(3)) {
            let mut durations = Durations::default();
            thread.iter().for_each(|&ticks| durations.add(ticks));
            merged.merge(durations);
        }
        exact.sort_unstable();
        assert_eq!(merged.counts().map(|(_, calls)| calls).sum::<u64>(), count as u64);
        for percent in [1, 50, 95, 99, 100] {
            let expected = exact[(count * percent).div_ceil(100) - 1];
            assert!(merged.percentiles([percent as u64])[0].abs_diff(expected) <= expected / 100);
        }
    }
}
