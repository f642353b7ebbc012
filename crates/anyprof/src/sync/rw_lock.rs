use std::sync::{LockResult, TryLockResult};

lock! {
    /// A profiled [`std::sync::RwLock`].
    RwLock
}

guard! {
    /// Holds a [`RwLock`] for reading until it is dropped.
    RwLockReadGuard
}

guard! {
    /// Holds a [`RwLock`] for writing until it is dropped.
    mut RwLockWriteGuard
}

impl<T: ?Sized> RwLock<T> {
    /// Waits until no thread writes, and takes the lock for reading.
    ///
    /// # Errors
    ///
    /// The lock is poisoned.
    #[inline]
    pub fn read(&self) -> LockResult<RwLockReadGuard<'_, T>> {
        self.probe.take(true, || self.inner.try_read(), || self.inner.read(), RwLockReadGuard::new)
    }

    /// Takes the lock for reading, if that needs no wait.
    ///
    /// # Errors
    ///
    /// A writer has the lock or waits for it, or it is poisoned.
    #[inline]
    pub fn try_read(&self) -> TryLockResult<RwLockReadGuard<'_, T>> {
        self.probe.tried(true, self.inner.try_read(), RwLockReadGuard::new)
    }

    /// Waits until the lock is free, and takes it for writing.
    ///
    /// # Errors
    ///
    /// The lock is poisoned.
    #[inline]
    pub fn write(&self) -> LockResult<RwLockWriteGuard<'_, T>> {
        let (at_once, blocking) = (|| self.inner.try_write(), || self.inner.write());
        self.probe.take(false, at_once, blocking, RwLockWriteGuard::new)
    }

    /// Takes the lock for writing, if it is free.
    ///
    /// # Errors
    ///
    /// The lock is held, or is poisoned.
    #[inline]
    pub fn try_write(&self) -> TryLockResult<RwLockWriteGuard<'_, T>> {
        self.probe.tried(false, self.inner.try_write(), RwLockWriteGuard::new)
    }
}

impl<'a, T: ?Sized> RwLockWriteGuard<'a, T> {
    /// Goes on as a reader, and lets no writer in between.
    #[inline]
    pub fn downgrade(Self { usage, inner }: Self) -> RwLockReadGuard<'a, T> {
        let (usage, inner) =
            usage.interrupted_by(true, || std::sync::RwLockWriteGuard::downgrade(inner));
        RwLockReadGuard::new(usage, inner)
    }
}
