//! The lengths of one row's calls.

use hdrhistogram::Histogram;

/// A histogram takes kilobytes, so rows with this few calls keep them as they are.
const FEW: usize = 64;
/// Two digits keep percentiles within 0.8%.
const DIGITS: u8 = 2;

#[derive(Clone, Default)]
pub(crate) struct Durations {
    many: Option<Histogram<u64>>,
    few: Vec<u64>,
    pub sum: u64,
    pub max: u64,
}

impl Durations {
    #[inline(always)]
    pub fn add(&mut self, ticks: u64) {
        self.sum = self.sum.wrapping_add(ticks);
        self.max = self.max.max(ticks);
        self.count_in(ticks);
    }

    #[inline(always)]
    fn count_in(&mut self, ticks: u64) {
        match &mut self.many {
            // It grows to fit, so only an absurd length is refused.
            Some(histogram) => _ = histogram.record(ticks),
            None => self.count_in_few(ticks),
        }
    }

    #[cold]
    fn count_in_few(&mut self, ticks: u64) {
        self.few.push(ticks);
        if self.few.len() > FEW {
            self.histogram();
        }
    }

    fn histogram(&mut self) -> Option<&mut Histogram<u64>> {
        if self.many.is_none() {
            self.many = Some(Histogram::new(DIGITS).ok()?);
            std::mem::take(&mut self.few).into_iter().for_each(|ticks| self.count_in(ticks));
        }
        self.many.as_mut()
    }

    pub fn merge(&mut self, other: &Self) {
        self.sum = self.sum.wrapping_add(other.sum);
        self.max = self.max.max(other.max);
        other.few.iter().for_each(|&ticks| self.count_in(ticks));
        if let Some(theirs) = &other.many
            && let Some(ours) = self.histogram()
        {
            let _ = ours.add(theirs);
        }
    }

    pub fn count(&self) -> u64 {
        self.many.as_ref().map_or(self.few.len() as u64, Histogram::len)
    }

    /// The shortest length that at least this share of the calls stay within.
    pub fn quantile(&self, share: f64) -> u64 {
        if let Some(histogram) = &self.many {
            return histogram.median_equivalent(histogram.value_at_quantile(share)).min(self.max);
        }
        let mut sorted = self.few.clone();
        sorted.sort_unstable();
        let rank = (share * sorted.len() as f64).ceil() as usize;
        sorted.get(rank.saturating_sub(1)).copied().unwrap_or(0)
    }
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
