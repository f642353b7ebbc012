//! The figures of one series of frames.

use std::cmp::Reverse;

use anyprof_core::Site;
use anyprof_host::{as_internal, grown_to};
use anyprof_report::{Cause, Row, RowKind, SlowFrame};

use super::tally::{Tally, slot};
use crate::clocks::Window;
use crate::durations::Durations;
use crate::labels::row_for;
use crate::places::PlaceId;
use crate::storage::Merge;

const MOST_SLOW_FRAMES: usize = 16;
/// A zone that is not among this many of a frame's largest has under 6% of it.
const MOST_ENTRIES: usize = 16;
/// A cause is named if it has at least one part in this many of the frame's excess.
const NOTABLE: i64 = 10;

#[derive(Clone)]
struct Slow {
    number: u64,
    begin: u64,
    ticks: u64,
    largest: Vec<(PlaceId, i64)>,
}

#[derive(Clone)]
pub(crate) struct Frames {
    site: &'static Site,
    count: u64,
    sum: u128,
    longest: u64,
    durations: Durations,
    /// The slowest first.
    slow: Vec<Slow>,
    /// How many frames had a tally, and by [`slot`] the sums of those.
    tallied: i64,
    self_times: Vec<i64>,
    /// How many threads ended a frame, or 1 in a thread's own figures.
    pub threads: u64,
}

impl Frames {
    pub fn new(site: &'static Site) -> Self {
        Self {
            site,
            count: 0,
            sum: 0,
            longest: 0,
            durations: Durations::default(),
            slow: Vec::new(),
            tallied: 0,
            self_times: Vec::new(),
            threads: 1,
        }
    }

    /// Adds a frame. One with no `number` is too short to be called slow.
    #[inline]
    pub(super) fn add(&mut self, begin: u64, end: u64, number: Option<u64>, tally: Option<&Tally>) {
        let ticks = end.saturating_sub(begin);
        self.count += 1;
        self.sum += u128::from(ticks);
        self.longest = self.longest.max(ticks);
        self.durations.add(ticks);
        let entries = || tally.into_iter().flat_map(Tally::entries);
        self.tallied += i64::from(tally.is_some());
        entries().for_each(|(place, ticks)| self.add_self_time(slot(place), ticks));
        if let Some(number) = number
            && self.slow.get(MOST_SLOW_FRAMES - 1).is_none_or(|fastest| ticks > fastest.ticks)
        {
            as_internal(|| {
                let mut largest: Vec<_> = entries().collect();
                largest.sort_unstable_by_key(|&(_, ticks)| Reverse(ticks));
                largest.truncate(MOST_ENTRIES);
                self.keep_slowest([Slow { number, begin, ticks, largest }]);
            });
        }
    }

    #[inline]
    fn add_self_time(&mut self, slot: usize, ticks: i64) {
        let sum = grown_to(&mut self.self_times, slot);
        *sum = sum.wrapping_add(ticks);
    }

    fn keep_slowest(&mut self, more: impl IntoIterator<Item = Slow>) {
        self.slow.extend(more);
        self.slow.sort_by_key(|frame| Reverse(frame.ticks));
        self.slow.truncate(MOST_SLOW_FRAMES);
    }

    pub fn row(&self, window: Window) -> Option<Row> {
        let total_ns = window.ns(self.sum as i128);
        let wall_ns = total_ns.min(window.elapsed_ns());
        let mut row = Row {
            calls: self.count,
            threads: self.threads.max(1),
            total_ns,
            self_ns: total_ns,
            wall_ns,
            self_wall_ns: wall_ns,
            ..row_for(self.site, RowKind::Frame)
        };
        self.durations.describe(&mut row, self.longest, window);
        (self.count > 0).then_some(row)
    }

    /// The slowest frames. `zone_of` gives a place's index among the report's zones.
    pub fn slowest(
        &self,
        series: usize,
        window: Window,
        zone_of: impl Fn(PlaceId) -> Option<usize>,
    ) -> impl Iterator<Item = SlowFrame> {
        let [median] = self.durations.percentiles([50]);
        self.slow.iter().map(move |frame| {
            let least = (frame.ticks.saturating_sub(median) as i64 / NOTABLE).max(1);
            let cause = |&(place, ticks): &(PlaceId, i64)| {
                let excess = ticks.saturating_sub(self.usual(place, median));
                let zone = if place == PlaceId::ROOT { None } else { Some(zone_of(place)?) };
                (excess >= least).then(|| Cause { zone, excess_ns: window.ns(excess) })
            };
            let mut causes: Vec<_> = frame.largest.iter().filter_map(cause).collect();
            causes.sort_by_key(|cause| Reverse(cause.excess_ns));
            let (at_ns, length_ns) = (window.at_ns(frame.begin), window.ns(frame.ticks));
            SlowFrame { series, number: frame.number, at_ns, length_ns, causes }
        })
    }

    /// The mean self time of `place`, leaving out the frames that are known to be slow.
    fn usual(&self, place: PlaceId, median: u64) -> i64 {
        let mut sum = self.self_times.get(slot(place)).copied().unwrap_or(0);
        let mut frames = self.tallied;
        for frame in self.slow.iter().filter(|frame| frame.ticks > median + median / 4) {
            let entry = frame.largest.iter().find(|entry| entry.0 == place);
            sum = sum.wrapping_sub(entry.map_or(0, |entry| entry.1));
            frames -= i64::from(!frame.largest.is_empty());
        }
        sum / frames.max(1)
    }
}

impl Merge for Frames {
    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
        self.longest = self.longest.max(other.longest);
        self.durations.merge(other.durations);
        self.keep_slowest(other.slow);
        self.tallied += other.tallied;
        for (slot, ticks) in other.self_times.into_iter().enumerate() {
            self.add_self_time(slot, ticks);
        }
        self.threads += other.threads;
    }
}
