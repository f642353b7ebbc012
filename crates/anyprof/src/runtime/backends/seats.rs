//! All the seats of one thread, and the loop over them.

use super::layout::{BuiltIn, FieldKind, Fields};
#[cfg(feature = "custom")]
use super::outside::OutsideSeats;
use super::seat::{InFields, Seat};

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
