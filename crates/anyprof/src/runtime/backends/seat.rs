//! A seat is one backend's place on one thread. It finds that backend's state for the site and the
//! zone of an event, and calls the backend with it.

use std::collections::BTreeMap;
use std::mem;

use anyprof_core::{
    End, Event, Memory, Note, Now, OpenZone, Outcome, Pass, Profiler, RangeId, Thread, Token,
};
use anyprof_host::as_internal;

use super::layout::BuiltIn;
use super::opening::{Opening, Tokens};
use super::passes::{POCKETS, Passes};
use super::stored::{Frame, SiteEntry};

/// Where the facade keeps the state of the backend `P`.
pub(crate) trait Storage<P: Profiler>: Send {
    fn index(&self) -> usize;
    fn profiler(&self) -> &'static P;
    fn site(&self, entry: &'static SiteEntry) -> Option<&'static P::Site>;
    fn zone<'a>(&'a mut self, frame: &'a mut Frame) -> &'a mut P::Zone;
}

/// In the fields that a site and a frame have for each built-in backend.
pub(crate) struct InFields;

impl<P: BuiltIn> Storage<P> for InFields {
    #[inline(always)]
    fn index(&self) -> usize {
        P::INDEX
    }

    #[inline(always)]
    fn profiler(&self) -> &'static P {
        P::PROFILER
    }

    #[inline(always)]
    fn site(&self, entry: &'static SiteEntry) -> Option<&'static P::Site> {
        P::field(&entry.built_in).as_ref()
    }

    #[inline(always)]
    fn zone<'a>(&'a mut self, frame: &'a mut Frame) -> &'a mut P::Zone {
        P::field_mut(&mut frame.built_in)
    }
}

#[repr(C)] // what every zone touches comes first
pub(crate) struct Seat<P: Profiler, S> {
    pub(super) thread: Thread<P>,
    pub(super) storage: S,
    /// The zones that were cut short and whose guards live on, by serial number.
    cut_short: BTreeMap<u32, P::Zone>,
    /// The zone of the pass in each pocket.
    passed: [P::Zone; POCKETS],
}

impl<P: Profiler, S> Seat<P, S> {
    pub fn new(storage: S) -> Self {
        let (cut_short, passed) = Default::default();
        Self { thread: Thread::new(0, 0), storage, cut_short, passed }
    }
}

impl<P: BuiltIn> Default for Seat<P, InFields> {
    fn default() -> Self {
        Self::new(InFields)
    }
}

/// What is taken out of a seat, and why.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Taking {
    /// The buffer, for a visitor.
    Buffer,
    /// Everything, by the thread itself as it ends.
    AtThreadEnd,
    /// Everything, by another thread as the process ends.
    AtProcessEnd,
}

/// What was taken. Calling it hands that to the backend, which can wait until no thread is held up.
pub(crate) type Parcel = Box<dyn FnOnce()>;

/// A [`Seat`] without its types. Each method is the [`Profiler`] method of that name.
pub(crate) trait AnySeat: Send {
    fn thread_begin(&mut self, id: u32, os_id: u32, name: Option<&str>);
    fn thread_renamed(&mut self, name: &str);
    fn zone_begin(&mut self, frame: &mut Frame, opening: &Opening<'_>, now: &Now);
    fn zone_end(
        &mut self,
        frame: &mut Frame,
        entry: &'static SiteEntry,
        outcome: Outcome,
        now: &Now,
    );
    /// Asks for a pass, whose zone is kept here for the site's pocket. Before that, `calls_in_pocket`
    /// are returned if there is a pass to put in their place.
    fn zone_pass(&mut self, entry: &'static SiteEntry, calls_in_pocket: u32) -> Option<Pass<()>>;
    fn zone_begin_late(&mut self, frame: &mut Frame, pocket: usize);
    fn pass_returned(&mut self, pocket: usize, unused: u32);
    /// Remembers the zone in `frame`, for `zone_outlived`.
    fn keep_cut_short(&mut self, frame: &mut Frame, serial: u32);
    fn zone_outlived(&mut self, serial: u32, entry: &'static SiteEntry, now: &Now);
    fn zone_note(&mut self, frame: &mut Frame, note: Note<'_>, now: &Now);
    fn zone_link(&mut self, frame: &mut Frame, link: &mut Tokens, now: &Now);
    fn range_begin(&mut self, id: RangeId, opening: &Opening<'_>, range: &mut Tokens, now: &Now);
    fn range_end(&mut self, entry: &'static SiteEntry, range: &Tokens, outcome: Outcome, now: &Now);
    fn future_begin(&mut self, opening: &Opening<'_>, future: &mut Tokens, now: &Now);
    fn future_end(
        &mut self,
        entry: &'static SiteEntry,
        future: &Tokens,
        outcome: Outcome,
        now: &Now,
    );
    fn event(&mut self, entry: &'static SiteEntry, event: Event<'_>, now: &Now);
    fn memory(&mut self, memory: Memory);
    fn flush_thread(&mut self);
    /// Runs none of the backend's methods. `open` has the thread's open zones.
    fn take(&mut self, taking: Taking, open: &mut [Frame], passes: &mut Passes) -> Parcel;
}

impl<P: Profiler, S: Storage<P>> Seat<P, S> {
    /// What the backend needs to end a range or a future.
    #[inline(always)]
    fn site_and_token(
        &self,
        entry: &'static SiteEntry,
        tokens: &Tokens,
    ) -> Option<(&'static P::Site, Token)> {
        self.storage.site(entry).zip(tokens.get(self.storage.index()))
    }
}

impl<P: Profiler, S: Storage<P>> AnySeat for Seat<P, S> {
    fn thread_begin(&mut self, id: u32, os_id: u32, name: Option<&str>) {
        (self.thread.id, self.thread.os_id) = (id, os_id);
        self.storage.profiler().thread_begin(&mut self.thread, name);
    }

    fn thread_renamed(&mut self, name: &str) {
        self.storage.profiler().thread_renamed(&mut self.thread, name);
    }

    #[inline(always)]
    fn zone_begin(&mut self, frame: &mut Frame, opening: &Opening<'_>, now: &Now) {
        let Some(site) = self.storage.site(opening.entry) else { return };
        let span = opening.span(self.storage.index());
        let zone = self.storage.profiler().zone_begin(&mut self.thread, site, &span, now);
        *self.storage.zone(frame) = zone;
    }

    #[inline(always)]
    fn zone_end(
        &mut self,
        frame: &mut Frame,
        entry: &'static SiteEntry,
        outcome: Outcome,
        now: &Now,
    ) {
        let Some(site) = self.storage.site(entry) else { return };
        let (zone, end) = (*self.storage.zone(frame), End::new(entry.site, outcome));
        self.storage.profiler().zone_end(&mut self.thread, site, zone, end, now);
    }

    #[inline(always)]
    fn zone_pass(&mut self, entry: &'static SiteEntry, calls_in_pocket: u32) -> Option<Pass<()>> {
        let site = self.storage.site(entry).filter(|_| P::GIVES_PASSES)?;
        let pass = self.storage.profiler().zone_pass(&mut self.thread, site)?;
        let pocket = Passes::pocket_for(entry);
        self.pass_returned(pocket, calls_in_pocket);
        self.passed[pocket] = pass.zone;
        Some(Pass::new(pass.calls, (), pass.clock, pass.reading))
    }

    fn zone_begin_late(&mut self, frame: &mut Frame, pocket: usize) {
        let zone = self.storage.profiler().zone_begin_late(&mut self.thread, self.passed[pocket]);
        *self.storage.zone(frame) = zone;
    }

    fn pass_returned(&mut self, pocket: usize, unused: u32) {
        if unused > 0 {
            self.storage.profiler().pass_returned(
                &mut self.thread.buffer,
                self.passed[pocket],
                unused,
            );
        }
    }

    fn keep_cut_short(&mut self, frame: &mut Frame, serial: u32) {
        as_internal(|| self.cut_short.insert(serial, *self.storage.zone(frame)));
    }

    fn zone_outlived(&mut self, serial: u32, entry: &'static SiteEntry, now: &Now) {
        let zone = as_internal(|| self.cut_short.remove(&serial));
        let Some((site, zone)) = self.storage.site(entry).zip(zone) else { return };
        let end = End::new(entry.site, Outcome::Finished);
        self.storage.profiler().zone_outlived(&mut self.thread, site, zone, end, now);
    }

    #[inline(always)]
    fn zone_note(&mut self, frame: &mut Frame, note: Note<'_>, now: &Now) {
        let Some(site) = frame.entry.and_then(|entry| self.storage.site(entry)) else { return };
        let profiler = self.storage.profiler();
        profiler.zone_note(&mut self.thread, site, self.storage.zone(frame), note, now);
    }

    #[inline(always)]
    fn zone_link(&mut self, frame: &mut Frame, link: &mut Tokens, now: &Now) {
        let (profiler, index) = (self.storage.profiler(), self.storage.index());
        link.set(index, profiler.zone_link(&mut self.thread, self.storage.zone(frame), now));
    }

    #[inline(always)]
    fn range_begin(&mut self, id: RangeId, opening: &Opening<'_>, range: &mut Tokens, now: &Now) {
        let Some(site) = self.storage.site(opening.entry) else { return };
        let (profiler, index) = (self.storage.profiler(), self.storage.index());
        range.set(
            index,
            profiler.range_begin(&mut self.thread, site, id, &opening.span(index), now),
        );
    }

    #[inline(always)]
    fn range_end(
        &mut self,
        entry: &'static SiteEntry,
        range: &Tokens,
        outcome: Outcome,
        now: &Now,
    ) {
        let Some((site, token)) = self.site_and_token(entry, range) else { return };
        let end = End::new(entry.site, outcome);
        self.storage.profiler().range_end(&mut self.thread, site, token, end, now);
    }

    #[inline(always)]
    fn future_begin(&mut self, opening: &Opening<'_>, future: &mut Tokens, now: &Now) {
        let Some(site) = self.storage.site(opening.entry) else { return };
        let (profiler, index) = (self.storage.profiler(), self.storage.index());
        future.set(index, profiler.future_begin(&mut self.thread, site, &opening.span(index), now));
    }

    #[inline(always)]
    fn future_end(
        &mut self,
        entry: &'static SiteEntry,
        future: &Tokens,
        outcome: Outcome,
        now: &Now,
    ) {
        let Some((site, token)) = self.site_and_token(entry, future) else { return };
        let end = End::new(entry.site, outcome);
        self.storage.profiler().future_end(&mut self.thread, site, token, end, now);
    }

    #[inline(always)]
    fn event(&mut self, entry: &'static SiteEntry, event: Event<'_>, now: &Now) {
        let Some(site) = self.storage.site(entry) else { return };
        self.storage.profiler().event(&mut self.thread, site, event, now);
    }

    #[inline(always)]
    fn memory(&mut self, memory: Memory) {
        self.storage.profiler().memory(Some(&mut self.thread), memory);
    }

    fn flush_thread(&mut self) {
        self.storage.profiler().flush_thread(&mut self.thread);
    }

    fn take(&mut self, taking: Taking, open: &mut [Frame], passes: &mut Passes) -> Parcel {
        let (profiler, index, id) = (self.storage.profiler(), self.storage.index(), self.thread.id);
        let seen = open.iter_mut().filter(|frame| frame.seen_by.has(index));
        let mut open: Vec<_> = seen
            .filter_map(|frame| {
                Some(OpenZone::new(self.storage.site(frame.entry?)?, *self.storage.zone(frame)))
            })
            .collect();
        let mut unused = [0; POCKETS];
        if passes.backend.has(index) {
            unused = passes.pockets.each_mut().map(|pocket| mem::take(&mut pocket.calls));
            open.extend(passes.open.take().and_then(|pocket| {
                let site = self.storage.site(passes.pockets[pocket].entry?)?;
                Some(OpenZone::new(site, self.passed[pocket]))
            }));
        }
        let void_passes = self.passed.into_iter().zip(unused).filter(|&(_, unused)| unused > 0);
        let settle = move |buffer: &mut P::Buffer| {
            void_passes.for_each(|(zone, unused)| profiler.pass_returned(buffer, zone, unused));
        };
        if taking == Taking::Buffer {
            let mut buffer = mem::take(&mut self.thread.buffer);
            return Box::new(move || {
                settle(&mut buffer);
                profiler.collect(id, buffer, &open);
            });
        }
        let mut thread = mem::replace(&mut self.thread, Thread::new(0, 0));
        Box::new(move || {
            settle(&mut thread.buffer);
            match taking {
                Taking::AtThreadEnd => profiler.thread_end(thread),
                _ => profiler.thread_abandoned(thread, &open),
            }
        })
    }
}
