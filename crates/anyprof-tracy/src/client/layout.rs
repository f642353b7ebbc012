//! Private data of the client in tracy-client-sys 0.31.0, as it is laid out on x86-64 Linux.
//!
//! A test compiles every number here against the client's own source.

use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};

use super::exported;
use super::lifetime::Client;

/// Whether the numbers here describe this target.
pub(super) const IS_KNOWN: bool =
    cfg!(all(target_os = "linux", target_arch = "x86_64", target_pointer_width = "64"));

/// Every item takes this much of a queue. Its kind is the first byte, and its fields follow.
pub(super) const ITEM_BYTES: usize = 32;
/// A thread's queue is a ring of blocks, each with this many items.
pub(super) const BLOCK_ITEMS: usize = 65_536;

/// In the object behind a thread's queue: its base class, the count of items so far, and the block
/// of the last one.
pub(super) const PRODUCER_BASE: usize = 8;
pub(super) const PRODUCER_TAIL: usize = 40;
pub(super) const PRODUCER_BLOCK: usize = 72;

/// From the address that `GetQueue` returns: the two halves of the serial queue, and the rest.
pub(super) const SERIAL_QUEUE: usize = 232;
pub(super) const SERIAL_SPARE: usize = 256;
pub(super) const SERIAL_MUTEX: usize = 280;
pub(super) const FRAME_COUNT: usize = 848;
pub(super) const IS_CONNECTED: usize = 856;
pub(super) const CONNECTION: usize = 864;
pub(super) const REPLAY_QUEUE: usize = 920;

static IS_FORBIDDEN: AtomicBool = AtomicBool::new(false);

/// Leaves everything to the C API. Call it before the first event.
pub(crate) fn forbid_appending() {
    IS_FORBIDDEN.store(true, Relaxed);
}

/// One of the client's growing arrays of items.
#[repr(C)]
pub(super) struct Vector {
    pub start: AtomicPtr<u8>,
    pub next: AtomicPtr<u8>,
    pub end: AtomicPtr<u8>,
}

impl Vector {
    /// Each begins with room for at least 65,536 items, and doubles.
    fn looks_right(&self) -> bool {
        let [start, next, end] = [&self.start, &self.next, &self.end].map(|it| it.load(Relaxed));
        let bytes = end.addr().wrapping_sub(start.addr());
        (start..=end).contains(&next) && bytes.is_power_of_two() && bytes >= 65_536 * ITEM_BYTES
    }
}

/// The client's global data, once it has been found to look as described here.
#[derive(Clone, Copy)]
pub(super) struct Globals(*mut u8);

impl Globals {
    pub fn find(_: Client) -> Option<Self> {
        if !IS_KNOWN || IS_FORBIDDEN.load(Relaxed) {
            return None;
        }
        // SAFETY: the client exists, and this returns the address of one of its fields.
        let globals = Self(unsafe { exported::global_queue() });
        let vectors = [SERIAL_QUEUE, SERIAL_SPARE, REPLAY_QUEUE];
        // SAFETY: the client's data is larger than this in every configuration, and any bytes
        // make a `Vector`. What it holds is only compared.
        let looks_right = |offset| unsafe { globals.at::<Vector>(offset) }.looks_right();
        vectors.into_iter().all(looks_right).then_some(globals)
    }

    /// # Safety
    ///
    /// There must be a `T` at `offset`.
    #[inline(always)]
    unsafe fn at<T>(self, offset: usize) -> &'static T {
        // SAFETY: the caller knows the field, and the client is never freed.
        unsafe { &*self.0.add(offset).cast() }
    }

    /// The id of the latest connection. They count from 1.
    #[inline(always)]
    pub fn connection(self) -> u32 {
        // SAFETY: `find` saw the vectors on both sides of this field in their places.
        unsafe { self.at::<AtomicU64>(CONNECTION) }.load(Acquire) as u32
    }

    #[inline(always)]
    pub fn is_connected(self) -> bool {
        // SAFETY: this flag lies just before the connection's id, between the same vectors.
        unsafe { self.at::<AtomicBool>(IS_CONNECTED) }.load(Acquire)
    }

    /// How many frames the main series has had.
    #[inline(always)]
    pub fn frame_count(self) -> &'static AtomicU64 {
        // SAFETY: this counter lies just before the connection's flag, between the same vectors.
        unsafe { self.at(FRAME_COUNT) }
    }

    /// Runs `work`, which must not panic, with the serial queue locked.
    #[inline(always)]
    pub fn with_serial_queue<R>(self, work: impl FnOnce(&Vector) -> R) -> R {
        // SAFETY: `find` saw both halves of the queue, and their mutex follows them.
        unsafe {
            exported::lock_mutex(self.0.add(SERIAL_MUTEX));
            let result = work(self.at(SERIAL_QUEUE));
            exported::unlock_mutex(self.0.add(SERIAL_MUTEX));
            result
        }
    }
}

// SAFETY: every access through it is atomic or under the client's mutex.
unsafe impl Send for Globals {}
// SAFETY: it is a plain address, with no state of its own.
unsafe impl Sync for Globals {}
