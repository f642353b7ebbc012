use std::sync::{LockResult, TryLockResult};

lock! {
    /// A profiled [`std::sync::Mutex`].
    Mutex
}

guard! {
    /// Holds a [`Mutex`] until it is dropped.
    mut MutexGuard
}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock, and takes it.
    ///
    /// # Errors
    ///
    /// The lock is poisoned.
    #[inline]
    pub fn lock(&self) -> LockResult<MutexGuard<'_, T>> {
        self.probe.take(false, || self.inner.try_lock(), || self.inner.lock(), MutexGuard::new)
    }

    /// Takes the lock if it is free.
    ///
    /// # Errors
    ///
    /// The lock is held, or is poisoned.
    #[inline]
    pub fn try_lock(&self) -> TryLockResult<MutexGuard<'_, T>> {
        self.probe.tried(false, self.inner.try_lock(), MutexGuard::new)
    }
}
