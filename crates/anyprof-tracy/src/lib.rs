//! The Tracy backend. Programs get it through anyprof's feature `tracy`.
//!
//! Events go straight to Tracy's client library. Its connection does not: viewers reach our own
//! socket, and `relay` passes the bytes on. That is how Tracy starts only when a viewer comes, how
//! a backlog is seen, and how exit knows that everything has arrived.

mod backlog;
mod client;
mod gpu;
mod link;
mod names;
mod platform;
mod probe;
mod relay;
mod settings;

use std::sync::atomic::Ordering::{AcqRel, Release};

use anyprof_core::{
    Control, End, Event, Flush, Gpu, Kind, Memory, Note, Now, OpenZone, ProcessEvent, Profiler,
    RangeId, Site, Span, Thread, Token, Value,
};

use crate::backlog::{ITEM_BYTES, Meter};
use crate::names::SiteNames;

/// The token of a range that is shown as a frame. Section ids have only 32 bits.
const FRAME_TOKEN: Token = Token(u64::MAX, 0);

/// The backend.
#[derive(Debug)]
pub struct Tracy;

/// What the backend keeps for each thread.
#[derive(Default)]
pub struct TracyThread {
    meter: Meter,
    name: Option<String>,
    is_introduced: bool,
}

impl TracyThread {
    fn count(&mut self, bytes: usize) {
        if !std::mem::replace(&mut self.is_introduced, true) {
            anyprof_host::as_internal(|| client::introduce_thread(self.name.as_deref()));
        }
        self.meter.add(bytes);
    }
}

impl Profiler for Tracy {
    type Site = SiteNames;
    type Thread = TracyThread;
    type Buffer = ();
    type Zone = Option<client::Zone>;

    const WANTS_GPU_TIMES: bool = true;

    fn start(&self, control: Control) -> bool {
        link::start(&settings::Settings::read(), control)
    }

    fn register_site(&self, site: &'static Site) -> SiteNames {
        SiteNames::new(site)
    }

    fn thread_begin(&self, thread: &mut Thread<Self>, name: Option<&str>) {
        thread.state.name = name.map(str::to_owned);
    }

    fn thread_renamed(&self, thread: &mut Thread<Self>, name: &str) {
        (thread.state.name, thread.state.is_introduced) = (Some(name.to_owned()), false);
    }

    fn zone_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &'static SiteNames,
        span: &Span<'_>,
        _: &Now,
    ) -> Self::Zone {
        let location = site.location(span);
        let name = span.formatted_name.or(location.stands_in_for);
        thread.state.count(location.zone_bytes + name.map_or(0, str::len));
        let zone = client::Zone::begin(location.source, span.site.callstack);
        if let Some(name) = name {
            zone.rename(name);
        }
        if let Some(color) = span.color.filter(|_| span.color != location.color) {
            zone.recolor(color);
        }
        Some(zone)
    }

    fn zone_end(
        &self,
        _: &mut Thread<Self>,
        _: &'static SiteNames,
        zone: Self::Zone,
        _: End,
        _: &Now,
    ) {
        if let Some(zone) = zone {
            zone.end();
        }
    }

    fn zone_note(
        &self,
        thread: &mut Thread<Self>,
        _: &'static SiteNames,
        zone: &mut Self::Zone,
        note: Note<'_>,
        _: &Now,
    ) {
        let Some(zone) = *zone else { return };
        thread.state.count(ITEM_BYTES);
        match note {
            Note::Text(text) => {
                zone.add_text(text);
                thread.state.meter.add_text(text);
            }
            Note::Value(Value::Uint(number)) => zone.add_value(number),
            Note::Value(Value::Int(number @ 0..)) => zone.add_value(number as u64),
            Note::Value(value) => anyprof_host::as_internal(|| zone.add_text(&value.to_string())),
            _ => {}
        }
    }

    fn range_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &'static SiteNames,
        _: RangeId,
        span: &Span<'_>,
        _: &Now,
    ) -> Token {
        thread.state.count(2 * ITEM_BYTES + span.name().len());
        // The frames of one series must not overlap, so one that would becomes a section.
        if span.site.kind == Kind::FrameRange {
            let series = site.frame_range();
            if !series.is_open.swap(true, AcqRel) {
                client::frame_start(series.name);
                return FRAME_TOKEN;
            }
        }
        Token(client::section_enter(span.name()).into(), 0)
    }

    fn range_end(
        &self,
        _: &mut Thread<Self>,
        site: &'static SiteNames,
        token: Token,
        _: End,
        _: &Now,
    ) {
        if token == FRAME_TOKEN {
            let series = site.frame_range();
            client::frame_end(series.name);
            series.is_open.store(false, Release);
        } else {
            client::section_leave(token.0 as u32);
        }
    }

    fn event(
        &self,
        thread: &mut Thread<Self>,
        site: &'static SiteNames,
        event: Event<'_>,
        _: &Now,
    ) {
        thread.state.count(ITEM_BYTES);
        match event {
            Event::Log { level, color, text, .. } => {
                client::message(level, color, text);
                thread.state.meter.add_text(text);
            }
            Event::Plot { value, color, .. } => client::plot(site.plot(color), value),
            Event::Frame { .. } => client::frame_mark(site.frame()),
            _ => {}
        }
    }

    fn memory(&self, thread: Option<&mut Thread<Self>>, memory: Memory) {
        match memory {
            Memory::Alloc { address, bytes } => {
                // The free of this address may have been missed, in a pause for instance. The
                // viewer ignores an unknown free, but ends the capture on a second allocation.
                client::free(address);
                client::alloc(address, bytes);
            }
            Memory::Free { address } => client::free(address),
            _ => {}
        }
        match thread {
            Some(thread) => thread.state.meter.add(2 * ITEM_BYTES),
            None => backlog::add(2 * ITEM_BYTES),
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
            ProcessEvent::InForkedChild => link::after_fork_in_child(),
            _ => {}
        }
    }

    fn thread_abandoned(&self, _: Thread<Self>, open: &[OpenZone<Self>]) {
        if !open.is_empty() {
            link::note_unfinished_zone();
        }
    }

    fn flush(&self, cause: Flush) {
        if cause.is_last() { link::finish() } else { link::flush() }
    }
}
