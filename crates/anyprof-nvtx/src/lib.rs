//! The NVTX backend. Programs get it through anyprof's feature `nvtx`.
//!
//! An event reaches the tool in one of two ways. A *live* event is a call into the tool at the
//! moment it happens, which costs over a hundred nanoseconds. A *batched* event is timed here, and
//! handed over later with many others. The module `batch` decides which way each event takes.

mod abi;
mod batch;
mod drain;
mod extension;
mod live;
mod sites;
mod tool;
mod warmth;

use anyprof_core::{
    Color, Control, End, Event, Flush, Gpu, Level, Note, Now, OpenZone, Outcome, Profiler, RangeId,
    Site, Span, Thread, Token,
};
use anyprof_host::{as_internal, settings};

pub use crate::batch::{NvtxThread, NvtxZone};
pub use crate::sites::NvtxSite;

/// The backend.
#[derive(Debug)]
pub struct Nvtx;

impl Profiler for Nvtx {
    type Site = NvtxSite;
    type Thread = NvtxThread;
    // The tool gives a batch to whichever thread submits it, so no other thread may take one.
    type Buffer = ();
    type Zone = NvtxZone;

    const WANTS_EVERY_RELEASE: bool = false;

    fn start(&self, control: Control) -> bool {
        if !tool::attach() {
            return false;
        }
        extension::load();
        batch::choose_policy(settings::switch("ANYPROF_NVTX_BATCH").unwrap_or(true));
        control.set_attached(true);
        true
    }

    fn register_site(&self, site: &'static Site) -> NvtxSite {
        NvtxSite::register(site)
    }

    fn thread_begin(&self, thread: &mut Thread<Self>, name: Option<&str>) {
        thread.state.start(thread.os_id);
        if let Some(name) = name {
            self.thread_renamed(thread, name);
        }
    }

    fn thread_renamed(&self, thread: &mut Thread<Self>, name: &str) {
        live::name_thread(thread.os_id, name);
    }

    #[inline(always)]
    fn zone_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &'static NvtxSite,
        span: &Span<'_>,
        now: &Now,
    ) -> NvtxZone {
        thread.state.begin_zone(site, span, now)
    }

    #[inline(always)]
    fn zone_end(
        &self,
        thread: &mut Thread<Self>,
        site: &'static NvtxSite,
        zone: NvtxZone,
        _: End,
        now: &Now,
    ) {
        thread.state.end_zone(site, zone, now);
    }

    #[inline(always)]
    fn zone_begin_shortcut(
        &self,
        thread: &mut Thread<Self>,
        site: &'static NvtxSite,
    ) -> Option<NvtxZone> {
        thread.state.try_begin_zone(site)
    }

    #[inline(always)]
    fn zone_end_shortcut(&self, thread: &mut Thread<Self>, zone: NvtxZone) -> bool {
        thread.state.try_end_zone(zone)
    }

    fn zone_note(
        &self,
        thread: &mut Thread<Self>,
        site: &'static NvtxSite,
        _: &mut NvtxZone,
        note: Note<'_>,
        _: &Now,
    ) {
        let (text, value) = match note {
            Note::Text(text) => (text, None),
            Note::Value(value) => ("value", Some(value)),
            Note::Amount(amount, value) => (amount.name, Some(value)),
            _ => return,
        };
        thread.state.live_mark(site, Some(text), None, value);
    }

    fn range_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &'static NvtxSite,
        _: RangeId,
        span: &Span<'_>,
        _: &Now,
    ) -> Token {
        Token(thread.state.begin_range(site, span), 0)
    }

    fn range_end(
        &self,
        thread: &mut Thread<Self>,
        site: &'static NvtxSite,
        Token(id, _): Token,
        end: End,
        _: &Now,
    ) {
        // A range's name cannot change, and this one must not pass for a quick success.
        if end.outcome == Outcome::Cancelled {
            as_internal(|| {
                let text = format!("{} (cancelled)", site.name);
                thread.state.live_mark(site, Some(&text), None, None);
            });
        }
        thread.state.end_range(site, id);
    }

    #[inline(always)]
    fn event(
        &self,
        Thread { state, .. }: &mut Thread<Self>,
        site: &'static NvtxSite,
        event: Event<'_>,
        now: &Now,
    ) {
        match event {
            Event::Log { level, color, text, is_literal, .. } => {
                let color = color.or(match level {
                    Level::Warn => Some(Color::ORANGE),
                    Level::Error => Some(Color::RED),
                    _ => None,
                });
                // An error may be the program's last words, so it is never held back.
                if is_literal && level != Level::Error {
                    state.mark(site, color, now);
                } else {
                    state.live_mark(site, (!is_literal).then_some(text), color, None);
                }
            }
            Event::Frame { site: series, .. } => state.mark(site, series.color, now),
            // One NaN or infinity would ruin the plot's scale. The facade has logged the first.
            Event::Plot { site: plot, value, color, .. } if value.is_finite() => {
                match site.counter(plot, value) {
                    Some(counter) => state.sample(counter, value, now),
                    None => state.live_mark(site, None, color, Some(value)),
                }
            }
            _ => {}
        }
    }

    fn gpu(&self, gpu: Gpu<'_>) {
        match gpu {
            Gpu::StreamName(stream, name) => live::name_stream(stream, name),
            Gpu::DeviceName(ordinal, name) => live::name_device(ordinal, name),
            _ => {}
        }
    }

    fn flush_thread(&self, thread: &mut Thread<Self>) {
        thread.state.submit();
    }

    fn thread_end(&self, mut thread: Thread<Self>) {
        thread.state.submit();
    }

    fn thread_abandoned(&self, thread: Thread<Self>, open: &[OpenZone<Self>]) {
        let open = open.iter().map(|open| (open.site, open.zone));
        thread.state.submit_for_absent_owner(thread.os_id, open);
    }

    fn flush(&self, cause: Flush) {
        // Also at exit, since an aborting panic and Python's Ctrl-C skip the tool's exit hook.
        if cause.is_last() {
            drain::wait_for_nsys();
        }
    }
}
