//! The lengths of one row's calls.

use anyprof_host::grown_to;

/// A histogram takes kilobytes, so rows with this few calls keep them as they are.
const FEW: usize = 64;
/// With 64 buckets to each power of two, a bucket's middle is within 0.8% of all that is in it.
const SHIFT: u32 = f64::MANTISSA_DIGITS - 1 - 6;
const BUCKET_OF_ONE: u64 = 1f64.to_bits() >> SHIFT;

/// The top bits of a float are its logarithm, in steps that are even within each power of two.
/// Every zone pays for this, and it takes far fewer instructions than an HDR histogram.
#[inline(always)]
fn bucket(ticks: u64) -> usize {
    ((ticks.cast_signed().max(1) as f64).to_bits() >> SHIFT).wrapping_sub(BUCKET_OF_ONE) as usize
}

fn middle(bucket: usize) -> u64 {
    f64::from_bits((bucket as u64 + BUCKET_OF_ONE) << SHIFT | 1 << (SHIFT - 1)) as u64
}

#[derive(Clone, Default)]
pub(crate) struct Durations {
    /// The count of each bucket. Empty while the calls are few.
    histogram: Vec<u64>,
    /// The bucket of the latest call, which the next one counts. A store whose address depends on
    /// the clock stalls some processors for about as long as a clock read takes.
    uncounted: Option<usize>,
    few: Vec<u64>,
    pub sum: u64,
    pub max: u64,
}

impl Durations {
    #[inline(always)]
    pub fn add(&mut self, ticks: u64) {
        self.sum = self.sum.wrapping_add(ticks);
        self.max = self.max.max(ticks);
        match self.uncounted.and_then(|latest| self.histogram.get_mut(latest)) {
            Some(count) => {
                *count += 1;
                self.uncounted = Some(bucket(ticks));
            }
            None => self.count_in(&[ticks]),
        }
    }

    #[cold]
    #[inline(never)]
    fn count_in(&mut self, calls: &[u64]) {
        self.few.extend(calls);
        if self.few.len() > FEW || !self.histogram.is_empty() {
            for ticks in self.few.drain(..) {
                if let Some(earlier) = self.uncounted.replace(bucket(ticks)) {
                    *grown_to(&mut self.histogram, earlier) += 1;
                }
            }
        }
    }

    /// Each bucket's count, the latest call included.
    fn counts(&self) -> impl Iterator<Item = u64> {
        let buckets = self.histogram.len().max(self.uncounted.map_or(0, |latest| latest + 1));
        let counted = |bucket| self.histogram.get(bucket).copied().unwrap_or(0);
        (0..buckets).map(move |bucket| counted(bucket) + u64::from(self.uncounted == Some(bucket)))
    }

    pub fn merge(&mut self, other: &Self) {
        self.sum = self.sum.wrapping_add(other.sum);
        self.max = self.max.max(other.max);
        for (bucket, count) in other.counts().enumerate() {
            *grown_to(&mut self.histogram, bucket) += count;
        }
        self.count_in(&other.few);
    }

    pub fn count(&self) -> u64 {
        self.few.len() as u64 + self.counts().sum::<u64>()
    }

    /// The shortest length that at least this share of the calls stay within.
    pub fn quantile(&self, share: f64) -> u64 {
        let rank = ((share * self.count() as f64).ceil() as u64).max(1);
        let mut so_far = 0;
        let reaches_rank = |count| {
            so_far += count;
            so_far >= rank
        };
        if let Some(bucket) = self.counts().position(reaches_rank) {
            return middle(bucket).min(self.max);
        }
        let mut sorted = self.few.clone();
        sorted.sort_unstable();
        sorted.get(rank as usize - 1).copied().unwrap_or(0)
    }
}

#[test]
fn every_length_is_within_one_percent_of_its_bucket() {
    let powers = (8..62).flat_map(|bits| [(1 << bits) - 1, 1 << bits, 3 << (bits - 1)]);
    for ticks in (1..5000).chain(powers) {
        assert!(middle(bucket(ticks)).abs_diff(ticks) <= ticks / 100, "{ticks}");
    }
    assert_eq!((bucket(0), bucket(u64::MAX)), (0, 0));
}

#[test]
fn percentiles_are_within_one_percent_of_the_exact_ones_however_they_are_merged() {
    for count in [1, 10, FEW, FEW + 1, 3 * FEW, 100_000] {
        let mut exact: Vec<u64> =
            (0..count as u64).map(|i| 40 + (i * 7919 % 10_007).pow(3)).collect();
        let mut merged = Durations::default();
        for thread in exact.chunks(count.div_ceil(3)) {
            let mut durations = Durations::default();
            thread.iter().for_each(|&ticks| durations.add(ticks));
            merged.merge(&durations);
        }
        exact.sort_unstable();
        assert_eq!((merged.count(), merged.max), (count as u64, exact[count - 1]));
        for percent in [50, 95, 99] {
            let expected = exact[(count * percent).div_ceil(100) - 1];
            assert!(merged.quantile(percent as f64 / 100.0).abs_diff(expected) <= expected / 100);
        }
    }
}
