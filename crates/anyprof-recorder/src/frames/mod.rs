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

/// Each timed zone adds to every tally of its thread, so further series go without causes.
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

/// The frames that are under way on one thread.
#[derive(Default)]
pub(crate) struct FrameWatch {
    tallies: Vec<Tally>,
    /// By place: when its latest timed zone began. It is kept only while there are tallies.
    opened: Vec<u64>,
    /// By series.
    progress: Vec<Progress>,
}

impl FrameWatch {
    /// Whether a zone at `place`, and so at its parent, can be told of with nothing to grow.
    #[inline(always)]
    pub fn has_room_for(&self, place: PlaceId) -> bool {
        self.tallies.is_empty() || place.index() < self.opened.len()
    }

    #[inline(always)]
    pub fn make_room_for(&mut self, place: PlaceId) {
        #[cold]
        fn grow(watch: &mut FrameWatch, place: PlaceId) {
            grown_to(&mut watch.opened, place.index());
            watch.tallies.iter_mut().for_each(|tally| tally.make_room(watch.opened.len()));
        }
        if !self.has_room_for(place) && place.has_row() {
            grow(self, place);
        }
    }

    /// This and [`add_zone`](Self::add_zone) ignore a place for which there is no room.
    #[inline(always)]
    pub fn open_zone(&mut self, place: PlaceId, begin: u64) {
        if let Some(opened) = self.opened.get_mut(place.index()) {
            *opened = begin;
        }
    }

    #[inline(always)]
    pub fn add_zone(&mut self, place: PlaceId, caller: PlaceId, begin: u64, end: u64) {
        for tally in &mut self.tallies {
            tally.add_zone(place, caller, begin, end);
        }
    }

    /// Like [`add_zone`](Self::add_zone), for any two places.
    #[inline]
    pub fn add_any_zone(&mut self, place: PlaceId, caller: PlaceId, begin: u64, end: u64) {
        self.make_room_for(place);
        self.make_room_for(caller);
        self.add_zone(place, caller, begin, end);
    }

    /// Starts a frame on this thread.
    #[inline]
    pub fn begin(&mut self, series: &Series, now: u64) {
        let index = series.name.index;
        if let Some(tally) = self.tallies.iter_mut().find(|tally| tally.series == index) {
            tally.restart(now);
        } else if self.tallies.len() < MOST_TALLIES {
            push(&mut self.tallies, Tally::new(index, now)).make_room(self.opened.len());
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
        self.make_room_for(innermost);
        // The tally is of another stretch of time if the frame began on another thread.
        let is_ours =
            |tally: &&mut Tally| (tally.series, tally.began) == (series.name.index, begin);
        let tally = self.tallies.iter_mut().find(is_ours).map(|tally| {
            for (id, place) in innermost.and_ancestors() {
                let opened = self.opened.get(id.index()).copied().unwrap_or(0);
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
