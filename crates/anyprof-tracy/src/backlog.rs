//! An upper estimate of the memory in Tracy's queues, which have no limit of their own: all that
//! was queued since the relay last saw them empty.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Recording pauses above this.
pub(crate) const LIMIT_BYTES: usize = 512 << 20;
/// One entry in Tracy's queue. A zone takes two.
pub(crate) const ITEM_BYTES: usize = 32;
/// How much a thread counts by itself, to keep off the shared cache line.
const SETTLE_BYTES: usize = 64 << 10;

static QUEUED: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn add(bytes: usize) {
    QUEUED.fetch_add(bytes, Relaxed);
}

pub(crate) fn bytes() -> usize {
    QUEUED.load(Relaxed)
}

pub(crate) fn clear() {
    QUEUED.store(0, Relaxed);
}

/// One thread's share that has not been added yet.
#[derive(Default)]
pub(crate) struct Meter(usize);

impl Meter {
    #[inline(always)]
    pub fn add(&mut self, bytes: usize) {
        self.0 += bytes;
        if self.0 >= SETTLE_BYTES {
            self.settle();
        }
    }

    #[inline]
    pub fn add_text(&mut self, text: &str) {
        self.add(ITEM_BYTES + text.len());
    }

    #[cold]
    #[inline(never)]
    pub fn settle(&mut self) {
        add(std::mem::take(&mut self.0));
    }
}
