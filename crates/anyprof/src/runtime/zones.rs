//! Each thread's stack of open zones, which keeps them nested whatever the guards do.

use std::cell::Cell;

use anyprof_core::{Event, Site, Span, limits};
use anyprof_host::{rare, warn_once};

use super::backends::Set;
use super::threads::{self, ThreadState};
use super::{gate, sites, text, variants};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

// One variable, since finding each takes a call in a shared library.
thread_local!(static LOCAL: Local = const { Local::new() });

struct Local {
    current: Cell<Position>,
    /// Whether a guard has outlived its muted zone, and so holds a position that must not recur.
    has_orphans: Cell<bool>,
}

impl Local {
    const fn new() -> Self {
        Self { current: Cell::new(Position::OUTSIDE), has_orphans: Cell::new(false) }
    }
}

#[inline(always)]
fn current() -> Position {
    LOCAL.with(|local| local.current.get())
}

#[inline(always)]
fn has_orphans() -> bool {
    LOCAL.with(|local| local.has_orphans.get())
}

/// Returns the position before.
#[inline(always)]
fn move_to(position: Position) -> Position {
    LOCAL.with(|local| local.current.replace(position))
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

    /// `None` if the stack is full.
    #[inline(always)]
    fn push(&mut self, site: &'static Site, seen_by: Set) -> Option<Position> {
        if self.frames.len() == self.frames.capacity() {
            rare();
            return None;
        }
        let position = Position(u64::from(self.serial) << 32);
        self.serial = self.serial.wrapping_add(2);
        self.frames.push(Frame { site, outer: move_to(position), seen_by });
        Some(position)
    }

    /// Keeps the open zones from ever reaching a backend again.
    pub fn disown(&mut self) {
        self.frames.iter_mut().for_each(|frame| frame.seen_by = Set::EMPTY);
    }
}

#[inline(always)]
pub(crate) fn open_plain(callsite: &'static Callsite) -> Position {
    #[inline(never)]
    fn in_full(callsite: &'static Callsite) -> Position {
        if !sites::is_kept(callsite) {
            rare();
            return open_muted();
        }
        let site = sites::site(callsite);
        push(&Span { site, formatted_name: None, color: site.color }, |_, _| {})
    }
    if sites::is_muted(callsite) && !has_orphans() { count_muted() } else { in_full(callsite) }
}

#[inline(always)]
pub(crate) fn open(callsite: &'static Callsite, style: Style, name: Text<'_>) -> Position {
    let open = |callsite, name: Option<&str>| open_span(&variants::span(callsite, style, name));
    match name {
        // It never has a site of its own, and this saves the calls in between.
        Text::Formatted(arguments) => text::with_formatted(
            arguments,
            #[inline(always)]
            |name| push(&variants::span(callsite, style, Some(name)), |_, _| {}),
        ),
        _ => variants::resolve(callsite, name, open).unwrap_or_else(open_muted),
    }
}

#[inline(never)]
pub(super) fn open_span(span: &Span<'_>) -> Position {
    push(span, |_, _| {})
}

#[inline(always)]
pub(crate) fn open_muted() -> Position {
    if has_orphans() { open_muted_with_serial() } else { count_muted() }
}

/// A frame that no backend sees, which gives the guard a serial number of its own.
#[cold]
#[inline(never)]
fn open_muted_with_serial() -> Position {
    static NOWHERE: Site = Site::new(anyprof_core::Kind::Zone, "", "", "", 0);
    let frame = threads::enter().and_then(|mut thread| thread.zones.push(&NOWHERE, Set::EMPTY));
    let counted = count_muted();
    frame.unwrap_or(counted)
}

#[inline(always)]
fn count_muted() -> Position {
    let position = Position(current().0.wrapping_add(1));
    move_to(position);
    position
}

/// Opens a zone, and then runs `opened` with the backends that saw it.
#[inline(always)]
pub(super) fn push(span: &Span<'_>, opened: impl FnOnce(&mut ThreadState, Set)) -> Position {
    let Some(mut thread) = threads::enter() else { return Position::OUTSIDE };
    let thread = &mut *thread;
    let seen_by = thread.recording();
    let Some(position) = thread.zones.push(span.site, seen_by) else { return too_deep() };
    each!(seen_by, (_, profiler, own in thread.backends) => profiler.zone_begin(own, span));
    opened(thread, seen_by);
    position
}

#[cold]
fn too_deep() -> Position {
    warn_once!("zones nest more than {} deep: deeper ones are muted", limits::ZONE_DEPTH);
    open_muted()
}

#[inline(always)]
pub(crate) fn close(position: Position) {
    #[inline(never)]
    fn close_recorded(position: Position) {
        if position != current() {
            close_out_of_order(position);
        } else if let Some(mut thread) = threads::enter_existing() {
            pop(&mut thread);
        }
    }
    rare();
    if position.muted() > 0 && position == current() {
        move_to(Position(position.0 - 1));
    } else {
        close_recorded(position);
    }
}

#[inline(always)]
fn pop(thread: &mut ThreadState) {
    let Some(Frame { site, outer, seen_by }) = thread.zones.frames.pop() else { return };
    move_to(outer);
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
    if !holds(current()) || position.muted() == 0 {
        let Some(mut thread) = threads::enter_existing() else { return };
        if !holds(current()) {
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
    if move_to(Position(position.0 - 1)) != position {
        LOCAL.with(|local| local.has_orphans.set(true));
    }
}

#[cold]
pub(super) fn pop_down_to(thread: &mut ThreadState, depth: usize) {
    while thread.zones.frames.len() > depth {
        pop(thread);
    }
}

#[inline(always)]
pub(crate) fn innermost_is_recorded() -> bool {
    let position = current();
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
    position == current() && innermost_is_recorded()
}
