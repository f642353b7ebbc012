//! All the seats of one thread, and the loop over them.

#[cfg(feature = "custom")]
use anyprof_core::Profiler;

use super::layout::{BuiltIn, FieldKind, Fields};
#[cfg(feature = "custom")]
use super::outside::OutsideSeats;
use super::seat::{InFields, Seat};
use super::set::Set;
use super::stored::{Frame, SiteEntry};

pub(crate) struct BuiltInSeats;

impl FieldKind for BuiltInSeats {
    type For<P: BuiltIn> = Seat<P, InFields>;
}

#[derive(Default)]
pub(crate) struct Seats {
    pub built_in: Fields<BuiltInSeats>,
    #[cfg(feature = "custom")]
    pub outside: OutsideSeats,
}

/// Each of these serves a plain zone if `P` is its only backend, and tells whether that has worked.
impl Seats {
    #[inline(always)]
    pub fn begin_if_alone<P: BuiltIn>(
        &mut self,
        set: Set,
        frame: &mut Frame,
        entry: &'static SiteEntry,
    ) -> bool {
        if set == Set::of(P::INDEX)
            && let Some(site) = P::field(&entry.built_in)
            && let thread = &mut P::field_mut(&mut self.built_in).thread
            && let Some(zone) = P::PROFILER.zone_begin_shortcut(thread, site)
        {
            *P::field_mut(&mut frame.built_in) = zone;
            return true;
        }
        false
    }

    #[inline(always)]
    pub fn end_if_alone<P: BuiltIn>(&mut self, frame: &Frame) -> bool {
        let thread = &mut P::field_mut(&mut self.built_in).thread;
        frame.seen_by == Set::of(P::INDEX)
            && P::PROFILER.zone_end_shortcut(thread, *P::field(&frame.built_in))
    }

    #[cfg(feature = "custom")]
    #[inline(always)]
    pub fn begin_if_first_outside_alone<P: Profiler>(
        &mut self,
        set: Set,
        frame: &mut Frame,
        entry: &'static SiteEntry,
    ) -> bool {
        set == Set::FIRST_OUTSIDE && self.outside.begin_in_first::<P>(frame, entry)
    }

    #[cfg(feature = "custom")]
    #[inline(always)]
    pub fn end_if_first_outside_alone<P: Profiler>(&mut self, frame: &Frame) -> bool {
        frame.seen_by == Set::FIRST_OUTSIDE && self.outside.end_in_first::<P>(frame)
    }
}

/// Runs `$body` with the seat, and if asked the index, of each backend in `$set`.
macro_rules! each_seat {
    ($seats:expr, $set:expr, |$seat:ident| $body:expr) => {
        each_seat!($seats, $set, |$seat, _| $body)
    };
    ($seats:expr, $set:expr, |$seat:ident, $index:pat_param| $body:expr) => {{
        #[allow(unused_imports)]
        use $crate::runtime::backends::AnySeat as _;
        let (seats, set): (&mut $crate::runtime::backends::Seats, _) = (&mut $seats, $set);
        each_built_in!(P => if set.has(P::INDEX) {
            let ($seat, $index) = (P::field_mut(&mut seats.built_in), P::INDEX);
            $body
        });
        #[cfg(feature = "custom")]
        seats.outside.each(set, |$seat, $index| $body);
    }};
}
