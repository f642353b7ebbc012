//! A hash table that only grows, so that a lookup needs no lock and writes nothing.

use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::limits;
use anyprof_host::{as_internal, is_internal, lasting, lock};
use once_cell::race::OnceRef;

/// It is never more than half full, so a lookup always ends.
const SLOTS: usize = 2 * limits::NAMES as usize;

/// Holds at most [`limits::NAMES`] values, each in a numbered slot for ever.
pub(crate) struct Table<T: 'static> {
    slots: [OnceRef<'static, T>; SLOTS],
    count: AtomicU32,
    inserting: Mutex<()>,
}

impl<T> Table<T> {
    pub const fn new() -> Self {
        let slots = [const { OnceRef::new() }; _];
        Self { slots, count: AtomicU32::new(0), inserting: Mutex::new(()) }
    }

    #[inline(always)]
    pub fn at(&self, slot: usize) -> Option<&'static T> {
        self.slots.get(slot)?.get()
    }

    /// The value that `is_it` picks, or else the free slot where it belongs.
    #[inline(always)]
    pub fn find(&self, hash: u64, is_it: impl Fn(&T) -> bool) -> Result<&'static T, usize> {
        let mut slot = hash as usize % SLOTS;
        while let Some(value) = self.at(slot) {
            if is_it(value) {
                return Ok(value);
            }
            slot = (slot + 1) % SLOTS;
        }
        Err(slot)
    }

    pub fn is_full(&self) -> bool {
        self.count.load(Relaxed) == limits::NAMES
    }

    /// The value that `is_it` picks, which `make` gives from its slot if there is none yet. `None`
    /// if the table is full, or inside the profiler's own work, which may hold the lock already.
    #[cold]
    pub fn insert(
        &self,
        hash: u64,
        is_it: impl Fn(&T) -> bool,
        make: impl FnOnce(usize) -> T,
    ) -> Option<&'static T> {
        if self.is_full() || is_internal() {
            return None;
        }
        as_internal(|| {
            let _inserting = lock(&self.inserting);
            match self.find(hash, is_it) {
                Ok(value) => Some(value),
                Err(_) if self.is_full() => None,
                Err(slot) => {
                    self.count.fetch_add(1, Relaxed);
                    let value = lasting(make(slot));
                    Some(self.slots[slot].get_or_init(|| value))
                }
            }
        })
    }
}
