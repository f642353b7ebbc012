//! Ranges and futures: things that overlap, and may end on another thread than they began on.
//!
//! Nothing lists the open ones. A beginning adds one to a count and takes its moment off a sum, and
//! an end does the reverse. Over all threads, that gives how many are open and their time so far.

use anyprof_core::{Outcome, Site};
use anyprof_report::{Row, RowKind};

use crate::clocks::Window;
use crate::coverage::{Coverage, Ruler};
use crate::durations::Durations;
use crate::slowest::Slowest;
use crate::storage::Merge;

#[derive(Clone)]
pub(crate) struct Lifetimes {
    pub site: &'static Site,
    pub begun: u64,
    /// Those that were open when the previous report was taken.
    inherited: i64,
    ended: u64,
    cancelled: u64,
    pub ended_in_unknown_way: u64,
    /// The moments of the ends, less those of the beginnings.
    sum: i128,
    durations: Durations,
    slowest: Slowest,
    pub coverage: Coverage,
    /// How many threads began one, or 1 in a thread's own figures.
    pub threads: u64,
}

impl Lifetimes {
    pub fn new(site: &'static Site) -> Self {
        Self {
            site,
            begun: 0,
            inherited: 0,
            ended: 0,
            cancelled: 0,
            ended_in_unknown_way: 0,
            sum: 0,
            durations: Durations::default(),
            slowest: Slowest::default(),
            coverage: Coverage::default(),
            threads: 1,
        }
    }

    #[inline]
    pub fn begin(&mut self, now: u64) {
        self.begun += 1;
        self.sum -= i128::from(now);
        self.coverage.add_step(now, 1);
    }

    #[inline]
    pub fn end(&mut self, begin: u64, now: u64, outcome: Outcome, text: &[u8]) {
        self.ended += 1;
        self.sum += i128::from(now);
        self.coverage.add_step(now, -1);
        self.ended_in_unknown_way += u64::from(outcome == Outcome::Unknown);
        if outcome == Outcome::Cancelled {
            self.cancelled += 1;
            return;
        }
        let ticks = now.saturating_sub(begin);
        self.durations.add(ticks);
        if ticks > self.slowest.ticks {
            self.slowest.replace(ticks, begin, self.ended, text);
        }
    }

    /// Threads are collected one by one, so an end can be known before its beginning is, and this
    /// can be negative for a moment.
    fn open(&self) -> i64 {
        self.inherited + self.begun as i64 - self.ended as i64
    }

    /// The length of all of them, with the open ones up to `now`.
    pub fn total(&self, now: u64) -> i128 {
        self.sum + i128::from(self.open()) * i128::from(now)
    }

    /// Ends the coverage of the open ones, before a report is made.
    pub fn close_coverage(&mut self, now: u64) {
        self.coverage.add_step(now, -self.open());
    }

    /// What the next report starts with, if this one is taken at `now`.
    pub fn carried_over(&self, now: u64) -> Option<Self> {
        let open = self.open();
        let sum = -i128::from(open) * i128::from(now);
        let mut next = Self { inherited: open, sum, threads: 0, ..Self::new(self.site) };
        next.coverage.add_step(now, open);
        (open != 0).then_some(next)
    }

    pub fn row(&self, kind: RowKind, window: Window) -> Row {
        let unfinished = self.open().max(0) as u64;
        let total_ns = window.ns(self.total(window.now));
        let extent = Ruler::new([&self.coverage], window.since).measure([&self.coverage]);
        let wall_ns = (total_ns as f64 * extent.wall_per_busy().unwrap_or(1.0)) as u64;
        let wall_ns = wall_ns.min(total_ns).min(window.elapsed_ns());
        let mut row = Row {
            calls: self.ended + unfinished,
            unfinished,
            cancelled: self.cancelled,
            threads: self.threads.max(1),
            total_ns,
            self_ns: total_ns,
            wall_ns,
            self_wall_ns: wall_ns,
            slowest: self.slowest.describe(window),
            ..crate::labels::row_for(self.site, kind)
        };
        self.durations.describe(&mut row, self.slowest.ticks, window);
        row
    }
}

impl Merge for Lifetimes {
    fn merge(&mut self, mut other: Self) {
        other.slowest.come_after(self.ended);
        self.begun += other.begun;
        self.inherited += other.inherited;
        self.ended += other.ended;
        self.cancelled += other.cancelled;
        self.ended_in_unknown_way += other.ended_in_unknown_way;
        self.sum += other.sum;
        self.durations.merge(other.durations);
        self.slowest.merge(other.slowest);
        self.coverage.merge(other.coverage);
        self.threads += other.threads;
    }
}

#[test]
fn a_hundred_thousand_ranges_that_stay_open_for_eleven_hours_add_up() {
    static SITE: Site = Site::new(anyprof_core::Kind::Range, "connection", "", "", 0);
    const HOURS: u64 = 11 * 3600 * 5_000_000_000;
    let (mut opened, mut closed) = (Lifetimes::new(&SITE), Lifetimes::new(&SITE));
    (0..100_000).for_each(|begin| opened.begin(begin));
    (0..50_000).for_each(|begin| closed.end(begin, begin + HOURS, Outcome::Finished, &[]));
    opened.merge(closed);
    let expected = 100_000 * i128::from(HOURS) - (50_000..100_000).sum::<i128>();
    assert!(expected > u64::MAX.into());
    assert_eq!((opened.open(), opened.total(HOURS)), (50_000, expected));
}
