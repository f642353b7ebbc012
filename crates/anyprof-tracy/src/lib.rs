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

use std::sync::atomic::Ordering::{AcqRel, Release};

use anyprof_core::{
    Color, Event, Flush, GpuEvent, Kind, Memory, Profiler, RangeId, Site, Span, Thread,
    ThreadFlush, Value,
};

use crate::backlog::{ITEM_BYTES, Meter};
pub use crate::link::{after_fork_in_child, before_fork, start};
use crate::names::Location;

/// The token of a range that is shown as a frame. Section ids have only 32 bits.
const FRAME_TOKEN: u64 = u64::MAX;

/// The backend. It may be called only once [`start`] has reported it attached.
#[derive(Debug)]
pub struct Tracy;

/// What the backend keeps for each thread.
#[derive(Default)]
pub struct TracyThread {
    zones: Vec<client::Zone>,
    meter: Meter,
}

impl TracyThread {
    #[inline(always)]
    fn begin(&mut self, location: &Location, callstack: u8, name: Option<&str>) -> client::Zone {
        let zone = client::Zone::begin(location.source, callstack);
        self.zones.push(zone);
        if let Some(name) = name {
            zone.rename(name);
        }
        self.meter.add(location.zone_bytes + name.map_or(0, |name| ITEM_BYTES + name.len()));
        zone
    }

    #[cold]
    #[inline(never)]
    fn begin_in_full(&mut self, site: &'static Site, name: Option<&str>, color: Option<Color>) {
        let location = names::location(&Span { site, formatted_name: name, color });
        let zone = self.begin(location, site.callstack, name.or(location.stands_in_for));
        if let Some(color) = color.filter(|_| color != location.color) {
            zone.recolor(color);
            self.meter.add(ITEM_BYTES);
        }
    }

    #[inline]
    fn add_text(&mut self, text: &str) {
        if let Some(zone) = self.zones.last() {
            zone.add_text(text);
            self.meter.add_text(text);
        }
    }
}

impl Profiler<TracyThread> for Tracy {
    #[inline(always)]
    fn zone_begin(&self, Thread { state, .. }: &mut Thread<TracyThread>, span: &Span<'_>) {
        match names::plain_location(span.site, span.color) {
            Some(location) => _ = state.begin(location, 0, span.formatted_name),
            None => state.begin_in_full(span.site, span.formatted_name, span.color),
        }
    }

    #[inline(always)]
    fn zone_end(&self, thread: &mut Thread<TracyThread>, _: &'static Site) {
        if let Some(zone) = thread.state.zones.pop() {
            zone.end();
        }
    }

    fn range_begin(&self, thread: &mut Thread<TracyThread>, _: RangeId, span: &Span<'_>) -> u64 {
        thread.state.meter.add(ITEM_BYTES);
        thread.state.meter.add_text(span.name());
        // The frames of one series must not overlap, so one that would becomes a section.
        if span.site.kind == Kind::FrameRange {
            let series = names::frame_range(span.site);
            if !series.is_open.swap(true, AcqRel) {
                client::frame_start(series.name);
                return FRAME_TOKEN;
            }
        }
        client::section_enter(span.name()).into()
    }

    fn range_end(&self, _: &mut Thread<TracyThread>, _: RangeId, site: &'static Site, token: u64) {
        if token == FRAME_TOKEN {
            let series = names::frame_range(site);
            client::frame_end(series.name);
            series.is_open.store(false, Release);
        } else {
            client::section_leave(token as u32);
        }
    }

    #[inline(always)]
    fn event(&self, Thread { state, .. }: &mut Thread<TracyThread>, event: Event<'_>) {
        match event {
            Event::Text(text) => state.add_text(text),
            Event::Value(value) => match (state.zones.last(), value) {
                (Some(zone), Value::Uint(number)) => zone.add_value(number),
                (Some(zone), Value::Int(number @ 0..)) => zone.add_value(number as u64),
                // Tracy's zone values are unsigned integers.
                _ => state.add_text(&value.to_string()),
            },
            Event::Log { level, color, text, .. } => {
                client::message(level, color, text);
                return state.meter.add_text(text);
            }
            Event::Plot { site, value, color } => client::plot(names::plot(site, color), value),
            Event::Frame(site) => client::frame_mark(names::frame(site)),
            Event::ThreadName(name) => client::introduce_thread(name),
            _ => {}
        }
        state.meter.add(ITEM_BYTES);
    }

    fn memory(&self, thread: Option<&mut Thread<TracyThread>>, memory: Memory) {
        match memory {
            Memory::Alloc { address, bytes } => {
                // The free of this address may have been missed, in a pause for instance. The
                // viewer ignores an unknown free, but ends the capture on a second allocation.
                client::free(address);
                client::alloc(address, bytes);
            }
            Memory::Free { address } => client::free(address),
        }
        match thread {
            Some(thread) => thread.state.meter.add(2 * ITEM_BYTES),
            None => backlog::add(2 * ITEM_BYTES),
        }
    }

    fn gpu(&self, event: &GpuEvent<'_>) {
        gpu::send(event);
    }

    fn flush_thread(&self, thread: &mut Thread<TracyThread>, cause: ThreadFlush) {
        thread.state.meter.settle();
        if cause == ThreadFlush::ProcessExit && !thread.state.zones.is_empty() {
            link::note_unfinished_zone();
        }
    }

    fn flush(&self, cause: Flush) {
        match cause {
            Flush::Requested => link::flush(),
            Flush::Exit => link::finish(),
        }
    }
}
