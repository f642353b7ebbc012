//! Opens and closes zones, and keeps them nested whatever their guards do.

use anyprof_core::{Note, Now, Outcome, limits};
use anyprof_host::{clock, warn_once};

use super::backends::{Opening, Set, SiteEntry, Tokens};
use super::stack::Position;
use super::threads::{self, Inside, Local, ThreadState, local};
use super::{text, variants};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

#[cold]
#[inline(never)]
pub(crate) fn open(callsite: &'static Callsite, style: Style<'_>, name: Text<'_>) -> Position {
    let position = match name {
        // It never has a site of its own, and this saves the calls in between.
        Text::Formatted(arguments) => text::with_formatted(
            arguments,
            #[inline(always)]
            |name| Some(open_then(&variants::opening(callsite, style, Some(name))?, |_| {})),
        ),
        _ => variants::resolve(callsite, name, |callsite, name| {
            Some(open_any(&variants::opening(callsite, style, name)?))
        }),
    };
    position.unwrap_or_else(open_muted)
}

#[inline(never)]
pub(super) fn open_any(opening: &Opening<'_>) -> Position {
    open_then(opening, |_| {})
}

/// Opens a zone, and runs `opened` if it is recorded.
#[inline(always)]
pub(crate) fn open_then(opening: &Opening<'_>, opened: impl FnOnce(&mut ThreadState)) -> Position {
    let Some(mut thread) = threads::enter() else { return Position::OUTSIDE };
    let Some(position) = open_inside(&mut thread, opening, &clock::now()) else {
        return too_deep();
    };
    opened(&mut thread);
    position
}

/// `None` if zones nest too deep.
#[inline(always)]
pub(super) fn open_inside(
    thread: &mut Inside,
    opening: &Opening<'_>,
    now: &Now,
) -> Option<Position> {
    let recording = thread.recording();
    if thread.zones.is_full() {
        thread.zones.grow();
    }
    begin(local(), thread, recording, opening, now)
}

/// `None` if the stack is full.
#[inline(always)]
pub(super) fn begin(
    local: &Local,
    thread: &mut ThreadState,
    recording: Set,
    opening: &Opening<'_>,
    now: &Now,
) -> Option<Position> {
    let ThreadState { zones, seats, .. } = thread;
    zones.push_if(
        Some(opening.entry),
        recording,
        &local.position,
        #[inline(always)]
        |frame| {
            each_seat!(*seats, recording, |seat| seat.zone_begin(frame, opening, now));
            true
        },
    )
}

#[cold]
pub(super) fn too_deep() -> Position {
    warn_once!("zones nest more than {} deep: deeper ones are muted", limits::ZONE_DEPTH);
    count_muted(local())
}

/// Notes that a muted zone is open, so that its text does not land on its parent.
#[inline(always)]
pub(crate) fn open_muted() -> Position {
    /// A frame that no backend sees gives the guard a serial number of its own.
    #[cold]
    #[inline(never)]
    fn with_serial() -> Position {
        let position = threads::enter().and_then(|mut thread| {
            if thread.zones.is_full() {
                thread.zones.grow();
            }
            thread.zones.push_if(None, Set::EMPTY, &local().position, |_| true)
        });
        let counted = count_muted(local());
        position.unwrap_or(counted)
    }
    let local = local();
    let is_plain = !local.has_stale_guards.get() && !local.passing.is_under_way();
    if is_plain { count_muted(local) } else { with_serial() }
}

#[inline(always)]
fn count_muted(local: &Local) -> Position {
    let position = local.position.get().deeper_by(1);
    local.position.set(position);
    position
}

/// Closes the zone that opened `position`, and cuts short those that are open inside it. If it has
/// been cut short itself, this is its true end.
#[cold]
#[inline(never)]
pub(super) fn close_any(mut position: Position) {
    let is_innermost =
        position.is_open_at(local().position.get()) && !local().passing.is_under_way();
    if position.muted_depth() == 0 || !is_innermost {
        let Some(mut thread) = threads::enter_existing() else { return };
        if thread.has_begun_late(position, local().position.get()) {
            position = position.late();
        }
        let is_recorded = position.muted_depth() == 0;
        if !position.is_open_at(local().position.get()) {
            let lies_inside = |frame: &_| position.is_open_at(Position::before(frame));
            match thread.zones.open().iter().rposition(lies_inside) {
                Some(first_inside) => thread.cut_short_above(first_inside, &local().position),
                None if is_recorded => return thread.end_outlived(0, Some(position.serial())),
                None => return,
            }
        }
        if is_recorded {
            // The next zone to begin late here gets the same serial number.
            if position.is_late() && position != local().position.get() {
                local().has_stale_guards.set(true);
            }
            return thread.end_any_zone(Outcome::Finished, &local().position);
        }
    }
    if local().position.replace(position.deeper_by(-1)) != position {
        local().has_stale_guards.set(true);
        local().passing.forbid();
    }
}

/// Opens the zone of an entry into the `tracing` span with this id, with its fields as text.
#[cfg(feature = "tracing")]
#[inline(always)]
pub(crate) fn open_for_span(opening: &Opening<'_>, span: u64, fields: &str) {
    let position = open_then(opening, |thread| {
        let Some(frame) = thread.zones.innermost() else { return };
        frame.span = span;
        if !fields.is_empty() {
            add_to_innermost(thread, Set::ALL, Note::Text(fields));
        }
    });
    // It was too deep, and no exit will find it.
    if position.muted_depth() > 0 {
        close_any(position);
    }
}

/// Closes the latest entry into the `tracing` span with this id.
#[cfg(feature = "tracing")]
#[inline(never)]
pub(super) fn close_for_span(span: u64) {
    #[cold]
    #[inline(never)]
    fn out_of_order(thread: &mut ThreadState, span: u64) {
        let Some(depth) = thread.zones.open().iter().rposition(|frame| frame.span == span) else {
            return thread.end_outlived(span, None);
        };
        thread.cut_short_above(depth + 1, &local().position);
        thread.end_any_zone(Outcome::Finished, &local().position);
    }
    let Some(mut thread) = threads::enter_existing() else { return };
    if thread.zones.innermost().is_some_and(|frame| frame.span == span) {
        thread.end_zone(Outcome::Finished, &local().position, &clock::now());
    } else {
        out_of_order(&mut thread, span);
    }
}

#[inline(always)]
pub(crate) fn innermost_is_recorded() -> bool {
    let position = local().position.get();
    (position.muted_depth() == 0 && position != Position::OUTSIDE) || local().passing.is_under_way()
}

#[inline(never)]
pub(crate) fn add_text(text: Text<'_>) {
    text::with(text, add_clean_text);
}

/// Adds a text that is already fit for the backends.
#[inline(never)]
pub(crate) fn add_clean_text(text: &str) {
    add(Note::Text(text));
}

#[inline(always)]
pub(crate) fn add(note: Note<'_>) {
    if let Some(mut thread) = threads::enter_existing() {
        let recording = thread.recording();
        add_to_innermost(&mut thread, recording, note);
    }
}

/// Sends `note` to those of `backends` that saw the innermost zone begin.
#[inline(always)]
fn add_to_innermost(thread: &mut ThreadState, backends: Set, note: Note<'_>) {
    let Some(frame) = thread.zones.innermost() else { return };
    let now = clock::now();
    each_seat!(thread.seats, frame.seen_by & backends, |seat| seat.zone_note(frame, note, &now));
}

/// Each backend's token for the innermost zone that is not muted.
#[cold]
#[inline(never)]
pub(crate) fn link() -> Tokens {
    let mut link = Tokens::NONE;
    let Some(mut thread) = threads::enter_existing() else { return link };
    let ThreadState { zones, seats, .. } = &mut *thread;
    let is_recorded = |entry: Option<&SiteEntry>| entry.is_some();
    if let Some(frame) = zones.open().iter_mut().rfind(|frame| is_recorded(frame.entry)) {
        let now = clock::now();
        each_seat!(*seats, frame.seen_by, |seat| seat.zone_link(frame, &mut link, &now));
    }
    link
}
