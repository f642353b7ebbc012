//! The hottest paths of all: opening a zone that has no arguments, and closing any zone.
//!
//! Each tries three ways in turn: a backend's shortcut, which makes no call; the usual calls to the
//! backends; and the general case in [`zones`]. One way hands on to the next with a jump, so it saves
//! no registers for the sake of a later one.

use std::hint::cold_path;

use anyprof_core::Outcome;
use anyprof_host::clock;

use super::backends::{Frame, Opening, Seats, Set, SiteEntry};
use super::stack::Position;
use super::threads::{Local, Patience, ThreadState, local};
use super::{sites, zones};
use crate::callsite::{Callsite, Verdict};

#[inline(always)]
pub(crate) fn open(callsite: &'static Callsite) -> Position {
    match callsite.verdict() {
        Verdict::Muted => zones::open_muted(),
        _ => open_with_no_call(callsite, local()),
    }
}

#[inline(never)]
fn open_with_no_call(callsite: &'static Callsite, local: &Local) -> Position {
    if !Set::BUILT_IN.is_empty()
        && let Some(entry) = callsite.entry()
        && let Some(mut thread) = local.lock(Patience::GivesUp)
        && let Some(position) = push_with(&mut thread, local, entry, Seats::begin_if_built_in_alone)
    {
        return position;
    }
    open_with_calls(callsite, local)
}

#[inline(never)]
fn open_with_calls(callsite: &'static Callsite, local: &Local) -> Position {
    if let Some(entry) = callsite.entry()
        && let Some(mut thread) = local.enter(Patience::GivesUp)
    {
        #[cfg(feature = "custom")]
        if let Some(position) = push_with(&mut thread, local, entry, Seats::begin_if_outside_alone)
        {
            return position;
        }
        if let Some(recording) = thread.recording_if_unchanged()
            && let Some(position) =
                zones::begin(local, &mut thread, recording, &Opening::plain(entry), &clock::now())
        {
            return position;
        }
    }
    open_any(callsite)
}

#[cold]
#[inline(never)]
fn open_any(callsite: &'static Callsite) -> Position {
    let open = |entry| zones::open_any(&Opening::plain(entry));
    sites::kept(callsite).map_or_else(zones::open_muted, open)
}

#[inline(always)]
fn push_with(
    thread: &mut ThreadState,
    local: &Local,
    entry: &'static SiteEntry,
    begin: impl FnOnce(&mut Seats, Set, &mut Frame, &'static SiteEntry) -> bool,
) -> Option<Position> {
    let recording = thread.recording_if_unchanged()?;
    thread.zones.push_if(
        Some(entry),
        recording,
        &local.position,
        #[inline(always)]
        |frame| begin(&mut thread.seats, recording, frame, entry),
    )
}

#[inline(always)]
pub(crate) fn close(position: Position) {
    cold_path();
    let local = local();
    if position.muted_depth() > 0 && position == local.position.get() {
        local.position.set(position.deeper_by(-1));
    } else {
        close_with_no_call(position, local);
    }
}

#[inline(never)]
fn close_with_no_call(position: Position, local: &Local) {
    if !Set::BUILT_IN.is_empty()
        && position == local.position.get()
        && let Some(mut thread) = local.lock(Patience::GivesUp)
        && pop_with(&mut thread, local, Seats::end_if_built_in_alone)
    {
        return;
    }
    close_with_calls(position, local);
}

#[inline(never)]
fn close_with_calls(position: Position, local: &Local) {
    if position == local.position.get()
        && let Some(mut thread) = local.enter(Patience::GivesUp)
    {
        #[cfg(feature = "custom")]
        if pop_with(&mut thread, local, Seats::end_if_outside_alone) {
            return;
        }
        return thread.end_zone(Outcome::Finished, &local.position, &clock::now());
    }
    zones::close_any(position);
}

#[inline(always)]
fn pop_with(
    thread: &mut ThreadState,
    local: &Local,
    end: impl FnOnce(&mut Seats, &mut Frame, &'static SiteEntry) -> bool,
) -> bool {
    thread.zones.pop_if(
        &local.position,
        #[inline(always)]
        |frame| match frame.entry {
            Some(entry) => end(&mut thread.seats, frame, entry),
            None => false,
        },
    )
}

/// Opens the zone of an entry into the `tracing` span with this id, which has no fields.
#[cfg(feature = "tracing")]
#[inline(always)]
pub(crate) fn open_for_span(entry: &'static SiteEntry, span: u64) {
    #[inline(never)]
    fn with_calls(entry: &'static SiteEntry, span: u64) {
        zones::open_for_span(&Opening::plain(entry), span, "");
    }
    let local = local();
    if !Set::BUILT_IN.is_empty()
        && let Some(mut thread) = local.lock(Patience::GivesUp)
        && push_with(&mut thread, local, entry, Seats::begin_if_built_in_alone).is_some()
        && let Some(frame) = thread.zones.innermost()
    {
        frame.span = span;
        return;
    }
    with_calls(entry, span);
}

/// Closes the latest entry into the `tracing` span with this id.
#[cfg(feature = "tracing")]
#[inline(always)]
pub(crate) fn close_for_span(span: u64) {
    let local = local();
    if !Set::BUILT_IN.is_empty()
        && let Some(mut thread) = local.lock(Patience::GivesUp)
        && thread.zones.innermost().is_some_and(|frame| frame.span == span)
        && pop_with(&mut thread, local, Seats::end_if_built_in_alone)
    {
        return;
    }
    zones::close_for_span(span);
}
