//! Each zone's self time in the frame that is under way.

use anyprof_host::grown_to;

use crate::places::PlaceId;
use crate::storage::push;

/// A table by place, with the time outside any zone in front.
#[inline(always)]
pub(super) fn slot(place: PlaceId) -> usize {
    if place == PlaceId::ROOT { 0 } else { place.index() + 1 }
}

pub(super) struct Tally {
    pub series: usize,
    pub began: u64,
    /// By [`slot`]. A child ends before its parent, so an entry may be negative for a while.
    times: Vec<Option<i64>>,
    /// The places with an entry, so that a frame costs no more than the zones in it.
    touched: Vec<PlaceId>,
}

impl Tally {
    pub fn new(series: usize, began: u64) -> Self {
        Self { series, began, times: Vec::new(), touched: Vec::new() }
    }

    #[inline]
    pub fn restart(&mut self, now: u64) {
        self.began = now;
        for place in self.touched.drain(..) {
            self.times[slot(place)] = None;
        }
    }

    #[inline(never)]
    pub fn add_zone(&mut self, place: PlaceId, caller: PlaceId, begin: u64, end: u64) {
        self.add_call(place, caller, end.saturating_sub(begin.max(self.began)) as i64);
    }

    #[inline]
    pub fn add_call(&mut self, place: PlaceId, caller: PlaceId, ticks: i64) {
        self.add(place, ticks);
        self.add(caller, ticks.wrapping_neg());
    }

    #[inline(always)]
    pub fn add(&mut self, place: PlaceId, ticks: i64) {
        if place.has_row() || place == PlaceId::ROOT {
            let time = grown_to(&mut self.times, slot(place)).get_or_insert_with(|| {
                push(&mut self.touched, place);
                0
            });
            *time = time.wrapping_add(ticks);
        }
    }

    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (PlaceId, i64)> {
        self.touched.iter().map(|&place| (place, self.times[slot(place)].unwrap_or(0)))
    }
}
