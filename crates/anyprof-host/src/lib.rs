//! What a backend needs from its surroundings: the clock, variables, threads, and a way to warn.
//!
//! The built-in backends use this crate, and yours finds it at `anyprof::backend::host`.

pub mod clock;
mod internal;
mod lasting;
mod names;
pub mod os;
pub mod output;
mod rank;
pub mod settings;
mod termination;
mod wait;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use internal::{as_internal, is_internal, spawn, warn};
pub use lasting::{lasting, lasting_text};
pub use names::PerName;
pub use rank::{Rank, job, rank};
pub use termination::before_termination;
pub use wait::{PATIENCE, lock_within, wait_until};

/// Locks `mutex`. A panic elsewhere is no reason to stop profiling, so poison is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The element at `index`, after growing `items` with defaults to reach it.
#[inline]
pub fn grown_to<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    #[cold]
    fn grow<T: Default>(items: &mut Vec<T>, index: usize) {
        as_internal(|| items.resize_with(index + 1, T::default));
    }
    if index >= items.len() {
        grow(items, index);
    }
    &mut items[index]
}
