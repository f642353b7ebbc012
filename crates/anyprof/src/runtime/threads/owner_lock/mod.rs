//! A lock that costs its owning thread two plain stores, and a rare visitor a system call.
//!
//! It is Dekker's protocol: each side raises its flag and then reads the other's. That needs a full
//! fence on both sides, but the visitor can pay for both by making every thread pass one. Where the
//! system cannot do that, the owner fences for itself.
#![allow(unsafe_code)]

#[cfg_attr(test, path = "model.rs")]
mod system;

use std::hint::cold_path;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use self::system::{
    AtomicBool, AtomicU8, UnsafeCell, can_fence_all_threads, fence, fence_all_threads, light_fence,
    wait_until,
};

/// A visitor is waiting or inside.
const WANTED: u8 = 1;
/// The visitor cannot fence for the owner.
const OWNER_FENCES: u8 = 2;

/// What an owner does when it meets a visitor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Patience {
    WaitsForVisitor,
    /// It stays out. This makes no call, and so suits a fast path that has a slow one behind it.
    GivesUp,
}

#[repr(C, align(128))] // shares no cache line with another thread's
pub(crate) struct OwnerLock<T> {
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

    /// Gives `None` if the owner is inside already, or gives up.
    ///
    /// # Safety
    ///
    /// One thread only may ever call this on a lock.
    #[inline(always)]
    pub unsafe fn enter(&self, patience: Patience) -> Option<Entered<'_, T>> {
        if self.entered.load(Relaxed) {
            cold_path();
            return None;
        }
        self.entered.store(true, Relaxed);
        light_fence();
        if self.attention.load(Acquire) != 0 {
            cold_path();
            if patience == Patience::GivesUp {
                self.entered.store(false, Release);
                return None;
            }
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

    /// The value, for an owner that is inside already. Visitors stay out from then on.
    ///
    /// # Safety
    ///
    /// The caller must be the owner, and its [`Entered`] must never be used or dropped again.
    #[expect(clippy::mut_from_ref)]
    pub unsafe fn seize(&self) -> &mut T {
        // The owner may have been stopped between raising its flag and reading the visitor's.
        fence(SeqCst);
        wait_until(Duration::from_millis(100), || self.attention.load(Acquire) & WANTED == 0);
        // SAFETY: a visitor that was inside has left, `entered` keeps later ones out, and the
        // caller's promise makes this the owner's only live reference.
        unsafe { &mut *self.value.get() }
    }

    /// Calls `visitor` on each value as soon as its owner is outside, and lets go of it at once. So
    /// an owner that stays inside holds up no other. Tells whether all came within `patience`.
    pub fn visit_all<'a>(
        locks: impl Iterator<Item = &'a Self>,
        patience: Duration,
        mut visitor: impl FnMut(&mut T),
    ) -> bool
    where
        T: 'a,
    {
        let mut unclaimed: Vec<_> = locks.collect();
        let mut claims = Vec::with_capacity(unclaimed.len());
        wait_until(patience, || {
            let earlier = claims.len();
            // Another visitor may have some of them for now.
            unclaimed.retain(|lock| Claim::new(lock).map(|claim| claims.push(claim)).is_none());
            if claims.len() > earlier && !fence_all_threads() {
                fence(SeqCst);
                // An owner that counts on the system's fence cannot be visited without it.
                let unfenced = |claim: &mut Claim<'_, T>| !claim.owner_fences();
                unclaimed.extend(claims.extract_if(earlier.., unfenced).map(|claim| claim.0));
            }
            claims.retain(|Claim(lock)| {
                let is_inside = lock.entered.load(Acquire);
                if !is_inside {
                    // SAFETY: the claim keeps other visitors out. The owner is outside, and after
                    // the fences it cannot enter without seeing the claim.
                    visitor(unsafe { &mut *lock.value.get() });
                }
                is_inside
            });
            unclaimed.is_empty() && claims.is_empty()
        })
    }
}

/// A visitor's raised flag.
struct Claim<'a, T>(&'a OwnerLock<T>);

impl<'a, T> Claim<'a, T> {
    fn new(lock: &'a OwnerLock<T>) -> Option<Self> {
        (lock.attention.fetch_or(WANTED, Acquire) & WANTED == 0).then(|| Self(lock))
    }

    fn owner_fences(&self) -> bool {
        self.0.attention.load(Relaxed) & OWNER_FENCES != 0
    }
}

impl<T> Drop for Claim<'_, T> {
    fn drop(&mut self) {
        self.0.attention.fetch_and(!WANTED, Release);
    }
}

/// The owner's access to the value.
pub(crate) struct Entered<'a, T> {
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
        // SAFETY: nobody else has the value while `entered` is set, and `self` is borrowed mutably.
        unsafe { &mut *self.lock.value.get() }
    }
}

impl<T> Drop for Entered<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        self.lock.entered.store(false, Release);
    }
}
