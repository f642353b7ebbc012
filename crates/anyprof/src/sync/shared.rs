//! What the two locks and their three guards have in common.

use std::marker::PhantomData;
use std::panic::Location;
use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult};

use anyprof_core::Kind;

#[cfg(feature = "_runtime")]
use crate::runtime::{gate, locks};

/// The profiler's part of a lock. With no backend it is nothing.
pub(super) struct Probe(#[cfg(feature = "_runtime")] locks::Probe);

// As with no backend, so that `catch_unwind` takes the same locks in every build.
impl std::panic::UnwindSafe for Probe {}
impl std::panic::RefUnwindSafe for Probe {}

/// The profiler's part of a guard. It is the guard's first field, so that the release is told while
/// the lock is still held, and always comes before the next holder's turn.
pub(super) struct Use<'a> {
    #[cfg(feature = "_runtime")]
    _hold: locks::Hold<'a>,
    #[cfg(feature = "_runtime")]
    probe: &'a Probe,
    lock: PhantomData<&'a Probe>,
}

impl Probe {
    pub const fn new(
        kind: Kind,
        name: Option<&'static str>,
        made_at: &'static Location<'static>,
    ) -> Self {
        live!(Self(locks::Probe::new(kind, name, made_at)), Self())
    }

    /// Takes the lock, and has `wrap` make the guard.
    #[inline(always)]
    pub fn take<'a, G, Guard>(
        &'a self,
        is_shared: bool,
        at_once: impl FnOnce() -> TryLockResult<G>,
        blocking: impl FnOnce() -> LockResult<G>,
        wrap: impl FnOnce(Use<'a>, G) -> Guard,
    ) -> LockResult<Guard> {
        #[cfg(feature = "_runtime")]
        if gate::is_open() {
            if let Some(guard) = if_taken(at_once()) {
                return map_guard(guard, |guard| wrap(self.used(self.0.taken(is_shared)), guard));
            }
            let (hold, wait) = self.0.begin_wait(is_shared);
            return map_guard(blocking(), |guard| wrap(self.used(hold.end_wait(wait)), guard));
        }
        map_guard(blocking(), |guard| wrap(self.unrecorded(), guard))
    }

    /// Like [`take`](Self::take), for an attempt that has been made and did not wait.
    #[inline(always)]
    pub fn tried<'a, G, Guard>(
        &'a self,
        is_shared: bool,
        attempt: TryLockResult<G>,
        wrap: impl FnOnce(Use<'a>, G) -> Guard,
    ) -> TryLockResult<Guard> {
        let guard = if_taken(attempt).ok_or(TryLockError::WouldBlock)?;
        Ok(map_guard(guard, |guard| wrap(self.taken(is_shared), guard))?)
    }

    #[inline(always)]
    fn taken(&self, is_shared: bool) -> Use<'_> {
        #[cfg(feature = "_runtime")]
        if gate::is_open() {
            return self.used(self.0.taken(is_shared));
        }
        self.unrecorded()
    }

    #[inline(always)]
    fn unrecorded(&self) -> Use<'_> {
        live!(self.used(locks::Hold::NONE), Use { lock: PhantomData })
    }

    #[cfg(feature = "_runtime")]
    #[inline(always)]
    fn used<'a>(&'a self, hold: locks::Hold<'a>) -> Use<'a> {
        Use { _hold: hold, probe: self, lock: PhantomData }
    }
}

#[inline(always)]
fn if_taken<G>(attempt: TryLockResult<G>) -> Option<LockResult<G>> {
    match attempt {
        Ok(guard) => Some(Ok(guard)),
        Err(TryLockError::Poisoned(poisoned)) => Some(Err(poisoned)),
        Err(TryLockError::WouldBlock) => None,
    }
}

impl Use<'_> {
    /// Ends this use, runs `between`, and begins the next one, which has the lock without a wait.
    #[inline(always)]
    pub fn interrupted_by<R>(self, is_shared: bool, between: impl FnOnce() -> R) -> (Self, R) {
        live!(
            {
                let probe = self.probe;
                drop(self);
                let result = between();
                (probe.taken(is_shared), result)
            },
            (self, between())
        )
    }
}

/// Changes the guard, whether or not the lock is poisoned.
#[inline(always)]
pub(super) fn map_guard<A, B>(result: LockResult<A>, map: impl FnOnce(A) -> B) -> LockResult<B> {
    match result {
        Ok(guard) => Ok(map(guard)),
        Err(poisoned) => Err(PoisonError::new(map(poisoned.into_inner()))),
    }
}

/// Declares a lock round std's of the same name, with all its methods but those that take it.
macro_rules! lock {
    ($(#[$doc:meta])* $lock:ident) => {
        $(#[$doc])*
        pub struct $lock<T: ?Sized> {
            probe: super::shared::Probe,
            inner: std::sync::$lock<T>,
        }

        impl<T> $lock<T> {
            /// An unlocked lock, which is known by the file and the line of this call.
            #[inline]
            #[track_caller]
            pub const fn new(value: T) -> Self {
                Self::made(None, value)
            }

            /// An unlocked lock, which profilers show under `name`.
            #[inline]
            #[track_caller]
            pub const fn named(name: &'static str, value: T) -> Self {
                Self::made(Some(name), value)
            }

            #[inline]
            #[track_caller]
            const fn made(name: Option<&'static str>, value: T) -> Self {
                let (kind, made_at) = (anyprof_core::Kind::$lock, std::panic::Location::caller());
                let probe = super::shared::Probe::new(kind, name, made_at);
                Self { probe, inner: std::sync::$lock::new(value) }
            }

            /// The value.
            ///
            /// # Errors
            ///
            /// The lock is poisoned.
            #[inline]
            pub fn into_inner(self) -> std::sync::LockResult<T> {
                self.inner.into_inner()
            }
        }

        impl<T: ?Sized> $lock<T> {
            /// The value, which needs no locking since the lock is borrowed mutably.
            ///
            /// # Errors
            ///
            /// The lock is poisoned.
            #[inline]
            pub fn get_mut(&mut self) -> std::sync::LockResult<&mut T> {
                self.inner.get_mut()
            }

            /// Whether a thread has panicked while it could change the value.
            #[inline]
            pub fn is_poisoned(&self) -> bool {
                self.inner.is_poisoned()
            }

            /// Marks the lock as no longer poisoned.
            #[inline]
            pub fn clear_poison(&self) {
                self.inner.clear_poison();
            }
        }

        impl<T: Default> Default for $lock<T> {
            #[track_caller]
            fn default() -> Self {
                Self::new(T::default())
            }
        }

        impl<T> From<T> for $lock<T> {
            #[track_caller]
            fn from(value: T) -> Self {
                Self::new(value)
            }
        }

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $lock<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.inner.fmt(f)
            }
        }
    };
}

/// Declares a guard round std's of the same name. With `mut`, it can change the value.
macro_rules! guard {
    ($(#[$doc:meta])* mut $guard:ident) => {
        guard!($(#[$doc])* $guard);

        impl<T: ?Sized> std::ops::DerefMut for $guard<'_, T> {
            #[inline]
            fn deref_mut(&mut self) -> &mut T {
                &mut self.inner
            }
        }
    };
    ($(#[$doc:meta])* $guard:ident) => {
        $(#[$doc])*
        #[must_use = "the lock is released as soon as this is dropped"]
        #[clippy::has_significant_drop]
        pub struct $guard<'a, T: ?Sized> {
            #[allow(dead_code, reason = "some guards only drop it")]
            pub(super) usage: super::shared::Use<'a>,
            pub(super) inner: std::sync::$guard<'a, T>,
        }

        impl<'a, T: ?Sized> $guard<'a, T> {
            #[inline(always)]
            pub(super) fn new(usage: super::shared::Use<'a>, inner: std::sync::$guard<'a, T>) -> Self {
                Self { usage, inner }
            }
        }

        impl<T: ?Sized> std::ops::Deref for $guard<'_, T> {
            type Target = T;

            #[inline]
            fn deref(&self) -> &T {
                &self.inner
            }
        }

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Debug::fmt(&self.inner, f)
            }
        }

        impl<T: ?Sized + std::fmt::Display> std::fmt::Display for $guard<'_, T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(&self.inner, f)
            }
        }
    };
}
