//! Each zone's self time in the frame that is under way.

use anyprof_host::as_internal;

use crate::places::PlaceId;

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
    /// The first `touched` have an entry, so that a frame costs no more than the zones in it.
    places: Vec<PlaceId>,
    touched: usize,
}

impl Tally {
    pub fn new(series: usize, began: u64) -> Self {
        Self { series, began, times: Vec::new(), places: Vec::new(), touched: 0 }
    }

    /// Makes room for this many places. The time of any other is dropped.
    pub fn make_room(&mut self, places: usize) {
        as_internal(|| {
            self.times.resize(places + 1, None);
            self.places.resize(places + 1, PlaceId::ROOT);
        });
    }

    #[inline]
    pub fn restart(&mut self, now: u64) {
        self.began = now;
        for &place in &self.places[..std::mem::take(&mut self.touched)] {
            self.times[slot(place)] = None;
        }
    }

    #[inline(always)]
    pub fn add_zone(&mut self, place: PlaceId, caller: PlaceId, begin: u64, end: u64) {
        let ticks = end.saturating_sub(begin.max(self.began)) as i64;
        self.add(place, ticks);
        self.add(caller, ticks.wrapping_neg());
    }

    #[inline(always)]
    pub fn add(&mut self, place: PlaceId, ticks: i64) {
        match (self.times.get_mut(slot(place)), self.places.get_mut(self.touched)) {
            (Some(Some(time)), _) => *time = time.wrapping_add(ticks),
            (Some(time), Some(next)) => {
                (*time, *next) = (Some(ticks), place);
                self.touched += 1;
            }
            _ => {}
        }
    }

    #[inline]
    pub fn entries(&self) -> impl Iterator<Item = (PlaceId, i64)> {
        let touched = self.places[..self.touched].iter();
        touched.map(|&place| (place, self.times[slot(place)].unwrap_or(0)))
    }
}
