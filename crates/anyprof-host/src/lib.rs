//! What anyprof's facade and built-in backends share. Not for direct use: it has no stable API.

mod cache;
pub mod clock;
mod internal;
pub mod os;
mod rank;
mod settings;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use cache::{PerName, PerSite};
pub use internal::{as_internal, is_internal, spawn, wait_until, warn};
pub use rank::Rank;
pub use settings::Settings;

/// What a backend may ask of the facade.
#[derive(Clone, Copy, Debug)]
pub struct Facade {
    /// Starts or stops the flow of new events to this backend.
    pub set_attached: fn(bool),
    /// Waits for the events under way, and has every thread's buffers handed over.
    pub flush_threads: fn(),
}

/// Locks `mutex`. A panic elsewhere is no reason to stop profiling, so poison is ignored.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Tells the compiler that this branch is rare, so that the other one runs straight through.
#[cold]
#[inline]
pub fn rare() {}

/// The element at `index`, after growing `items` with defaults to reach it.
#[inline]
pub fn grown_to<T: Default>(items: &mut Vec<T>, index: usize) -> &mut T {
    #[cold]
    fn grow<T: Default>(items: &mut Vec<T>, index: usize) {
        items.resize_with(index + 1, T::default);
    }
    if index >= items.len() {
        grow(items, index);
    }
    &mut items[index]
}
