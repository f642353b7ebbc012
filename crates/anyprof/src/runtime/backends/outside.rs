//! The user's own backends, whose types the facade cannot name.

use std::any::TypeId;
use std::ptr;
use std::sync::Mutex;

use anyprof_core::{End, Outcome, Profiler, Span, Thread};
use anyprof_host::{as_internal, clock, grown_to, lasting, lock};

use super::boxed::Boxed;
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
    new_seat: &'static (dyn Fn() -> Boxed + Sync),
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
    let new_seat = move || Boxed::new(Seat::new(Beside { profiler, place, zones: Vec::new() }));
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
        let register = || as_internal(|| lasting(self.profiler.register_site(entry.site)));
        entry.outside.get(self.place).or_else(|| entry.outside.init(self.place, register))
    }

    #[inline(always)]
    fn zone<'a>(&'a mut self, frame: &'a mut Frame) -> &'a mut P::Zone {
        grown_to(&mut self.zones, frame.depth.into())
    }
}

/// One thread's seats for the user's backends.
#[derive(Default)]
pub(crate) struct OutsideSeats {
    /// That of the backend which was installed first. A plain zone can reach it without `dyn`.
    first: Option<Boxed>,
    /// In the order of their indices.
    others: Vec<(usize, Boxed)>,
}

const FIRST: usize = BUILT_IN;

impl OutsideSeats {
    /// Makes the seats of the backends in `set`.
    pub fn add(&mut self, set: Set) {
        for index in (set - Set::BUILT_IN).indices() {
            let Installed { new_seat, .. } = lock(&INSTALLED)[index - BUILT_IN];
            process::guarded(index, || match index {
                FIRST => self.first = Some(new_seat()),
                _ => self.others.push((index, new_seat())),
            });
        }
        self.others.sort_by_key(|&(index, _)| index);
    }

    #[inline(always)]
    pub fn each(&mut self, set: Set, mut call: impl FnMut(&mut dyn AnySeat, usize)) {
        let others = self.others.iter_mut().map(|(index, seat)| (*index, seat));
        for (index, seat) in self.first.iter_mut().map(|seat| (FIRST, seat)).chain(others) {
            if set.has(index) {
                process::guarded(index, || call(seat.get(), index));
            }
        }
    }

    /// The parts of the first seat, if it is for a `P` and has met this site and this depth before.
    #[inline(always)]
    fn first<P: Profiler>(
        &mut self,
        frame: &Frame,
        entry: &'static SiteEntry,
    ) -> Option<Parts<'_, P>> {
        let Seat { thread, storage, .. } = self.first.as_mut()?.downcast::<Seat<P, Beside<P>>>()?;
        let zone = storage.zones.get_mut(usize::from(frame.depth))?;
        Some((storage.profiler, thread, entry.outside.get(storage.place)?, zone))
    }

    /// Begins a plain zone in the first seat if that can be done directly, and tells whether it can.
    #[inline(always)]
    pub fn begin_in_first<P: Profiler>(
        &mut self,
        frame: &Frame,
        entry: &'static SiteEntry,
    ) -> bool {
        let Some((profiler, thread, site, zone)) = self.first::<P>(frame, entry) else {
            return false;
        };
        let mut has_begun = true;
        process::guarded(FIRST, || match profiler.zone_begin_shortcut(thread, site) {
            Some(begun) => *zone = begun,
            None if P::GIVES_PASSES => has_begun = false,
            None => {
                *zone = profiler.zone_begin(thread, site, &Span::new(entry.site), &clock::now())
            }
        });
        has_begun
    }

    /// The same for the end of any zone.
    #[inline(always)]
    pub fn end_in_first<P: Profiler>(&mut self, frame: &Frame) -> bool {
        let Some(entry) = frame.entry else { return false };
        let Some((profiler, thread, site, &mut zone)) = self.first::<P>(frame, entry) else {
            return false;
        };
        process::guarded(FIRST, || {
            if !profiler.zone_end_shortcut(thread, zone) {
                let end = End::new(entry.site, Outcome::Finished);
                profiler.zone_end(thread, site, zone, end, &clock::now());
            }
        });
        true
    }
}

type Parts<'a, P> =
    (&'static P, &'a mut Thread<P>, &'static <P as Profiler>::Site, &'a mut <P as Profiler>::Zone);
