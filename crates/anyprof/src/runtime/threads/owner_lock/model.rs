//! Runs the lock under loom, which tries out interleavings and weak-memory outcomes.
//!
//! Loom has no fence for all threads. The system promises that one acts as a full fence on its
//! caller, and turns each [`light_fence`] into a full one. So here both are full fences, and the
//! check fails if the lock leaves out either of them.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use loom::sync::Arc;
pub use loom::sync::atomic::{AtomicBool, AtomicU8, fence};

use super::{OwnerLock, Patience};

static HAS_SYSTEM_FENCE: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);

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
    HAS_SYSTEM_FENCE.load(Relaxed)
}

pub fn fence_all_threads() -> bool {
    light_fence();
    can_fence_all_threads()
}

pub fn light_fence() {
    if can_fence_all_threads() {
        fence(SeqCst);
    }
}

pub fn wait_until(_timeout: Duration, mut done: impl FnMut() -> bool) -> bool {
    while !done() {
        loom::thread::yield_now();
    }
    true
}

#[test]
fn owner_and_visitor_never_overlap_with_or_without_the_systems_fence() {
    for has_system_fence in [true, false] {
        HAS_SYSTEM_FENCE.store(has_system_fence, Relaxed);
        let mut model = loom::model::Builder::new();
        // Both sides spin, so there is no end to the runs with more thread switches.
        model.preemption_bound = Some(3);
        model.check(|| {
            let lock = Arc::new(OwnerLock::new(0));
            let shared = Arc::clone(&lock);
            let visitor = loom::thread::spawn(move || {
                let locks = std::iter::once(&*shared);
                assert!(OwnerLock::visit_all(locks, Duration::MAX, |sum| *sum += 10));
            });
            // SAFETY: this is the only thread that enters.
            let try_with = |patience| unsafe { lock.enter(patience) };
            let enter =
                || try_with(Patience::GivesUp).or_else(|| try_with(Patience::WaitsForVisitor));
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
