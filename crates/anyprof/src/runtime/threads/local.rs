//! The calling thread's way into its own state.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr;
use std::sync::Arc;

use anyprof_host::{as_internal, is_internal};

use super::owner_lock::Entered;
use super::{Slot, ThreadState};
use crate::runtime::gate;

// Neither has a destructor, so both work in the allocator and during thread teardown.
thread_local! {
    /// From `Arc::into_raw`. Null before the first event, while suspended, and after the end.
    static SLOT: Cell<*const Slot> = const { Cell::new(ptr::null()) };
    static ENDED: Cell<bool> = const { Cell::new(false) };
}

/// The thread's state, made if need be. `None` inside a backend and after the thread's end.
#[inline(always)]
pub(in crate::runtime) fn enter() -> Option<Entered<'static, ThreadState>> {
    if SLOT.get().is_null() {
        register();
    }
    enter_existing()
}

/// Like [`enter`], but `None` for a thread that has no state yet.
#[inline(always)]
pub(in crate::runtime) fn enter_existing() -> Option<Entered<'static, ThreadState>> {
    // SAFETY: `SLOT` owns a count of the `Arc`, which `release_own` gives up only when no `Entered`
    // exists. Only this thread has the slot in its `SLOT`, so it is the lock's one owner.
    unsafe { SLOT.get().as_ref()?.enter() }
}

#[cold]
#[inline(never)]
fn register() {
    if !ENDED.get() && !is_internal() && !gate::is_shut() {
        SLOT.set(Arc::into_raw(as_internal(super::register)));
    }
}

/// Whether the caller is a backend or the facade itself.
pub(in crate::runtime) fn is_inside_profiler() -> bool {
    is_internal() || is_entered()
}

fn is_entered() -> bool {
    // SAFETY: as in `enter_existing`.
    unsafe { SLOT.get().as_ref() }.is_some_and(Slot::is_entered)
}

/// Runs `work`, and skips the events that it raises.
pub(in crate::runtime) fn suspended<R>(work: impl FnOnce() -> R) -> R {
    struct Resume(*const Slot);
    impl Drop for Resume {
        fn drop(&mut self) {
            if !ENDED.get() {
                SLOT.set(self.0);
            }
        }
    }
    let _resume = Resume(SLOT.replace(ptr::null()));
    as_internal(work)
}

/// Frees the thread's state, for good.
pub(super) fn release_own() {
    let (slot, in_use) = (SLOT.get(), is_entered());
    abandon_own();
    if !slot.is_null() && !in_use {
        // SAFETY: this is the count that `register` took. No `Entered` borrows the slot, and `SLOT`
        // no longer points to it.
        drop(unsafe { Arc::from_raw(slot) });
    }
}

/// Lets go of the thread's state without touching it.
pub(in crate::runtime) fn abandon_own() {
    SLOT.set(ptr::null());
    ENDED.set(true);
}
