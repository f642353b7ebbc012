//! Lets a site hold state of types that only the user's backends know, one load away.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ptr;
use std::sync::Once;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use anyprof_core::limits::CUSTOM_BACKENDS;

/// The right to one place in every [`ErasedSites`], for values of the type `T`.
pub(super) struct Place<T>(usize, PhantomData<fn(T) -> T>);

impl<T> Place<T> {
    /// A place that has never been given out, for this or any other type.
    pub fn next() -> Option<Self> {
        static GIVEN: AtomicUsize = AtomicUsize::new(0);
        let take = |given| (given < CUSTOM_BACKENDS).then_some(given + 1);
        GIVEN.try_update(Relaxed, Relaxed, take).ok().map(|number| Self(number, PhantomData))
    }

    #[inline(always)]
    pub fn number(self) -> usize {
        self.0 % CUSTOM_BACKENDS
    }
}

impl<T> Clone for Place<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Place<T> {}

pub(crate) struct ErasedSites {
    states: [AtomicPtr<()>; CUSTOM_BACKENDS],
    made: [Once; CUSTOM_BACKENDS],
}

impl Default for ErasedSites {
    fn default() -> Self {
        Self { states: Default::default(), made: [const { Once::new() }; _] }
    }
}

impl ErasedSites {
    #[inline(always)]
    pub(super) fn get<T: Sync>(&self, place: Place<T>) -> Option<&'static T> {
        let state = self.states[place.number()].load(Acquire);
        // SAFETY: only `init` stores there, with this same `Place<T>`, and it stores a `&'static T`.
        unsafe { state.cast::<T>().as_ref() }
    }

    /// Puts what `make` gives in `place`, unless something is there.
    #[cold]
    #[inline(never)]
    pub(super) fn init<T: Sync>(
        &self,
        place: Place<T>,
        make: impl FnOnce() -> &'static T,
    ) -> Option<&'static T> {
        let state = &self.states[place.number()];
        self.made[place.number()]
            .call_once(|| state.store(ptr::from_ref(make()).cast_mut().cast(), Release));
        self.get(place)
    }
}
