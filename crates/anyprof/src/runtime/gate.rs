//! The one atomic that every macro reads, and the facts that it is computed from.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

use anyprof_core::Backend;
use anyprof_host::{lock, rare};

use super::backends::Set;

/// The first value: open to no backend, so that the first event goes to start-up.
const NOT_STARTED: u8 = 0x80;

/// The backends that new events go to.
static GATE: AtomicU8 = AtomicU8::new(NOT_STARTED);
/// The backends that started.
static RUNNING: AtomicU8 = AtomicU8::new(NOT_STARTED);
/// Set for good at exit and in a forked child, where other threads' locks cannot be trusted.
static SHUT: AtomicBool = AtomicBool::new(false);
static INPUTS: Mutex<Inputs> = Mutex::new(Inputs { enabled: true, attached: Set::EMPTY });

struct Inputs {
    enabled: bool,
    attached: Set,
}

#[inline(always)]
pub(crate) fn is_open() -> bool {
    let is_open = GATE.load(Relaxed) != 0;
    if is_open {
        // Makes the idle path the straight one.
        rare();
    }
    is_open
}

/// The backends that record now.
#[inline(always)]
pub(super) fn recording() -> Set {
    Set(GATE.load(Acquire) & !NOT_STARTED)
}

/// The backends that started, whether or not they record now.
pub(super) fn running() -> Set {
    Set(RUNNING.load(Acquire) & !NOT_STARTED)
}

/// Whether the gate is open, or may open later.
pub(crate) fn may_open() -> bool {
    RUNNING.load(Relaxed) != 0 && !is_shut()
}

#[inline]
pub(super) fn is_shut() -> bool {
    SHUT.load(Relaxed)
}

pub(super) fn set_running(running: Set) {
    update(|_| RUNNING.store(running.0, Release));
}

pub(super) fn set_enabled(enabled: bool) {
    update(|inputs| inputs.enabled = enabled);
}

pub(super) fn set_attached(backend: Backend, attached: bool) {
    let change = if attached { Set::with } else { Set::without };
    update(|inputs| inputs.attached = change(inputs.attached, Set::of(backend)));
}

/// Closes the gate for good, and tells whether this call was the one that did.
pub(super) fn shut() -> bool {
    if is_shut() {
        return false;
    }
    let _inputs = lock(&INPUTS);
    GATE.store(0, Release);
    !SHUT.swap(true, Relaxed)
}

/// Like [`shut`], but without the lock, whose holder may not exist in the child.
pub(super) fn shut_in_child() {
    GATE.store(0, Relaxed);
    SHUT.store(true, Relaxed);
}

fn update(change: impl FnOnce(&mut Inputs)) {
    if is_shut() {
        return;
    }
    let mut inputs = lock(&INPUTS);
    change(&mut inputs);
    let open_to = RUNNING.load(Relaxed) & (inputs.attached.0 | NOT_STARTED);
    GATE.store(if inputs.enabled && !is_shut() { open_to } else { 0 }, Release);
    drop(inputs);
    #[cfg(feature = "tracing")]
    crate::bridge::interest_changed();
}
