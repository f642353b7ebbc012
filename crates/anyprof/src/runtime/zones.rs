//! Each thread's stack of open zones, which keeps them nested whatever the guards do.

use std::cell::Cell;

use anyprof_core::{Event, Site, Span, limits};
use anyprof_host::warn_once;

use super::backends::Set;
use super::threads::{self, ThreadState};
use super::{gate, sites, text, variants};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

thread_local! {
    static CURRENT: Cell<Position> = const { Cell::new(Position::OUTSIDE) };
}

/// Where a thread is: in which recorded zone (the high half, a serial number), and how many muted
/// zones deep inside it (the low half). A guard holds the position that its zone opened.
///
/// A muted zone thus costs one addition, and an end in the right order is one comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position(u64);

impl Position {
    pub const OUTSIDE: Self = Self(0);

    fn serial(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn muted(self) -> u32 {
        self.0 as u32
    }
}

struct Frame {
    site: &'static Site,
    /// The position to go back to.
    outer: Position,
    /// The backends that saw the zone begin.
    seen_by: Set,
}

pub(super) struct Stack {
    frames: Vec<Frame>,
    /// Always odd, so that it is never zero, even after it wraps.
    serial: u32,
}

impl Stack {
    pub fn new() -> Self {
        // Pages that are never touched cost no memory.
        Self { frames: Vec::with_capacity(limits::ZONE_DEPTH), serial: 1 }
    }

    /// Keeps the open zones from ever reaching a backend again.
    pub fn disown(&mut self) {
        self.frames.iter_mut().for_each(|frame| frame.seen_by = Set::EMPTY);
    }
}

#[inline(always)]
pub(crate) fn open_plain(callsite: &'static Callsite) -> Position {
    #[inline(never)]
    fn unless_muted(callsite: &'static Callsite) -> Position {
        if !sites::is_kept(callsite) {
            return open_muted();
        }
        let site = sites::site(callsite);
        push(&Span { site, formatted_name: None, color: site.color }, |_, _| {})
    }
    if sites::is_muted(callsite) { open_muted() } else { unless_muted(callsite) }
}

#[inline(always)]
pub(crate) fn open(callsite: &'static Callsite, style: Style, name: Text<'_>) -> Position {
    let open = |callsite, name: Option<&str>| open_span(&variants::span(callsite, style, name));
    variants::resolve(callsite, name, open).unwrap_or_else(open_muted)
}

#[inline(never)]
pub(super) fn open_span(span: &Span<'_>) -> Position {
    push(span, |_, _| {})
}

#[inline(always)]
pub(crate) fn open_muted() -> Position {
    let position = Position(CURRENT.get().0.wrapping_add(1));
    CURRENT.set(position);
    position
}

/// Opens a zone, and then runs `opened` with the backends that saw it.
#[inline(always)]
pub(super) fn push(span: &Span<'_>, opened: impl FnOnce(&mut ThreadState, Set)) -> Position {
    let Some(mut thread) = threads::enter() else { return Position::OUTSIDE };
    let thread = &mut *thread;
    let seen_by = thread.recording();
    let stack = &mut thread.zones;
    if stack.frames.len() == stack.frames.capacity() {
        return too_deep();
    }
    let position = Position(u64::from(stack.serial) << 32);
    stack.serial = stack.serial.wrapping_add(2);
    stack.frames.push(Frame { site: span.site, outer: CURRENT.replace(position), seen_by });
    each!(seen_by, (_, profiler, own in thread.backends) => profiler.zone_begin(own, span));
    opened(thread, seen_by);
    position
}

#[cold]
fn too_deep() -> Position {
    warn_once!("zones nest more than {} deep: deeper ones are muted", limits::ZONE_DEPTH);
    open_muted()
}

#[cold]
#[inline(never)]
pub(crate) fn close(position: Position) {
    #[inline(never)]
    fn close_innermost() {
        if let Some(mut thread) = threads::enter_existing() {
            pop(&mut thread);
        }
    }
    if position != CURRENT.get() {
        close_out_of_order(position);
    } else if position.muted() > 0 {
        CURRENT.set(Position(position.0 - 1));
    } else {
        close_innermost();
    }
}

#[inline(always)]
fn pop(thread: &mut ThreadState) {
    let Some(Frame { site, outer, seen_by }) = thread.zones.frames.pop() else { return };
    CURRENT.set(outer);
    #[cfg(feature = "cuda")]
    if site.kind == anyprof_core::Kind::GpuZone {
        super::gpu::close(thread, seen_by);
    }
    each!(seen_by, (_, profiler, own in thread.backends) => profiler.zone_end(own, site));
}

/// Closes the zone that opened `position` with those inside it, or nothing if it is closed already.
#[cold]
#[inline(never)]
fn close_out_of_order(position: Position) {
    let holds = |at: Position| at.serial() == position.serial() && at.muted() >= position.muted();
    if !holds(CURRENT.get()) || position.muted() == 0 {
        let Some(mut thread) = threads::enter_existing() else { return };
        if !holds(CURRENT.get()) {
            let frames = &thread.zones.frames;
            let Some(first_inside) = frames.iter().rposition(|frame| holds(frame.outer)) else {
                return;
            };
            pop_down_to(&mut thread, first_inside);
        }
        if position.muted() == 0 {
            return pop(&mut thread);
        }
    }
    CURRENT.set(Position(position.0 - 1));
}

#[cold]
pub(super) fn pop_down_to(thread: &mut ThreadState, depth: usize) {
    while thread.zones.frames.len() > depth {
        pop(thread);
    }
}

#[inline(always)]
pub(crate) fn innermost_is_recorded() -> bool {
    let position = CURRENT.get();
    position.muted() == 0 && position != Position::OUTSIDE
}

#[inline(always)]
pub(crate) fn add_text(text: Text<'_>) {
    text::with(text, |text| add(Event::Text(text)));
}

/// Sends text or a value to the backends that saw the innermost zone begin, and still record.
#[inline(always)]
pub(crate) fn add(note: Event<'_>) {
    let Some(mut thread) = threads::enter_existing() else { return };
    let Some(frame) = thread.zones.frames.last() else { return };
    let wanted_by = Set(frame.seen_by.0 & gate::recording().0);
    each!(wanted_by, (_, profiler, own in thread.backends) => profiler.event(own, note));
}

/// Whether `position` is that of a recorded zone with nothing open inside it.
#[cfg(feature = "tracing")]
#[inline]
pub(crate) fn is_innermost(position: Position) -> bool {
    position == CURRENT.get() && innermost_is_recorded()
}
