//! All the seats of one thread, and the loop over them.

use super::layout::{BuiltIn, FieldKind, Fields};
#[cfg(feature = "custom")]
use super::outside::OutsideSeats;
use super::seat::{AnySeat, InFields, Seat};
use super::set::Set;
use super::stored::{Frame, SiteEntry};

pub(crate) struct BuiltInSeats;

impl FieldKind for BuiltInSeats {
    type For<P: BuiltIn> = Seat<P, InFields>;
}

#[derive(Default)]
pub(crate) struct Seats {
    #[allow(dead_code, reason = "a build may have no built-in backend")]
    pub built_in: Fields<BuiltInSeats>,
    #[cfg(feature = "custom")]
    pub outside: OutsideSeats,
}

/// Each of these takes the shortcut of a backend that is alone, and tells whether that has worked.
#[allow(unused_variables, reason = "a build may have no built-in backend")]
impl Seats {
    #[inline(always)]
    pub fn begin_if_built_in_alone(
        &mut self,
        set: Set,
        frame: &mut Frame,
        entry: &'static SiteEntry,
    ) -> bool {
        each_built_in!(P => if set == Set::of(P::INDEX) {
            return P::field_mut(&mut self.built_in).zone_begin_shortcut(frame, entry);
        });
        false
    }

    #[inline(always)]
    pub fn end_if_built_in_alone(&mut self, frame: &mut Frame, entry: &'static SiteEntry) -> bool {
        each_built_in!(P => if frame.seen_by == Set::of(P::INDEX) {
            return P::field_mut(&mut self.built_in).zone_end_shortcut(frame, entry);
        });
        false
    }

    #[cfg(feature = "custom")]
    #[inline(always)]
    pub fn begin_if_outside_alone(
        &mut self,
        set: Set,
        frame: &mut Frame,
        entry: &'static SiteEntry,
    ) -> bool {
        self.outside.alone(set, |seat| AnySeat::zone_begin_shortcut(seat, frame, entry))
    }

    #[cfg(feature = "custom")]
    #[inline(always)]
    pub fn end_if_outside_alone(&mut self, frame: &mut Frame, entry: &'static SiteEntry) -> bool {
        self.outside.alone(frame.seen_by, |seat| AnySeat::zone_end_shortcut(seat, frame, entry))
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
