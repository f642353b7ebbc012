//! The figures of the zones at one place in the call tree.

use anyprof_host::clock;

use super::pace::Pace;
use crate::amounts::Amounts;
use crate::clocks::{COSTS, thread_cpu_ns};
use crate::coverage::Coverage;
use crate::durations::Durations;
use crate::places::PlaceId;
use crate::slowest::Slowest;
use crate::storage::{Merge, Sparse};

/// By then the row has a histogram, and its longest call is seldom beaten.
const CALLS_BEFORE_ROUTINE: u64 = 128;

/// Times are in ticks. They are signed, because a report that follows a taken one starts with a
/// debt: the time that the zones which were open then have already been given.
#[derive(Clone, Default)]
#[repr(C)] // what every timed call touches comes first
pub(crate) struct Calls {
    /// The length of all calls.
    pub sum: i128,
    pub timed: u64,
    parent: PlaceId,
    /// Whether the calls are too short to be worth asking for their time on the CPU.
    pub skips_cpu: bool,
    /// Whether the coverage took the latest call that was not routine, and so may take the next.
    was_sampled: bool,
    /// A longer call is not routine.
    longest_routine: u64,
    pub coverage: Coverage,
    pub durations: Durations,
    pub slowest: Slowest,
    pub pace: Pace,
    /// The part of `sum` in calls that ran inside another call of this place.
    pub repeated: i128,
    /// The part of `sum` in other calls that did not run directly inside their parent.
    pub adopted: i128,
    /// The time of the repeated and adopted calls of any place that ran directly inside these.
    pub guests: i128,
    /// The paused time, less that of the zones inside.
    pub paused: i128,
    pub cpu_measured: u64,
    pub cpu_ns: u64,
    /// How many of the calls were polls of a future that had been announced.
    pub polls: u64,
    pub unfinished: u64,
    /// Calls that were cut short, and so are not counted here.
    pub cut_short: u64,
    pub allocations: u64,
    pub allocated_bytes: u64,
    pub amounts: Amounts,
}

impl Calls {
    pub fn count(&self) -> u64 {
        self.timed + self.pace.untimed
    }

    /// Counts a call whose length is known. Adding that to `sum` is left to the caller.
    #[inline(always)]
    pub fn count_timed<'a>(&mut self, begin: u64, end: u64, text: impl FnOnce() -> &'a [u8]) {
        let ticks = end.saturating_sub(begin);
        self.timed += 1;
        self.durations.add(ticks);
        self.was_sampled = self.coverage.samples(begin, end);
        self.coverage.add_zone(begin, end);
        if ticks > self.slowest.ticks {
            self.slowest.replace(ticks, begin, self.count(), text());
            self.longest_routine = ticks.min(COSTS.long_call);
        }
    }

    /// Whether the next call can be expected to be routine.
    #[inline(always)]
    pub fn is_routine(&self) -> bool {
        self.skips_cpu
            && !self.was_sampled
            && (CALLS_BEFORE_ROUTINE..self.pace.next_review).contains(&self.timed)
    }

    /// Adds a call that ends now, if that only takes counting, and then gives its length.
    #[inline(always)]
    pub fn try_add_routine(
        &mut self,
        begin: u64,
        clock: impl FnOnce() -> Option<u64>,
    ) -> Option<u64> {
        if self.timed + 1 >= self.pace.next_review {
            return None;
        }
        let end = clock()?;
        let ticks = end.wrapping_sub(begin);
        if ticks > self.longest_routine
            || self.coverage.samples(begin, end)
            || !self.durations.try_add(ticks)
        {
            return None;
        }
        self.timed += 1;
        self.sum += i128::from(ticks);
        Some(ticks)
    }

    /// Adds the CPU time of a call that began at `cpu_ns`, if it was long enough to be worth asking.
    /// Gives the call's end, which is after that question.
    #[cold]
    pub fn add_cpu_time(&mut self, cpu_ns: u64, begin: u64, end: u64) -> u64 {
        if end.saturating_sub(begin) < COSTS.long_call / 2 {
            return end;
        }
        self.cpu_ns += thread_cpu_ns().map_or(0, |now| now.saturating_sub(cpu_ns));
        let end = clock::ticks();
        self.cpu_measured += end.saturating_sub(begin);
        end
    }

    /// The part of `sum` in calls that ran directly inside their parent.
    pub fn nested(&self) -> i128 {
        self.sum - self.repeated - self.adopted
    }

    /// Whether a call from `caller` is one of the [`nested`](Self::nested) ones.
    #[inline(always)]
    pub fn nests_in(&self, caller: PlaceId) -> bool {
        self.parent == caller
    }
}

impl Merge for Calls {
    fn merge(&mut self, other: Self) {
        self.timed += other.timed;
        self.sum += other.sum;
        self.durations.merge(other.durations);
        self.coverage.merge(other.coverage);
        self.slowest.merge(other.slowest);
        self.pace.merge(other.pace);
        self.repeated += other.repeated;
        self.adopted += other.adopted;
        self.guests += other.guests;
        self.paused += other.paused;
        self.cpu_measured = self.cpu_measured.saturating_add(other.cpu_measured);
        self.cpu_ns = self.cpu_ns.saturating_add(other.cpu_ns);
        self.polls += other.polls;
        self.unfinished += other.unfinished;
        self.cut_short += other.cut_short;
        self.allocations += other.allocations;
        self.allocated_bytes = self.allocated_bytes.saturating_add(other.allocated_bytes);
        self.amounts.merge(other.amounts);
    }
}

/// The figures of every place.
#[derive(Clone, Default)]
pub(crate) struct CallTable {
    pub rows: Sparse<Calls>,
    pub calls_without_row: u64,
}

impl CallTable {
    #[inline(always)]
    pub fn at(&mut self, place: PlaceId) -> Option<&mut Calls> {
        let parent = move || place.get().map_or(PlaceId::ROOT, |place| place.parent);
        let new = move || Calls { parent: parent(), ..Calls::default() };
        place.has_row().then(|| self.rows.get_or_insert_with(place.index(), new))
    }

    /// Adds time to `place`, for a call that ran directly inside `caller`.
    pub fn charge(&mut self, place: PlaceId, caller: PlaceId, ticks: i128) {
        let Some(calls) = self.at(place) else { return };
        calls.sum += ticks;
        if !calls.nests_in(caller) {
            self.charge_guest(place, caller, ticks);
        }
    }

    /// The rest of [`charge`](Self::charge), where `caller` is not the parent of `place`.
    pub fn charge_guest(&mut self, place: PlaceId, caller: PlaceId, ticks: i128) {
        if let Some(calls) = self.rows.get_mut(place.index()) {
            let is_repeated = caller.has_row() && caller.is_within(place);
            *if is_repeated { &mut calls.repeated } else { &mut calls.adopted } += ticks;
        }
        if let Some(host) = self.at(caller) {
            host.guests += ticks;
        }
    }

    /// Notes that a call was paused for this long.
    pub fn charge_pause(&mut self, place: PlaceId, caller: PlaceId, ticks: i128) {
        let Some(calls) = self.at(place) else { return };
        calls.paused += ticks;
        if let Some(caller) = self.at(caller) {
            caller.paused -= ticks;
        }
    }
}

impl Merge for CallTable {
    fn merge(&mut self, other: Self) {
        self.rows.merge(other.rows);
        self.calls_without_row += other.calls_without_row;
    }
}
