//! The Tracy backend. Programs get it through anyprof's feature `tracy`.
//!
//! Events go straight to Tracy's client library, through `client`. Its connection does not: viewers
//! reach our own socket, and `link` passes the bytes on. That is how Tracy starts only when a viewer
//! comes, how a backlog is seen, and how exit knows that everything has arrived.

mod backlog;
mod client;
mod connection;
mod gpu;
mod link;
mod locks;
mod ranges;
mod settings;
mod sites;
mod zones;

use anyprof_core::{
    Control, End, Event, Flush, Gpu, Memory, Note, Now, OpenZone, ProcessEvent, Profiler, RangeId,
    Site, Span, Thread, Token,
};
use anyprof_host::os;

use crate::client::lock::User;
use crate::client::thread::KnownThread;
use crate::client::{events, serial_events};
use crate::settings::Settings;
pub use crate::sites::TracySite;
pub use crate::zones::TracyZone;

/// The backend. Until a viewer has connected, it ignores every event.
#[derive(Debug)]
pub struct Tracy;

/// What the Tracy backend keeps for each thread.
#[derive(Default)]
pub struct TracyThread {
    sections: ranges::SectionNumbers,
    locks: locks::Uses,
}

impl Profiler for Tracy {
    type Site = TracySite;
    type Thread = TracyThread;
    type Buffer = ();
    type Zone = TracyZone;

    const WANTS_GPU_TIMES: bool = true;

    fn start(&self, control: Control) -> bool {
        let settings = Settings::read();
        if !settings.appends {
            client::forbid_appending();
        }
        link::start(settings, control)
    }

    fn register_site(&self, site: &'static Site) -> TracySite {
        TracySite::new(site)
    }

    fn thread_begin(&self, _: &mut Thread<Self>, name: Option<&str>) {
        name.inspect(|name| client::thread::set_name(name));
        // The facade ends the thread's zones before it loses the thread-locals that are made here.
        KnownThread::get();
    }

    fn thread_renamed(&self, _: &mut Thread<Self>, name: &str) {
        client::thread::set_name(name);
    }

    #[inline(always)]
    fn zone_begin(
        &self,
        _: &mut Thread<Self>,
        site: &'static TracySite,
        span: &Span<'_>,
        now: &Now,
    ) -> TracyZone {
        TracyZone::begin(site, span, now)
    }

    #[inline(always)]
    fn zone_end(
        &self,
        _: &mut Thread<Self>,
        _: &'static TracySite,
        zone: TracyZone,
        _: End,
        now: &Now,
    ) {
        zone.end(now);
    }

    #[inline(always)]
    fn zone_begin_shortcut(
        &self,
        _: &mut Thread<Self>,
        site: &'static TracySite,
    ) -> Option<TracyZone> {
        TracyZone::try_begin(site)
    }

    #[inline(always)]
    fn zone_end_shortcut(&self, _: &mut Thread<Self>, zone: TracyZone) -> bool {
        zone.try_end()
    }

    #[inline(always)]
    fn zone_note(
        &self,
        _: &mut Thread<Self>,
        _: &'static TracySite,
        zone: &mut TracyZone,
        note: Note<'_>,
        _: &Now,
    ) {
        zone.add(note);
    }

    #[inline]
    fn range_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &'static TracySite,
        _: RangeId,
        span: &Span<'_>,
        now: &Now,
    ) -> Token {
        ranges::begin(&mut thread.state.sections, site, span, now)
    }

    #[inline]
    fn range_end(
        &self,
        _: &mut Thread<Self>,
        site: &'static TracySite,
        token: Token,
        _: End,
        now: &Now,
    ) {
        ranges::end(site, token, now);
    }

    #[inline(always)]
    fn event(
        &self,
        thread: &mut Thread<Self>,
        site: &'static TracySite,
        event: Event<'_>,
        now: &Now,
    ) {
        match event {
            Event::Log { level, color: None, is_literal: true, .. } => {
                events::literal_message(level, site.literal(), now)
            }
            Event::Log { level, color, text, .. } => events::message(level, color, text, now),
            Event::Plot { value, color, .. } => match value.to_i64() {
                Some(integer) => events::plot_integer(site.plot(color), integer, now),
                None => events::plot_float(site.plot(color), value.to_f64(), now),
            },
            Event::Frame { .. } => serial_events::frame_mark(site.frames()),
            Event::Lock { site: facts, step, is_shared: is_reader, word, .. } => {
                let user = User { thread: thread.os_id, is_reader };
                thread.state.locks.record(&locks::Step { step, site, facts, word, user });
            }
            _ => {}
        }
    }

    #[inline]
    fn memory(&self, thread: Option<&mut Thread<Self>>, memory: Memory) {
        let thread = thread.map_or_else(os::thread_id, |thread| thread.os_id);
        match memory {
            Memory::Alloc { address, bytes } => {
                // The free of this address may have been missed, in a pause for instance. A viewer
                // ends the capture on a second allocation, unless the relay has told it not to.
                if link::is_direct() {
                    serial_events::free(thread, address);
                }
                serial_events::allocation(thread, address, bytes);
            }
            Memory::Free { address } => serial_events::free(thread, address),
            _ => {}
        }
    }

    fn gpu(&self, gpu: Gpu<'_>) {
        if let Gpu::Reached(event) = gpu {
            gpu::send(event);
        }
    }

    fn process(&self, event: ProcessEvent) {
        match event {
            ProcessEvent::BeforeFork => link::before_fork(),
            ProcessEvent::InForkedChild => link::in_forked_child(),
            _ => {}
        }
    }

    fn thread_abandoned(&self, _: Thread<Self>, open: &[OpenZone<Self>]) {
        if !open.is_empty() {
            link::note_open_zone();
        }
    }

    fn flush(&self, cause: Flush) {
        if cause.is_last() { link::finish() } else { link::flush() }
    }
}
