//! A lock that costs its owning thread two plain stores, and a rare visitor a system call.
//!
//! It is Dekker's protocol: each side raises its flag and then reads the other's. That needs a full
//! fence on both sides, but the visitor can pay for both by making every thread pass one. Where the
//! system cannot do that, the owner fences for itself.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::compiler_fence;
use std::time::{Duration, Instant};

#[cfg(test)]
use model::*;
#[cfg(not(test))]
use system::*;

/// A visitor is waiting or inside.
const WANTED: u8 = 1;
/// The visitor cannot fence for the owner.
const OWNER_FENCES: u8 = 2;

#[repr(C, align(128))] // shares no cache line with another thread's
pub(in crate::runtime) struct OwnerLock<T> {
    entered: AtomicBool,
    attention: AtomicU8,
    value: UnsafeCell<T>,
}

// SAFETY: the protocol gives one thread at a time access to `value`, as a mutex does.
unsafe impl<T: Send> Sync for OwnerLock<T> {}

impl<T> OwnerLock<T> {
    pub fn new(value: T) -> Self {
        let attention = AtomicU8::new(if can_fence_all_threads() { 0 } else { OWNER_FENCES });
        Self { entered: AtomicBool::new(false), attention, value: UnsafeCell::new(value) }
    }

    /// Whether the owner is inside. Only the owner gets a useful answer.
    pub fn is_entered(&self) -> bool {
        self.entered.load(Relaxed)
    }

    /// Waits for any visitor to leave. Gives `None` if the owner is inside already.
    ///
    /// # Safety
    ///
    /// One thread only may ever call this on a lock.
    #[inline(always)]
    pub unsafe fn enter(&self) -> Option<Entered<'_, T>> {
        if self.entered.load(Relaxed) {
            anyprof_host::rare();
            return None;
        }
        self.entered.store(true, Relaxed);
        compiler_fence(SeqCst);
        if self.attention.load(Acquire) != 0 {
            self.give_way();
        }
        Some(Entered { lock: self, thread_bound: PhantomData })
    }

    #[cold]
    #[inline(never)]
    fn give_way(&self) {
        let is_free = || self.attention.load(Acquire) & WANTED == 0;
        fence(SeqCst);
        while !is_free() {
            self.entered.store(false, Release);
            wait_until(Duration::MAX, is_free);
            self.entered.store(true, Relaxed);
            fence(SeqCst);
        }
    }

    /// Calls `visitor` on each value whose owner is outside within `patience`, and counts them.
    pub fn visit_all(
        locks: &[&Self],
        patience: Duration,
        mut visitor: impl FnMut(&mut T),
    ) -> usize {
        let claims: Vec<_> = locks.iter().filter_map(|lock| Claim::new(lock)).collect();
        fence(SeqCst);
        let fenced_owners = !claims.is_empty() && fence_all_threads();
        let start = Instant::now();
        let mut visited = 0;
        for claim in claims {
            let lock = claim.0;
            let is_fenced = fenced_owners || lock.attention.load(Relaxed) & OWNER_FENCES != 0;
            let patience = patience.saturating_sub(start.elapsed());
            if is_fenced && wait_until(patience, || !lock.entered.load(Acquire)) {
                // SAFETY: the claim keeps other visitors out. The owner is outside, and after the
                // fences it cannot enter without seeing the claim.
                visitor(unsafe { &mut *lock.value.get() });
                visited += 1;
            }
        }
        visited
    }
}

/// A visitor's raised flag.
struct Claim<'a, T>(&'a OwnerLock<T>);

impl<'a, T> Claim<'a, T> {
    fn new(lock: &'a OwnerLock<T>) -> Option<Self> {
        (lock.attention.fetch_or(WANTED, Acquire) & WANTED == 0).then(|| Self(lock))
    }
}

impl<T> Drop for Claim<'_, T> {
    fn drop(&mut self) {
        self.0.attention.fetch_and(!WANTED, Release);
    }
}

/// The owner's access to the value.
pub(in crate::runtime) struct Entered<'a, T> {
    lock: &'a OwnerLock<T>,
    thread_bound: PhantomData<*mut T>,
}

impl<T> Deref for Entered<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: while `entered` is set, no visitor and no other `Entered` has the value.
        unsafe { &*self.lock.value.get() }
    }
}

impl<T> DerefMut for Entered<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as in `deref`.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for Entered<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.lock.entered.store(false, Release);
    }
}

#[cfg(not(test))]
mod system {
    pub use std::cell::UnsafeCell;
    pub use std::sync::atomic::{AtomicBool, AtomicU8, fence};
    use std::time::Duration;

    pub use anyprof_host::os::{can_fence_all_threads, fence_all_threads};

    /// Goes on past `patience` while the recorder waits for the disk, which holds up its threads.
    pub fn wait_until(patience: Duration, mut done: impl FnMut() -> bool) -> bool {
        if anyprof_host::wait_until(patience, &mut done) {
            return true;
        }
        #[cfg(feature = "recorder")]
        anyprof_host::wait_until(Duration::MAX, || done() || !anyprof_recorder::is_writing());
        done()
    }
}

/// Loom checks every interleaving and weak-memory outcome. It has no process-wide fence, so it runs
/// the owner's own, in the place where the system's would fall.
#[cfg(test)]
mod model {
    use std::time::Duration;

    use loom::sync::Arc;
    pub use loom::sync::atomic::{AtomicBool, AtomicU8, fence};

    use super::OwnerLock;

    pub struct UnsafeCell<T>(loom::cell::UnsafeCell<T>);

    impl<T> UnsafeCell<T> {
        pub fn new(value: T) -> Self {
            Self(loom::cell::UnsafeCell::new(value))
        }

        pub fn get(&self) -> *mut T {
            self.0.with_mut(|pointer| pointer)
        }
    }

    pub fn can_fence_all_threads() -> bool {
        false
    }

    pub use can_fence_all_threads as fence_all_threads;

    pub fn wait_until(_timeout: Duration, mut done: impl FnMut() -> bool) -> bool {
        while !done() {
            loom::thread::yield_now();
        }
        true
    }

    #[test]
    fn owner_and_visitor_never_overlap() {
        loom::model(|| {
            let lock = Arc::new(OwnerLock::new(0));
            let shared = Arc::clone(&lock);
            let visitor = loom::thread::spawn(move || {
                assert_eq!(OwnerLock::visit_all(&[&shared], Duration::MAX, |sum| *sum += 10), 1);
            });
            // SAFETY: this is the only thread that enters.
            let enter = || unsafe { lock.enter() };
            for _ in 0..2 {
                let mut sum = enter().unwrap();
                assert!(enter().is_none());
                *sum += 1;
            }
            visitor.join().unwrap();
            assert_eq!(*enter().unwrap(), 12);
        });
    }
}
