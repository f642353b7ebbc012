//! Frames: their lengths, and what the slowest ones spent their time on.
//!
//! A thread that marks frames keeps a [`Tally`] of each zone's self time in the current one. At the
//! frame's end the tally is added to the series' sums, and if the frame is among the slowest, its
//! largest entries are kept. The report compares those with the mean of the other frames.

mod lengths;
mod tally;

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_host::grown_to;

pub(crate) use self::lengths::Frames;
use self::tally::Tally;
use crate::clocks::COSTS;
use crate::labels::Named;
use crate::pauses;
use crate::places::PlaceId;
use crate::storage::push;

/// Each zone of a frame adds to every tally of its thread, so further series go without causes.
const MOST_TALLIES: usize = 8;
/// Frames that are shorter than this many reads of the clock touch nothing that threads share.
const SHORT_FRAME: u64 = 2000;

/// What threads share of a series, so that its boundaries can come from any of them.
pub(crate) struct Series {
    pub name: Named,
    latest_boundary: AtomicU64,
    frames: AtomicU64,
}

impl Series {
    pub fn new(name: Named) -> Self {
        Self { name, latest_boundary: AtomicU64::new(0), frames: AtomicU64::new(0) }
    }
}

/// A thread's own part of a series.
#[derive(Clone, Copy, Default)]
struct Progress {
    latest_boundary: u64,
    /// Short frames that the series has not been told of.
    untold: u64,
}

/// What a thread that marks frames keeps for each place.
#[derive(Clone, Copy, Default)]
struct Watched {
    /// When its latest timed zone began.
    opened: u64,
    /// The time that the tallies have yet to be told of, if the place is in `FrameWatch::untold`.
    untold: Option<u64>,
}

/// The frames that are under way on one thread.
#[derive(Default)]
pub(crate) struct FrameWatch {
    tallies: Vec<Tally>,
    /// By place. It is kept only while there are tallies.
    places: Vec<Watched>,
    /// Each with its parent. The tallies hear of their further calls at the next frame event, so
    /// that a call costs one addition however many series there are.
    untold: Vec<(PlaceId, PlaceId)>,
    latest_event: u64,
    /// By series.
    progress: Vec<Progress>,
}

impl FrameWatch {
    #[inline(always)]
    pub fn open_zone(&mut self, place: PlaceId, begin: u64) {
        if !self.tallies.is_empty() && place.has_row() {
            grown_to(&mut self.places, place.index()).opened = begin;
        }
    }

    /// Like [`open_zone`](Self::open_zone), unless something would have to grow.
    #[inline(always)]
    pub fn try_open_zone(
        &mut self,
        place: PlaceId,
        clock: impl FnOnce() -> Option<u64>,
    ) -> Option<u64> {
        if self.tallies.is_empty() {
            return clock();
        }
        let watched = self.places.get_mut(place.index())?;
        watched.opened = clock()?;
        Some(watched.opened)
    }

    /// Adds a call that ran directly inside its parent, if that takes at most an addition. `end`
    /// then ends it and gives its length, or declines. Tells whether the call has been added.
    #[inline(always)]
    pub fn try_add_zone(
        &mut self,
        place: PlaceId,
        begin: u64,
        end: impl FnOnce() -> Option<u64>,
    ) -> bool {
        let mut nothing = 0;
        let untold = match self.places.get_mut(place.index()) {
            _ if self.tallies.is_empty() => &mut nothing,
            Some(Watched { untold: Some(untold), .. }) if begin >= self.latest_event => untold,
            _ => return false,
        };
        let Some(ticks) = end() else { return false };
        *untold += ticks;
        true
    }

    #[inline]
    pub fn add_zone(&mut self, place: PlaceId, caller: PlaceId, begin: u64, end: u64) {
        for tally in &mut self.tallies {
            tally.add_zone(place, caller, begin, end);
        }
        if let Some(Watched { untold: untold @ None, .. }) = self.places.get_mut(place.index())
            && let Some(known) = place.get()
        {
            *untold = Some(0);
            push(&mut self.untold, (place, known.parent));
        }
    }

    #[inline]
    fn tell_tallies(&mut self, now: u64) {
        self.latest_event = now;
        while let Some((place, caller)) = self.untold.pop() {
            let ticks = self.places[place.index()].untold.take().unwrap_or(0) as i64;
            self.tallies.iter_mut().for_each(|tally| tally.add_call(place, caller, ticks));
        }
    }

    /// Starts a frame on this thread.
    #[inline]
    pub fn begin(&mut self, series: &Series, now: u64) {
        self.tell_tallies(now);
        let index = series.name.index;
        if let Some(tally) = self.tallies.iter_mut().find(|tally| tally.series == index) {
            tally.restart(now);
        } else if self.tallies.len() < MOST_TALLIES {
            push(&mut self.tallies, Tally::new(index, now));
        }
    }

    /// Ends a frame, and starts the next.
    #[inline]
    pub fn boundary(&mut self, series: &Series, frames: &mut Frames, innermost: PlaceId, now: u64) {
        let progress = grown_to(&mut self.progress, series.name.index);
        let mut begin = std::mem::replace(&mut progress.latest_boundary, now);
        if begin == 0 || !is_short(begin, now) {
            begin = begin.max(series.latest_boundary.swap(now, Relaxed));
        }
        if begin > 0 {
            self.end(series, frames, innermost, begin, now);
        }
        self.begin(series, now);
    }

    /// Ends a frame, on a thread that is in the zone at `innermost`.
    #[inline]
    pub fn end(
        &mut self,
        series: &Series,
        frames: &mut Frames,
        innermost: PlaceId,
        begin: u64,
        now: u64,
    ) {
        self.tell_tallies(now);
        let untold = &mut grown_to(&mut self.progress, series.name.index).untold;
        *untold += 1;
        let number = (!is_short(begin, now)).then(|| {
            let untold = std::mem::take(untold);
            series.frames.fetch_add(untold, Relaxed) + untold
        });
        // The boundaries inside a pause are not seen, so this may be any number of frames.
        if pauses::any_since(begin) {
            return;
        }
        // The tally is of another stretch of time if the frame began on another thread.
        let is_ours =
            |tally: &&mut Tally| (tally.series, tally.began) == (series.name.index, begin);
        let tally = self.tallies.iter_mut().find(is_ours).map(|tally| {
            for (id, place) in innermost.and_ancestors() {
                let opened = self.places.get(id.index()).map_or(0, |watched| watched.opened);
                tally.add_zone(id, place.parent, opened, now);
            }
            tally.add(PlaceId::ROOT, now.saturating_sub(begin) as i64);
            &*tally
        });
        frames.add(begin, now, number, tally);
    }
}

#[inline]
fn is_short(begin: u64, end: u64) -> bool {
    end.saturating_sub(begin) < COSTS.clock_reads(SHORT_FRAME)
}
