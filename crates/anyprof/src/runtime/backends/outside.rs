//! The user's own backends, whose types the facade cannot name.

use std::any::{Any, TypeId};
use std::ptr;
use std::sync::Mutex;

use anyprof_core::Profiler;
use anyprof_core::limits::CUSTOM_BACKENDS;
use anyprof_host::{as_internal, grown_to, lock};

use super::layout::BUILT_IN;
use super::process;
use super::seat::{AnySeat, Seat, Storage};
use super::set::Set;
use super::stored::{Frame, SiteEntry};
use crate::error::Error;

static INSTALLED: Mutex<Vec<Installed>> = Mutex::new(Vec::new());

#[derive(Clone, Copy)]
struct Installed {
    /// Profilers with no fields may share an address, so it takes both to tell one from another.
    identity: (TypeId, usize),
    new_seat: &'static (dyn Fn() -> Box<dyn AnySeat> + Sync),
}

/// Gives `profiler` the next index.
pub(crate) fn install<P: Profiler>(profiler: &'static P) -> Result<(), Error> {
    let mut installed = lock(&INSTALLED);
    let address = if size_of::<P>() == 0 { 0 } else { ptr::from_ref(profiler).addr() };
    let (identity, place) = ((TypeId::of::<P>(), address), installed.len());
    if installed.iter().any(|earlier| earlier.identity == identity) {
        return Err(Error::ProfilerAlreadySet);
    }
    if place == CUSTOM_BACKENDS {
        return Err(Error::TooManyProfilers);
    }
    let new_seat = move || -> Box<dyn AnySeat> {
        Box::new(Seat::new(Beside { profiler, place, zones: Vec::new() }))
    };
    process::list(BUILT_IN + place, profiler);
    installed.push(Installed { identity, new_seat: Box::leak(Box::new(new_seat)) });
    Ok(())
}

pub(crate) fn installed() -> Set {
    Set::below(BUILT_IN + lock(&INSTALLED).len()) - Set::BUILT_IN
}

/// A frame has no field of this backend's type, so its zones lie beside the frames, by depth.
struct Beside<P: Profiler> {
    profiler: &'static P,
    /// Among the user's backends.
    place: usize,
    zones: Vec<P::Zone>,
}

impl<P: Profiler> Storage<P> for Beside<P> {
    #[inline(always)]
    fn index(&self) -> usize {
        BUILT_IN + self.place % CUSTOM_BACKENDS
    }

    #[inline(always)]
    fn profiler(&self) -> &'static P {
        self.profiler
    }

    #[inline(always)]
    fn site(&self, entry: &'static SiteEntry) -> Option<&'static P::Site> {
        let register = || -> &(dyn Any + Send + Sync) {
            as_internal(|| Box::leak(Box::new(self.profiler.register_site(entry.site))))
        };
        entry.outside[self.place % CUSTOM_BACKENDS].get_or_init(register).downcast_ref()
    }

    #[inline(always)]
    fn zone<'a>(&'a mut self, frame: &'a mut Frame) -> &'a mut P::Zone {
        grown_to(&mut self.zones, frame.depth.into())
    }
}

/// One thread's seats for the user's backends.
#[derive(Default)]
pub(crate) struct OutsideSeats([Option<Box<dyn AnySeat>>; CUSTOM_BACKENDS]);

impl OutsideSeats {
    /// Makes the seats of the backends in `set`.
    pub fn add(&mut self, set: Set) {
        for index in (set - Set::BUILT_IN).indices() {
            let Installed { new_seat, .. } = lock(&INSTALLED)[index - BUILT_IN];
            process::guarded(index, || self.0[index - BUILT_IN] = Some(new_seat()));
        }
    }

    #[inline(always)]
    pub fn each(&mut self, set: Set, mut call: impl FnMut(&mut dyn AnySeat, usize)) {
        for index in (set - Set::BUILT_IN).indices() {
            if let Some(Some(seat)) = self.0.get_mut(index - BUILT_IN) {
                process::guarded(index, || call(&mut **seat, index));
            }
        }
    }
}
