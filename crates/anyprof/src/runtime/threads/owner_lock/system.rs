//! What the lock is built on. The tests put `model.rs` in this file's place.

pub use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::SeqCst;
pub use std::sync::atomic::{AtomicBool, AtomicU8, fence};
use std::time::Duration;

use anyprof_host::as_internal;
pub use anyprof_host::os::{can_fence_all_threads, fence_all_threads};

/// The owner's half of the pair with [`fence_all_threads`]. It only holds back the compiler.
#[inline(always)]
pub fn light_fence() {
    std::sync::atomic::compiler_fence(SeqCst);
}

pub fn wait_until(timeout: Duration, done: impl FnMut() -> bool) -> bool {
    // The owner waits here before it has saved `errno`.
    as_internal(|| anyprof_host::wait_until(timeout, done))
}
