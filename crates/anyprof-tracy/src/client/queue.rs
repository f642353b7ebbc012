//! Appends items to the calling thread's queue in the client.
//!
//! The queue has one writer, which fills the next item and then raises a count. Only the C API can
//! start a new block, so every so often one item goes through it. That is also when the backlog is
//! counted, which keeps both off the path of the other items.

use std::cell::Cell;

use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicUsize};

use anyprof_host::clock;

use super::exported;
use super::items::Item;
use super::layout::{self, BLOCK_ITEMS, Globals, ITEM_BYTES, PRODUCER_BLOCK, PRODUCER_TAIL};
use super::lifetime::Client;
use crate::backlog;

/// One item in this many goes through the C API.
const RUN_ITEMS: usize = 4096;
const _: () = assert!(BLOCK_ITEMS.is_multiple_of(RUN_ITEMS));
/// The client's thread rewrites an item as it sends it, so a check can fail by chance.
const MOST_FAILED_CHECKS: u8 = 32;

/// Where this thread stands in its queue.
struct Cursor {
    /// The kinds that have passed their check. While there are any, the other fields are valid.
    trusted: Cell<u32>,
    /// Null unless the queue has been found, and is still this thread's.
    producer: Cell<*mut u8>,
    globals: Cell<Option<Globals>>,
    block: Cell<*mut u8>,
    /// The items before this one lie in `block`.
    run_end: Cell<usize>,
    /// The items before this one are in the backlog's total.
    counted: Cell<usize>,
    failed_checks: Cell<u8>,
}

thread_local! {
    static CURSOR: Cursor = const {
        Cursor {
            trusted: Cell::new(0),
            producer: Cell::new(ptr::null_mut()),
            globals: Cell::new(None),
            block: Cell::new(ptr::null_mut()),
            run_end: Cell::new(0),
            counted: Cell::new(0),
            failed_checks: Cell::new(0),
        }
    };
}

/// The next item of this thread's queue, which is free.
struct Slot {
    tail: &'static AtomicUsize,
    index: usize,
    place: *mut u8,
    globals: Globals,
}

/// Appends the item that `make` returns, if this kind is trusted and there is room. `make` must not
/// queue anything itself.
#[inline(always)]
pub(super) fn append<I: Item>(make: impl FnOnce(Globals) -> Option<I>) -> bool {
    // The compiler inlines `with` only while its closure is tiny.
    // SAFETY: the variable has no destructor, so it is valid for as long as its thread runs any code.
    let cursor = unsafe { &*CURSOR.with(ptr::from_ref) };
    let Some(Slot { tail, index, place, globals }) = cursor.slot::<I>() else { return false };
    if let Some(item) = make(globals) {
        // SAFETY: only this thread writes to its queue, and the reader stays below `tail`.
        unsafe { item.write(place) };
        tail.store(index + 1, Release);
    }
    true
}

impl Cursor {
    /// # Safety
    ///
    /// `producer` must not be null.
    #[inline(always)]
    unsafe fn tail(&self) -> &'static AtomicUsize {
        // SAFETY: `open` found the producer, and the client never frees one.
        unsafe { &*self.producer.get().add(PRODUCER_TAIL).cast() }
    }

    #[inline(always)]
    fn place(&self, index: usize) -> *mut u8 {
        self.block.get().wrapping_add(index % BLOCK_ITEMS * ITEM_BYTES)
    }

    #[inline(always)]
    fn slot<I: Item>(&self) -> Option<Slot> {
        if !layout::IS_KNOWN || self.trusted.get() & I::BIT == 0 {
            return None;
        }
        // SAFETY: a kind is trusted only between `open`, which sets both, and `close`.
        let (tail, globals) = unsafe { (self.tail(), self.globals.get().unwrap_unchecked()) };
        // Other users of Tracy write to the same queue, so the index cannot be kept here.
        let index = tail.load(Relaxed);
        (index < self.run_end.get()).then(|| Slot {
            tail,
            index,
            place: self.place(index),
            globals,
        })
    }

    /// Catches up with what has been queued, and returns the count of items.
    fn advance(&self) -> Option<usize> {
        let producer = Some(self.producer.get()).filter(|producer| !producer.is_null())?;
        // SAFETY: the producer is not null, and only this thread changes its block.
        let (tail, block) = unsafe {
            (self.tail().load(Relaxed), producer.add(PRODUCER_BLOCK).cast::<*mut u8>().read())
        };
        self.block.set(block);
        self.run_end.set(tail.next_multiple_of(RUN_ITEMS));
        backlog::add((tail - self.counted.replace(tail)) * ITEM_BYTES);
        Some(tail)
    }

    fn last_item(&self, tail: usize) -> [u8; ITEM_BYTES] {
        // SAFETY: `advance` has just read the block that holds the last item. The client's thread
        // may be rewriting that, so each byte is read as an atomic.
        let item = unsafe { &*self.place(tail - 1).cast::<[AtomicU8; ITEM_BYTES]>() };
        item.each_ref().map(|byte| byte.load(Relaxed))
    }
}

/// Sets up the client's data for this thread, and looks for its queue there.
///
/// # Safety
///
/// [`close`] must run before the thread's C++ thread-locals are destroyed.
pub(super) unsafe fn open(client: Client) {
    // SAFETY: the client exists.
    let context = unsafe { exported::thread_gpu_context() };
    let Some(globals) = Globals::find(client) else { return };
    // SAFETY: with this layout the context follows the thread's token, which has the address of a
    // part of the producer, and then that of the whole. They are followed only if they agree.
    let [part, producer] = unsafe { context.sub(2).cast::<[*mut u8; 2]>().read() };
    if !producer.is_null() && producer.wrapping_add(layout::PRODUCER_BASE) == part {
        CURSOR.with(|cursor| {
            cursor.producer.set(producer);
            cursor.globals.set(Some(globals));
            // SAFETY: the producer is not null. It may have served a thread that has ended.
            cursor.counted.set(unsafe { cursor.tail() }.load(Relaxed));
        });
    }
}

/// Lets go of the queue, which the client will give to another thread.
pub(super) fn close() {
    CURSOR.with(|cursor| {
        cursor.advance();
        cursor.trusted.set(0);
        cursor.producer.set(ptr::null_mut());
    });
}

/// Counts one item that the C API has queued.
#[inline]
pub(super) fn count_call() {
    if !layout::IS_KNOWN || CURSOR.with(Cursor::advance).is_none() {
        backlog::add(ITEM_BYTES);
    }
}

/// Queues an item through `call` to the C API. If that writes one item, and `is_as_expected` finds
/// that we would have written the same, this kind is trusted from now on.
#[inline]
pub(super) fn call_and_check<I: Item, R>(
    call: impl FnOnce() -> R,
    is_as_expected: impl FnOnce(I, &R, Globals) -> bool,
) -> R {
    CURSOR.with(|cursor| {
        let is_wanted = layout::IS_KNOWN
            && cursor.trusted.get() & I::BIT == 0
            && cursor.failed_checks.get() < MOST_FAILED_CHECKS;
        let before = is_wanted.then(|| Some((cursor.advance()?, clock::ticks()))).flatten();
        let result = call();
        count_call();
        if let (Some((tail, start)), Some(globals)) = (before, cursor.globals.get()) {
            let times = start..=clock::ticks();
            let item = (cursor.counted.get() == tail + 1).then(|| cursor.last_item(tail + 1));
            let item = item.filter(|bytes| I::is_timely(bytes, times)).as_ref().and_then(I::read);
            if item.is_some_and(|item| is_as_expected(item, &result, globals)) {
                cursor.trusted.update(|trusted| trusted | I::BIT);
            } else if globals.is_connected() {
                cursor.failed_checks.update(|count| count + 1);
            }
        }
        result
    })
}

/// A copy of `text` that the client's thread will free, as a number.
///
/// # Safety
///
/// The C API must have copied a text on this thread before, which sets up the allocator for it.
#[inline(always)]
pub(super) unsafe fn copy_for_client(text: &str) -> Option<u64> {
    // SAFETY: the allocator is ready by the caller's promise, and the copy fits what it returns.
    unsafe {
        let copy = ptr::NonNull::new(exported::allocate(text.len()))?;
        copy.as_ptr().copy_from_nonoverlapping(text.as_ptr(), text.len());
        Some(copy.expose_provenance().get() as u64)
    }
}

#[cfg(test)]
pub(super) fn trusted_kinds() -> u32 {
    CURSOR.with(|cursor| cursor.trusted.get())
}
