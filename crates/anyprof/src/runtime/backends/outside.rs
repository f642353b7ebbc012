//! The user's own backends, whose types the facade cannot name.

use std::any::TypeId;
use std::ptr;
use std::sync::Mutex;

use anyprof_core::Profiler;
use anyprof_host::{as_internal, grown_to, lock};

use super::erased::Place;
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
    let identity = (TypeId::of::<P>(), address);
    if installed.iter().any(|earlier| earlier.identity == identity) {
        return Err(Error::ProfilerAlreadySet);
    }
    let place = Place::next().ok_or(Error::TooManyProfilers)?;
    let new_seat = move || -> Box<dyn AnySeat> {
        Box::new(Seat::new(Beside { profiler, place, zones: Vec::new() }))
    };
    process::list(BUILT_IN + place.number(), profiler);
    installed.push(Installed { identity, new_seat: Box::leak(Box::new(new_seat)) });
    Ok(())
}

pub(crate) fn installed() -> Set {
    Set::below(BUILT_IN + lock(&INSTALLED).len()) - Set::BUILT_IN
}

/// A frame has no field of this backend's type, so its zones lie beside the frames, by depth.
struct Beside<P: Profiler> {
    profiler: &'static P,
    place: Place<P::Site>,
    zones: Vec<P::Zone>,
}

impl<P: Profiler> Storage<P> for Beside<P> {
    const IS_BEHIND_DYN: bool = true;

    #[inline(always)]
    fn index(&self) -> usize {
        BUILT_IN + self.place.number()
    }

    #[inline(always)]
    fn profiler(&self) -> &'static P {
        self.profiler
    }

    #[inline(always)]
    fn site(&self, entry: &'static SiteEntry) -> Option<&'static P::Site> {
        let register =
            || as_internal(|| &*Box::leak(Box::new(self.profiler.register_site(entry.site))));
        entry.outside.get_or_init(self.place, register)
    }

    #[inline(always)]
    fn zone<'a>(&'a mut self, frame: &'a mut Frame) -> &'a mut P::Zone {
        grown_to(&mut self.zones, frame.depth.into())
    }
}

/// One thread's seats for the user's backends.
#[derive(Default)]
pub(crate) struct OutsideSeats(Vec<(usize, Box<dyn AnySeat>)>);

impl OutsideSeats {
    /// Makes the seats of the backends in `set`.
    pub fn add(&mut self, set: Set) {
        for index in (set - Set::BUILT_IN).indices() {
            let Installed { new_seat, .. } = lock(&INSTALLED)[index - BUILT_IN];
            process::guarded(index, || self.0.push((index, new_seat())));
        }
        self.0.sort_by_key(|&(index, _)| index);
    }

    /// Calls `call` if `set` is just the first of these seats, and tells whether it did.
    #[inline(always)]
    pub fn alone(&mut self, set: Set, call: impl FnOnce(&mut dyn AnySeat) -> bool) -> bool {
        let Some((index, seat)) = self.0.first_mut().filter(|(index, _)| set == Set::of(*index))
        else {
            return false;
        };
        process::guarded(*index, || _ = call(&mut **seat));
        true
    }

    #[inline(always)]
    pub fn each(&mut self, set: Set, mut call: impl FnMut(&mut dyn AnySeat, usize)) {
        for &mut (index, ref mut seat) in &mut self.0 {
            if set.has(index) {
                process::guarded(index, || call(&mut **seat, index));
            }
        }
    }
}
