//! Waits that end.

use std::sync::{Mutex, MutexGuard, TryLockError};
use std::thread;
use std::time::{Duration, Instant};

/// How long the profiler waits for anything that makes no progress.
pub const PATIENCE: Duration = Duration::from_secs(2);

/// Polls until `done` or the timeout, and tells whether `done` came first.
pub fn wait_until(timeout: Duration, mut done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        let waited = start.elapsed();
        if waited >= timeout {
            return false;
        }
        // Short waits stay short, and long ones stay cheap.
        thread::sleep((waited / 8).min(Duration::from_millis(2)));
    }
    true
}

/// Locks `mutex`, unless its holder keeps it for longer than `timeout`. Poison is ignored.
///
/// Exit needs this: the holder may be the very thread that a signal handler has interrupted.
pub fn lock_within<T>(mutex: &Mutex<T>, timeout: Duration) -> Option<MutexGuard<'_, T>> {
    let mut guard = None;
    wait_until(timeout, || {
        guard = match mutex.try_lock() {
            Ok(guard) => Some(guard),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        };
        guard.is_some()
    });
    guard
}
