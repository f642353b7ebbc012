//! An estimate of the memory in Tracy's queues, which have no limit of their own.
//!
//! Threads add what they queue to one running total, in large steps. The relay learns from the
//! client's packets up to which total everything has been sent. The difference is the backlog.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Recording pauses above this.
pub(crate) const LIMIT_BYTES: u64 = 512 << 20;
/// How much a thread counts by itself, to keep off the shared cache line.
const STEP_BYTES: usize = 128 << 10;
/// No item takes more of a packet than this, unless it has a long text.
const ORDINARY_ITEM_BYTES: usize = 4 << 10;

static QUEUED: AtomicU64 = AtomicU64::new(0);
static SENT: AtomicU64 = AtomicU64::new(0);
static LARGEST_ITEM: OwnLine = OwnLine(AtomicU64::new(ORDINARY_ITEM_BYTES as u64));

/// Keeps a value that is often read away from those that are often written.
#[repr(align(128))]
struct OwnLine(AtomicU64);

thread_local! {
    static UNCOUNTED: Cell<usize> = const { Cell::new(0) };
}

/// This thread has queued `bytes`.
#[inline(always)]
pub(crate) fn add(bytes: usize) {
    UNCOUNTED.set(UNCOUNTED.get() + bytes);
    if UNCOUNTED.get() >= STEP_BYTES {
        settle();
    }
}

/// This thread is about to queue a copy of `text`.
#[inline(always)]
pub(crate) fn add_text(text: &str) {
    const HEADER_BYTES: usize = 64;
    let bytes = text.len() + HEADER_BYTES;
    if bytes > ORDINARY_ITEM_BYTES && bytes > largest_item() {
        LARGEST_ITEM.0.fetch_max(bytes as u64, Relaxed);
    }
    add(text.len());
}

/// Adds this thread's share to the total.
#[cold]
#[inline(never)]
pub(crate) fn settle() {
    QUEUED.fetch_add(UNCOUNTED.take() as u64, Relaxed);
}

/// The most that one item has taken of a packet.
#[inline]
pub(crate) fn largest_item() -> usize {
    LARGEST_ITEM.0.load(Relaxed) as usize
}

/// All that has ever been queued.
pub(crate) fn total() -> u64 {
    QUEUED.load(Relaxed)
}

/// Whatever was queued when [`total`] gave this value has left the queues.
pub(crate) fn note_sent(total: u64) {
    SENT.store(total, Relaxed);
}

pub(crate) fn bytes() -> u64 {
    total().saturating_sub(SENT.load(Relaxed))
}
