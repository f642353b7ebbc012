//! The built-in recorder, which makes the report. Programs get it through anyprof's feature
//! `recorder`.
//!
//! Each thread adds to figures of its own, in its `Buffer`. When a thread ends or a report is due,
//! the facade hands the buffers over, and they are merged into the totals that reports are made of.
//!
//! | Stage | Modules |
//! |---|---|
//! | on the program's threads | `zones`, `lifetimes`, `frames`, `locks`, `plots`, `logs` |
//! | the shape of the call tree, shared | `places` |
//! | merging | `totals`, `threads` |
//! | reports | `summary`, `delivery` |
#![deny(unsafe_code)]

mod amounts;
mod clocks;
mod coverage;
mod delivery;
mod durations;
mod figures;
mod frames;
mod gpu;
mod labels;
mod lifetimes;
mod locks;
mod logs;
mod pauses;
mod places;
mod plots;
mod slowest;
mod storage;
mod summary;
mod threads;
mod totals;
mod zones;

use std::sync::atomic::AtomicUsize;

use anyprof_core::{
    Control, End, Event, Flush, Gpu, Kind, Level, LockStep, Memory, Note, Now, OpenZone, Outcome,
    Parent, Pass, ProcessEvent, Profiler, RangeId, Site, Span, Thread, Token,
};
use anyprof_host::{PerName, clock};
pub use anyprof_report::{Report, Row};

use crate::delivery::with_totals;
pub use crate::delivery::{report, take_report};
use crate::figures::Buffer;
use crate::frames::{Frames, Series};
use crate::labels::Named;
use crate::lifetimes::Lifetimes;
use crate::locks::LockUse;
use crate::logs::Messages;
use crate::places::PlaceId;
use crate::plots::Samples;
use crate::zones::{Position, Zone};

/// The backend.
#[derive(Debug)]
pub struct Recorder;

/// What the recorder keeps for each site.
pub struct RecordedSite {
    /// A copy of the site's id, which saves the hot path a load.
    id: u32,
    /// The plot or the lock that the site belongs to.
    name: Named,
    series: Option<&'static Series>,
}

impl Profiler for Recorder {
    type Site = RecordedSite;
    type Thread = Position;
    type Buffer = Buffer;
    type Zone = Zone;

    const WANTS_GPU_TIMES: bool = true;
    const WANTS_EVERY_RELEASE: bool = false;
    const GIVES_PASSES: bool = true;
    const OUTLIVES_TEARDOWN: bool = true;
    const LOWEST_LOG_LEVEL: Level = Level::Warn;

    fn start(&self, control: Control) -> bool {
        delivery::start(control);
        control.set_attached(true);
        true
    }

    fn register_site(&self, site: &'static Site) -> RecordedSite {
        static PLOTS: PerName<Named> = PerName::new();
        static LOCKS: PerName<Named> = PerName::new();
        static SERIES: PerName<Series> = PerName::new();
        let named = |index| Named { index, first_site: site };
        let name = match site.kind {
            Kind::Plot => *PLOTS.get_or_init(site, named),
            Kind::Mutex | Kind::RwLock => *LOCKS.get_or_init(site, named),
            _ => named(0),
        };
        let series = matches!(site.kind, Kind::Frame | Kind::FrameRange)
            .then(|| SERIES.get_or_init(site, |index| Series::new(named(index))));
        RecordedSite { id: site.id, name, series }
    }

    fn thread_begin(&self, thread: &mut Thread<Self>, name: Option<&str>) {
        thread.buffer.began = Some(clock::ticks());
        thread.buffer.new_name = name.map(str::to_owned);
    }

    fn thread_renamed(&self, thread: &mut Thread<Self>, name: &str) {
        thread.buffer.new_name = Some(name.to_owned());
    }

    #[inline(always)]
    fn zone_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &'static RecordedSite,
        span: &Span<'_>,
        now: &Now,
    ) -> Zone {
        thread.buffer.zones.begin(&mut thread.state, site.id, span, now)
    }

    #[inline(always)]
    fn zone_end(
        &self,
        Thread { state, buffer, .. }: &mut Thread<Self>,
        _: &'static RecordedSite,
        zone: Zone,
        end: End,
        now: &Now,
    ) {
        if end.outcome == Outcome::CutShort {
            buffer.zones.cut_short(state, zone);
            range(buffer, end.site).begin(zone.begin);
        } else {
            buffer.zones.end(state, end.site, zone, now);
        }
    }

    #[inline(always)]
    fn zone_begin_shortcut(
        &self,
        Thread { state, buffer, .. }: &mut Thread<Self>,
        site: &'static RecordedSite,
    ) -> Option<Zone> {
        buffer.zones.try_begin(state, site.id, state.innermost, clock::ticks_with_no_call)
    }

    #[inline(always)]
    fn zone_end_shortcut(&self, thread: &mut Thread<Self>, zone: Zone) -> bool {
        thread.buffer.zones.try_end(&mut thread.state, zone, clock::ticks_with_no_call)
    }

    #[inline(always)]
    fn zone_pass(
        &self,
        thread: &mut Thread<Self>,
        site: &'static RecordedSite,
    ) -> Option<Pass<Zone>> {
        thread.buffer.zones.pass(&thread.state, site.id)
    }

    fn zone_begin_late(&self, thread: &mut Thread<Self>, zone: Zone) -> Zone {
        let caller = std::mem::replace(&mut thread.state.innermost, zone.place());
        Zone::untimed(zone.place(), caller, zone.begin)
    }

    fn pass_returned(&self, buffer: &mut Buffer, zone: Zone, unused: u32) {
        if let Some(calls) = buffer.zones.table.rows.get_mut(zone.place().index()) {
            calls.pace.take_pass_back(unused);
        }
    }

    fn zone_outlived(
        &self,
        thread: &mut Thread<Self>,
        _: &'static RecordedSite,
        zone: Zone,
        end: End,
        now: &Now,
    ) {
        range(&mut thread.buffer, end.site).end(zone.begin, now.ticks(), Outcome::Finished, &[]);
    }

    #[inline]
    fn zone_note(
        &self,
        thread: &mut Thread<Self>,
        _: &'static RecordedSite,
        zone: &mut Zone,
        note: Note<'_>,
        _: &Now,
    ) {
        match note {
            Note::Text(text) => *zone = thread.state.offer_text(*zone, text),
            Note::Amount(site, value) => {
                if let Some(calls) = thread.buffer.zones.table.at(zone.place()) {
                    calls.amounts.add(site, value);
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn zone_link(&self, _: &mut Thread<Self>, zone: &mut Zone, _: &Now) -> Token {
        zone.place().token(0)
    }

    fn range_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &'static RecordedSite,
        _: RangeId,
        span: &Span<'_>,
        now: &Now,
    ) -> Token {
        if let Some(series) = site.series {
            thread.state.frames.begin(series, now.ticks());
            return PlaceId::NOWHERE.token(now.ticks());
        }
        range(&mut thread.buffer, span.site).begin(now.ticks());
        match span.parent {
            Parent::Zone(_) if span.site.kind == Kind::Range => begin_in_tree(thread, span, now),
            _ => PlaceId::NOWHERE.token(now.ticks()),
        }
    }

    fn range_end(
        &self,
        thread: &mut Thread<Self>,
        site: &'static RecordedSite,
        token @ Token(_, begin): Token,
        end: End,
        now: &Now,
    ) {
        let Thread { state, buffer, .. } = thread;
        if let Some(series) = site.series {
            let frames = frames(buffer, series);
            return state.frames.end(series, frames, state.innermost, begin, now.ticks());
        }
        range(buffer, end.site).end(begin, now.ticks(), end.outcome, &[]);
        end_in_tree(thread, token, end, now);
    }

    fn future_begin(
        &self,
        thread: &mut Thread<Self>,
        _: &'static RecordedSite,
        span: &Span<'_>,
        now: &Now,
    ) -> Token {
        begin_in_tree(thread, span, now)
    }

    fn future_end(
        &self,
        thread: &mut Thread<Self>,
        _: &'static RecordedSite,
        token: Token,
        end: End,
        now: &Now,
    ) {
        end_in_tree(thread, token, end, now);
    }

    #[inline(always)]
    fn event(
        &self,
        thread: &mut Thread<Self>,
        recorded: &'static RecordedSite,
        event: Event<'_>,
        now: &Now,
    ) {
        match event {
            // The report has a fuller line of its own about a plot's first NaN.
            Event::Log { site, level, text, .. }
                if level >= Level::Warn && site.kind != Kind::Plot =>
            {
                let logs = &mut thread.buffer.events.logs;
                let messages = logs.get_or_insert_with(site.id as usize, || Messages::new(site));
                messages.add(level, text, || now.ticks());
            }
            Event::Plot { site, value, .. } => {
                let plots = &mut thread.buffer.events.plots;
                plots
                    .get_or_insert_with(recorded.name.index, || Samples::new(site))
                    .add(now.ticks(), value);
            }
            Event::Frame { .. } => {
                let Some(series) = recorded.series else { return };
                let (state, frames) = (&mut thread.state, frames(&mut thread.buffer, series));
                state.frames.boundary(series, frames, state.innermost, now.ticks());
            }
            Event::Lock { step, is_shared, word, .. } => {
                lock_step(thread, recorded.name, step, is_shared, word, now);
            }
            _ => {}
        }
    }

    #[inline]
    fn memory(&self, thread: Option<&mut Thread<Self>>, memory: Memory) {
        if let (Some(thread), Memory::Alloc { bytes, .. }) = (thread, memory)
            && let Some(calls) = thread.buffer.zones.table.at(thread.state.innermost)
        {
            calls.allocations += 1;
            calls.allocated_bytes = calls.allocated_bytes.saturating_add(bytes as u64);
        }
    }

    fn gpu(&self, gpu: Gpu<'_>) {
        if let Gpu::Reached(event) = gpu {
            with_totals(false, |totals| totals.gpu.add(event));
        }
    }

    fn process(&self, event: ProcessEvent) {
        match event {
            ProcessEvent::Paused => pauses::set_paused(true),
            ProcessEvent::Resumed => pauses::set_paused(false),
            ProcessEvent::InForkedChild => delivery::note_fork(),
            _ => {}
        }
    }

    fn collect(&self, thread_id: u32, buffer: Buffer, open: &[OpenZone<Self>]) {
        with_totals(false, |totals| totals.add(thread_id, buffer, Some(zones_of(open))));
    }

    fn thread_end(&self, thread: Thread<Self>) {
        delivery::note_thread_end();
        with_totals(false, |totals| totals.add(thread.id, thread.buffer, None));
    }

    fn thread_abandoned(&self, thread: Thread<Self>, open: &[OpenZone<Self>]) {
        with_totals(true, |totals| totals.add(thread.id, thread.buffer, Some(zones_of(open))));
    }

    fn flush(&self, cause: Flush) {
        delivery::flush(cause);
    }
}

fn zones_of(open: &[OpenZone<Recorder>]) -> Vec<Zone> {
    open.iter().map(|open| open.zone).collect()
}

#[inline]
fn range<'a>(buffer: &'a mut Buffer, site: &'static Site) -> &'a mut Lifetimes {
    buffer.events.ranges.get_or_insert_with(site.id as usize, || Lifetimes::new(site))
}

#[inline]
fn frames<'a>(buffer: &'a mut Buffer, series: &Series) -> &'a mut Frames {
    let Named { index, first_site } = series.name;
    buffer.events.frames.get_or_insert_with(index, || Frames::new(first_site))
}

#[inline]
fn in_tree<'a>(
    buffer: &'a mut Buffer,
    place: PlaceId,
    site: &'static Site,
) -> Option<&'a mut Lifetimes> {
    let rows = &mut buffer.events.in_tree;
    place.has_row().then(|| rows.get_or_insert_with(place.index(), || Lifetimes::new(site)))
}

/// Begins a future, or a range that was given a parent.
fn begin_in_tree(thread: &mut Thread<Recorder>, span: &Span<'_>, now: &Now) -> Token {
    let state = &mut thread.state;
    let place = state.routes.place(state.innermost.or_given(span.parent), span.site);
    if let Some(lifetimes) = in_tree(&mut thread.buffer, place, span.site) {
        lifetimes.begin(now.ticks());
    }
    place.token(now.ticks())
}

#[inline]
fn end_in_tree(thread: &mut Thread<Recorder>, token: Token, end: End, now: &Now) {
    let place = PlaceId::in_token(token);
    if let Some(lifetimes) = in_tree(&mut thread.buffer, place, end.site) {
        let text = thread.state.details.take_popped_text(place);
        lifetimes.end(token.1, now.ticks(), end.outcome, text);
    }
}

#[inline(always)]
fn lock_step(
    Thread { state, buffer, .. }: &mut Thread<Recorder>,
    Named { index, first_site }: Named,
    step: LockStep,
    is_shared: bool,
    word: &AtomicUsize,
    now: &Now,
) {
    let lock = buffer.events.locks.get_or_insert_with(index, || LockUse::new(first_site));
    match step {
        LockStep::Taken => lock.taken += 1,
        LockStep::Waiting => {
            state.waiting_since = now.ticks();
            lock.start_waiting(word, now.ticks());
        }
        LockStep::TakenAfterWaiting => lock.stop_waiting(word, state.waiting_since, now.ticks()),
        LockStep::Released => lock.release(word, state.innermost, is_shared, now.ticks()),
        _ => {}
    }
}
