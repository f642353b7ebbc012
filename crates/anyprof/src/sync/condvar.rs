use std::sync::{LockResult, WaitTimeoutResult};
use std::time::Duration;

use super::mutex::MutexGuard;
use super::shared::map_guard;

/// A [`std::sync::Condvar`] for the profiled [`Mutex`](super::Mutex).
///
/// Waiting for a notification counts neither as holding the lock nor as waiting for it.
#[derive(Debug, Default)]
pub struct Condvar(std::sync::Condvar);

impl Condvar {
    /// A condition variable that nobody waits on.
    #[must_use]
    pub const fn new() -> Self {
        Self(std::sync::Condvar::new())
    }

    /// Wakes one waiting thread.
    pub fn notify_one(&self) {
        self.0.notify_one();
    }

    /// Wakes all waiting threads.
    pub fn notify_all(&self) {
        self.0.notify_all();
    }

    /// Releases the lock, waits for a notification, and takes the lock again.
    ///
    /// # Errors
    ///
    /// The lock is poisoned.
    pub fn wait<'a, T>(&self, guard: MutexGuard<'a, T>) -> LockResult<MutexGuard<'a, T>> {
        let (usage, woken) = guard.usage.interrupted_by(false, || self.0.wait(guard.inner));
        map_guard(woken, |inner| MutexGuard::new(usage, inner))
    }

    /// Like [`wait`](Self::wait), until `condition` is false.
    ///
    /// # Errors
    ///
    /// The lock is poisoned.
    pub fn wait_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        mut guard: MutexGuard<'a, T>,
        mut condition: F,
    ) -> LockResult<MutexGuard<'a, T>> {
        while condition(&mut guard) {
            guard = self.wait(guard)?;
        }
        Ok(guard)
    }

    /// Like [`wait`](Self::wait), for at most `timeout`.
    ///
    /// # Errors
    ///
    /// The lock is poisoned.
    pub fn wait_timeout<'a, T>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: Duration,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let wait = || self.0.wait_timeout(guard.inner, timeout);
        let (usage, woken) = guard.usage.interrupted_by(false, wait);
        map_guard(woken, |(inner, outcome)| (MutexGuard::new(usage, inner), outcome))
    }

    /// Like [`wait_while`](Self::wait_while), for at most `timeout`.
    ///
    /// # Errors
    ///
    /// The lock is poisoned.
    pub fn wait_timeout_while<'a, T, F: FnMut(&mut T) -> bool>(
        &self,
        guard: MutexGuard<'a, T>,
        timeout: Duration,
        condition: F,
    ) -> LockResult<(MutexGuard<'a, T>, WaitTimeoutResult)> {
        let wait = || self.0.wait_timeout_while(guard.inner, timeout, condition);
        let (usage, woken) = guard.usage.interrupted_by(false, wait);
        map_guard(woken, |(inner, outcome)| (MutexGuard::new(usage, inner), outcome))
    }
}
