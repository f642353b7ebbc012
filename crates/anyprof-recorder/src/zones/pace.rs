//! Decides which calls of a row are timed.
//!
//! At first all are. A row that proves hot and tiny is then *granted* some calls that go untimed,
//! and that only the [coarse clock](super::coarse) watches. The call after those is timed again: it
//! is a sample for the percentiles, and it earns the next grant unless the row has become slower.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::coarse::{self, Dice};
use crate::clocks::COSTS;
use crate::storage::Merge;

/// A call is tiny if it takes less than this many reads of the clock. Without optimisation,
/// even an empty zone takes about twenty.
const TINY: u64 = if cfg!(debug_assertions) { 50 } else { 10 };
/// Rows with fewer calls than this are always exact.
const FIRST_CALLS: u64 = 4096;
/// A row is judged by runs of this many calls.
const RUN: u64 = 128;
/// It is hot if its calls come at least once in this many reads of the clock.
const HOT: u64 = 200;
/// This many samples in a row that are not tiny bring back the exact clock.
const LONG_SAMPLES: u8 = 8;
const LARGEST_GRANT: u64 = 2048;
/// A pass that is used less often than this costs more than it saves.
const WORTH_A_PASS: u32 = 8;
/// With fewer ticks than this in its tiny calls, the samples say more about a row's total.
const TELLING_TICKS: u64 = 8;

/// Set by `ANYPROF_EXACT`.
pub(crate) static IS_ALWAYS_EXACT: AtomicBool = AtomicBool::new(false);

#[derive(Clone)]
#[repr(C)] // every timed call reads the first two
pub(crate) struct Pace {
    /// The number of timed calls at which [`Pace::review`] is due.
    pub next_review: u64,
    /// Granted calls that the hot path has not picked up.
    pub unclaimed: u32,
    /// All that were granted and not given back.
    pub untimed: u64,
    /// Those of them that went on passes.
    pub on_passes: u64,
    /// The end of the latest call whose end is known.
    pub latest_end: u64,
    /// The calls on the latest pass, and whether that one was hardly used.
    passed: u32,
    has_wasted_pass: bool,
    is_coarse: bool,
    long_samples: u8,
    /// The row's sum and `untimed` at the latest review.
    reviewed: (i128, u64),
    dice: Dice,
    evidence: Evidence,
}

/// What is known of the untimed calls.
#[derive(Clone, Default)]
struct Evidence {
    tiny_samples: u64,
    in_tiny_samples: u64,
    /// The ticks of the coarse clock that fell in tiny calls, and the time given for them.
    ticks: u64,
    in_ticks: u64,
    variance: u128,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            next_review: if IS_ALWAYS_EXACT.load(Relaxed) { u64::MAX } else { FIRST_CALLS },
            unclaimed: 0,
            untimed: 0,
            on_passes: 0,
            latest_end: 0,
            passed: 0,
            has_wasted_pass: false,
            is_coarse: false,
            long_samples: 0,
            reviewed: (0, 0),
            dice: Dice::default(),
            evidence: Evidence::default(),
        }
    }
}

/// A timed call, with its row's figures so far.
pub(crate) struct Sample {
    pub ticks: u64,
    pub end: u64,
    pub timed_calls: u64,
    pub sum: i128,
    /// Whether nothing would be saved by leaving calls untimed, or their lengths are needed.
    pub must_stay_exact: bool,
}

impl Pace {
    /// Decides on the next calls. Gives the number of untimed ones that the sample stands for.
    pub fn review(&mut self, sample: &Sample) -> u64 {
        let (earlier_sum, earlier_untimed) = self.reviewed;
        let since_review = sample.end.saturating_sub(self.latest_end);
        let is_tiny = sample.ticks < COSTS.clock_reads(2 * TINY);
        self.reviewed = (sample.sum, self.untimed);
        self.latest_end = sample.end;
        self.long_samples = if is_tiny { 0 } else { self.long_samples.saturating_add(1) };

        // A timed call has one read of the clock in it.
        let is_run_tiny = sample.sum - earlier_sum < COSTS.clock_reads(RUN * (TINY + 1)).into();
        self.is_coarse = !sample.must_stay_exact
            && match self.is_coarse {
                true => self.long_samples < LONG_SAMPLES,
                false => is_run_tiny && since_review < COSTS.clock_reads(RUN * HOT),
            };
        if self.is_coarse {
            coarse::want();
            if let Some(age) = coarse::stop_if_stale(sample.end) {
                self.evidence.variance += u128::from(age).pow(2);
            }
            self.is_coarse = coarse::read() != coarse::STOPPED;
        }
        self.next_review = if self.is_coarse { 0 } else { sample.timed_calls + RUN };
        if self.is_coarse && is_tiny {
            self.evidence.tiny_samples += 1;
            self.evidence.in_tiny_samples += sample.ticks;
            self.grant(sample.timed_calls);
        }
        self.reviewed.1.saturating_sub(earlier_untimed)
    }

    /// No sample may stand for so many calls that it alone could set the 99th percentile.
    fn grant(&mut self, timed_calls: u64) {
        if self.unclaimed == 0 {
            let most = ((timed_calls + self.untimed) / 128).min(LARGEST_GRANT);
            self.unclaimed = self.dice.below(most as u32);
            self.untimed += u64::from(self.unclaimed);
            self.has_wasted_pass = false;
        }
    }

    /// Hands over the unclaimed calls, unless they had better do without a pass.
    #[inline]
    pub fn give_pass(&mut self) -> Option<u32> {
        (self.unclaimed >= WORTH_A_PASS && !self.has_wasted_pass).then(|| {
            self.passed = std::mem::take(&mut self.unclaimed);
            self.on_passes += u64::from(self.passed);
            self.passed
        })
    }

    /// A pass is wasted on a row with events inside, or with few calls in each of its parent's.
    pub fn take_pass_back(&mut self, unused: u32) {
        self.unclaimed += unused;
        self.on_passes = self.on_passes.saturating_sub(unused.into());
        self.has_wasted_pass = self.passed.saturating_sub(unused) < WORTH_A_PASS;
    }

    /// Takes back granted calls that were not made.
    pub fn give_back(&mut self, calls: u32) {
        self.untimed = self.untimed.saturating_sub(calls.into());
    }

    /// Notes that the coarse clock moved by `credit` during an untimed call.
    pub fn saw_tick(&mut self, credit: u64, is_tiny: bool) {
        // A call that is known to be long is uncertain only at its two ends.
        let uncertain = if is_tiny { credit } else { credit.min(2 * coarse::period()) };
        self.evidence.variance += u128::from(uncertain).pow(2);
        if is_tiny {
            self.evidence.ticks += 1;
            self.evidence.in_ticks += credit;
        }
    }

    /// What to add to the row's sum, where too few ticks fell in it for them to mean much.
    pub fn correction(&self) -> i128 {
        let Evidence { tiny_samples, in_tiny_samples, ticks, in_ticks, .. } = self.evidence;
        if ticks >= TELLING_TICKS || tiny_samples == 0 {
            return 0;
        }
        let with_clock = u128::from(self.untimed) * u128::from(in_tiny_samples);
        let with_clock = (with_clock / u128::from(tiny_samples)) as i128;
        let without_clock = with_clock - i128::from(COSTS.clock_reads(self.untimed * 3 / 2));
        without_clock.max(with_clock / 8) - i128::from(in_ticks)
    }

    /// Three standard errors of the row's sum. One more tick might always have fallen in it.
    pub fn error(&self) -> i128 {
        let variance = self.evidence.variance + u128::from(coarse::period()).pow(2);
        3 * variance.isqrt() as i128
    }
}

impl Merge for Pace {
    fn merge(&mut self, other: Self) {
        let (ours, theirs) = (&mut self.evidence, other.evidence);
        self.untimed += other.untimed;
        self.on_passes += other.on_passes;
        ours.tiny_samples += theirs.tiny_samples;
        ours.in_tiny_samples += theirs.in_tiny_samples;
        ours.ticks += theirs.ticks;
        ours.in_ticks += theirs.in_ticks;
        ours.variance += theirs.variance;
    }
}
