//! The hottest paths of all: opening a zone that has no arguments, and closing any zone.
//!
//! Usually one backend records. So there is a copy of these paths for each backend, with its code
//! inlined and nothing for the others, and call sites call the copy that suits the gate. That choice
//! is only a guess. A copy that cannot do the job changes nothing, and hands on to the calls that
//! serve all backends, and those to the general case in [`zones`].

mod passes;
mod way;

use std::hint::cold_path;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicU64, compiler_fence};

use anyprof_core::{Outcome, Profiler};
use anyprof_host::clock;

use self::way::{CurrentWay, Way};
use super::backends::{BuiltIn, Frame, Opening, Seats, Set, SiteEntry};
use super::stack::Position;
use super::threads::{Local, Patience, ThreadState, local};
use super::{gate, sites, variants, zones};
use crate::arguments::{Style, Text};
use crate::callsite::{Callsite, Verdict};

const FOR_ALL: &Way = &Way {
    open: open_for_all,
    close: |position, local| frameless_or(position, local, close_for_all),
};
static WAY: CurrentWay = CurrentWay::new(FOR_ALL);
/// The gate's word when the way was chosen.
static CHOSEN_AT: AtomicU64 = AtomicU64::new(0);
#[cfg(feature = "custom")]
static FOR_OUTSIDE: std::sync::OnceLock<Way> = std::sync::OnceLock::new();

#[inline(always)]
pub(crate) fn open(callsite: &'static Callsite) -> Position {
    if callsite.verdict() == Verdict::Muted {
        cold_path();
        return zones::open_muted();
    }
    (WAY.get().open)(callsite, local())
}

/// Each name has a site of its own, so the zone is a plain one there.
#[cold]
#[inline(never)]
pub(crate) fn open_named(callsite: &'static Callsite, name: &str) -> Position {
    match variants::with_name(callsite, name) {
        Some(named) => open(named),
        None => zones::open(callsite, Style::NONE, Text::Str(name)),
    }
}

/// This is a guard's drop, which the compiler inlines only while it is small. If it did not, an idle
/// zone would cost a call.
#[inline(always)]
pub(crate) fn close(position: Position) {
    cold_path();
    (WAY.get().close)(position, local());
}

/// Ends a zone that has no frame, since it is muted or has a pass, or else calls `close`.
#[inline(always)]
fn frameless_or(position: Position, local: &Local, close: fn(Position, &Local)) {
    /// Steps back into a zone whose pass has run out, to end it in the usual way.
    #[cold]
    #[inline(never)]
    fn close_late(position: Position, local: &Local) {
        let has_frame = !local.passing.is_under_way();
        local.position.set(if has_frame { position.late() } else { position });
        zones::close_any(position);
    }
    if position.muted_depth() == 0 {
        return close(position, local);
    }
    // This comes first, since a signal handler may change both.
    let has_pass = local.passing.is_under_way();
    compiler_fence(SeqCst);
    if position != local.position.get() {
        return zones::close_any(position);
    }
    let outside = position.deeper_by(-1);
    local.position.set(outside);
    if has_pass && !local.close_on_pass(outside) {
        close_late(position, local);
    }
}

#[cold]
fn choose_way() {
    CHOSEN_AT.store(gate::word(), Relaxed);
    let recording = gate::read().recording();
    each_built_in!(P => if recording == Set::of(P::INDEX) {
        return WAY.set(&const { Way {
            open: match P::GIVES_PASSES {
                true => |callsite, local| on_pass_or(callsite, local, open_built_in::<P>),
                false => open_built_in::<P>,
            },
            close: |position, local| frameless_or(position, local, close_built_in::<P>),
        }});
    });
    #[cfg(feature = "custom")]
    if let Some(way) = FOR_OUTSIDE.get().filter(|_| recording == Set::FIRST_OUTSIDE) {
        return WAY.set(way);
    }
    WAY.set(FOR_ALL);
}

#[inline(always)]
fn on_pass_or(
    callsite: &'static Callsite,
    local: &Local,
    open: fn(&'static Callsite, &Local) -> Position,
) -> Position {
    if let Some(entry) = callsite.entry()
        && let Some(position) = local.open_on_pass(entry)
    {
        return position;
    }
    cold_path();
    open(callsite, local)
}

/// This takes the backend's shortcut, which makes no call and so cannot change `errno`.
#[allow(dead_code, reason = "a build may have no built-in backend")]
#[inline(never)]
fn open_built_in<P: BuiltIn>(callsite: &'static Callsite, local: &Local) -> Position {
    if let Some(entry) = callsite.entry()
        && let Some(mut thread) = local.lock(Patience::GivesUp)
        && let Some(position) = push_with(&mut thread, local, entry, Seats::begin_if_alone::<P>)
    {
        return position;
    }
    open_for_all(callsite, local)
}

#[allow(dead_code, reason = "a build may have no built-in backend")]
#[inline(never)]
fn close_built_in<P: BuiltIn>(position: Position, local: &Local) {
    if position == local.position.get()
        && let Some(mut thread) = local.lock(Patience::GivesUp)
        && pop_with(&mut thread, local, Seats::end_if_alone::<P>)
    {
        return;
    }
    close_for_all(position, local);
}

/// Makes the copy for the user's own backend. Only the first call counts.
#[cfg(feature = "custom")]
pub(crate) fn add_way_for<P: Profiler>() {
    fn open_outside<P: Profiler>(callsite: &'static Callsite, local: &Local) -> Position {
        if let Some(entry) = callsite.entry()
            && let Some(mut thread) = local.enter(Patience::GivesUp)
            && let Some(position) =
                push_with(&mut thread, local, entry, Seats::begin_if_first_outside_alone::<P>)
        {
            return position;
        }
        open_for_all(callsite, local)
    }
    fn close<P: Profiler>(position: Position, local: &Local) {
        if position == local.position.get()
            && let Some(mut thread) = local.enter(Patience::GivesUp)
            && pop_with(&mut thread, local, Seats::end_if_first_outside_alone::<P>)
        {
            return;
        }
        close_for_all(position, local);
    }
    let open = |callsite, local: &_| on_pass_or(callsite, local, open_outside::<P>);
    FOR_OUTSIDE.get_or_init(|| Way {
        open: if P::GIVES_PASSES { open } else { open_outside::<P> },
        close: |position, local| frameless_or(position, local, close::<P>),
    });
}

#[inline(never)]
fn open_for_all(callsite: &'static Callsite, local: &Local) -> Position {
    #[cold]
    #[inline(never)]
    fn open_any(callsite: &'static Callsite) -> Position {
        let open = |entry| zones::open_any(&Opening::plain(entry));
        sites::kept(callsite).map_or_else(zones::open_muted, open)
    }
    if CHOSEN_AT.load(Relaxed) != gate::word() {
        choose_way();
    }
    if let Some(entry) = callsite.entry()
        && let Some(mut thread) = local.enter(Patience::GivesUp)
        && let Some(recording) = thread.recording_if_unchanged()
    {
        if passes::renew(local, &mut thread, recording, entry) {
            drop(thread);
            return local.open_on_pass(entry).unwrap_or_else(|| open_any(callsite));
        }
        let opening = Opening::plain(entry);
        if let Some(position) = zones::begin(local, &mut thread, recording, &opening, &clock::now())
        {
            return position;
        }
    }
    open_any(callsite)
}

#[inline(never)]
fn close_for_all(position: Position, local: &Local) {
    if position == local.position.get()
        && let Some(mut thread) = local.enter(Patience::GivesUp)
    {
        return thread.end_zone(Outcome::Finished, &local.position, &clock::now());
    }
    zones::close_any(position);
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
fn pop_with(
    thread: &mut ThreadState,
    local: &Local,
    end: impl FnOnce(&mut Seats, &Frame) -> bool,
) -> bool {
    thread.zones.pop_if(
        &local.position,
        #[inline(always)]
        |frame| end(&mut thread.seats, frame),
    )
}

/// Opens the zone of an entry into the `tracing` span with this id, which has no fields.
#[cfg(feature = "tracing")]
#[inline(always)]
#[allow(unused_mut, unused_variables, reason = "a build may have no built-in backend")]
pub(crate) fn open_for_span(entry: &'static SiteEntry, span: u64) {
    #[inline(never)]
    fn for_all(entry: &'static SiteEntry, span: u64) {
        zones::open_for_span(&Opening::plain(entry), span, "");
    }
    if let Some(mut thread) = local().lock(Patience::GivesUp) {
        each_built_in!(P => if push_with(&mut thread, local(), entry, Seats::begin_if_alone::<P>).is_some() {
            return thread.zones.innermost().map_or((), |frame| frame.span = span);
        });
    }
    for_all(entry, span);
}

/// Closes the latest entry into the `tracing` span with this id.
#[cfg(feature = "tracing")]
#[inline(always)]
pub(crate) fn close_for_span(span: u64) {
    if let Some(mut thread) = local().lock(Patience::GivesUp)
        && thread.zones.innermost().is_some_and(|frame| frame.span == span)
    {
        each_built_in!(P => if pop_with(&mut thread, local(), Seats::end_if_alone::<P>) {
            return;
        });
    }
    zones::close_for_span(span);
}
