//! The same work with no profiler, and what no profiler can avoid.
//!
//! These rows also show how the machine itself scales: two threads on one core slow each other.

use std::alloc::System;
use std::hint::black_box;
use std::sync::{Mutex, RwLock};

use crate::case::Case;
use crate::ours::allocate;

#[cfg(target_arch = "x86_64")]
fn clock() -> u64 {
    // SAFETY: every x86-64 CPU has `rdtsc`, and it touches no memory.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[cfg(not(target_arch = "x86_64"))]
fn clock() -> std::time::Instant {
    std::time::Instant::now()
}

pub fn cases() -> Vec<Case> {
    let of_std = |event, run| Case::new(event, "std", run).sorted();
    let cases = [
        Case::new("zone", "empty loop", repeat!(|_| {})),
        Case::new("zone", "two clock reads", repeat!(|_| black_box((clock(), clock())))),
        of_std("allocation", repeat!(|_| allocate(&System))),
        of_std("Mutex", uncontended!(Mutex<()> = Mutex::new(()), lock)),
        of_std("RwLock read", uncontended!(RwLock<()> = RwLock::new(()), read)),
        of_std("RwLock write", uncontended!(RwLock<()> = RwLock::new(()), write)),
    ];
    cases.map(Case::untraced).into()
}
