//! A seat of any type, which can be turned back into that type without a call through `dyn Any`.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::ptr;

use super::seat::AnySeat;

pub(super) struct Boxed {
    type_id: &'static TypeId,
    seat: Box<dyn AnySeat>,
}

impl Boxed {
    pub fn new<S: AnySeat + 'static>(seat: S) -> Self {
        Self { type_id: const { &TypeId::of::<S>() }, seat: Box::new(seat) }
    }

    #[inline(always)]
    pub fn get(&mut self) -> &mut dyn AnySeat {
        &mut *self.seat
    }

    #[inline(always)]
    pub fn downcast<S: 'static>(&mut self) -> Option<&mut S> {
        let seat = ptr::from_mut(&mut *self.seat).cast::<S>();
        let wanted = const { &TypeId::of::<S>() };
        // The addresses nearly always agree, and take fewer instructions to compare.
        let is_it = ptr::eq(self.type_id, wanted) || {
            std::hint::cold_path();
            self.type_id == wanted
        };
        // SAFETY: `new` stored the id of the seat's own type, and `self` is borrowed mutably.
        is_it.then(|| unsafe { &mut *seat })
    }
}
