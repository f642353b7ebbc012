//! Tells one viewer from the next. A viewer must not get the end of something that it never saw
//! begin, so whatever lasts remembers the connection in which it began.

use std::num::NonZeroU32;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};

use anyprof_core::Control;

/// Odd while a viewer is connected.
static CHANGES: AtomicU32 = AtomicU32::new(0);
static IS_READY: AtomicBool = AtomicBool::new(false);

/// A number for the present connection, if there is one.
#[inline]
pub(crate) fn current() -> Option<NonZeroU32> {
    NonZeroU32::new(CHANGES.load(SeqCst)).filter(|changes| changes.get() % 2 == 1)
}

/// Whether a viewer is connected, and the facade has been told so.
pub(crate) fn is_ready() -> bool {
    IS_READY.load(SeqCst)
}

/// Records that a viewer has come or gone. Only the backend's own thread calls this.
pub(crate) fn set(control: Control, is_connected: bool) {
    if is_connected != current().is_some() {
        CHANGES.fetch_add(1, SeqCst);
        control.set_attached(is_connected);
        IS_READY.store(is_connected, SeqCst);
    }
}
