//! Appends items to the client's serial queue, which all threads share behind a mutex.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use anyprof_host::clock;

use super::items::Item;
use super::layout::{self, Globals, ITEM_BYTES};
use super::lifetime::Client;
use crate::backlog;

/// Another thread's item may come between a call and its check, so one can fail by chance.
const MOST_FAILED_CHECKS: usize = 10_000;

static GLOBALS: OnceLock<Globals> = OnceLock::new();
/// The kinds that have passed their check.
static TRUSTED: AtomicU32 = AtomicU32::new(0);
static FAILED_CHECKS: AtomicUsize = AtomicUsize::new(0);

/// Appends the item that `make` returns for the present time, if this kind is trusted and there is
/// room. The time is read under the lock, since the viewer needs these items in order.
#[inline(always)]
pub(super) fn append<I: Item>(make: impl FnOnce(u64, Globals) -> I) -> bool {
    backlog::add(ITEM_BYTES);
    let is_trusted = layout::IS_KNOWN && TRUSTED.load(Acquire) & I::BIT != 0;
    let Some(&globals) = GLOBALS.get().filter(|_| is_trusted) else { return false };
    globals.with_serial_queue(|queue| {
        let place = queue.next.load(Relaxed);
        let has_room = place != queue.end.load(Relaxed);
        if has_room {
            // SAFETY: `place` is the first free item, and we hold the queue's mutex.
            unsafe { make(clock::ticks(), globals).write(place) };
            queue.next.store(place.wrapping_add(ITEM_BYTES), Relaxed);
        }
        has_room
    })
}

/// Queues `item`, by appending it or else through `call`, which is made only if the client exists.
#[inline(always)]
pub(super) fn send<I: Item + PartialEq>(item: impl Fn(u64) -> I, call: impl FnOnce()) {
    if !append(|time, _| item(time)) {
        call_and_check(call, item);
    }
}

/// Makes `call` to the C API, if the client exists. If the queue then ends in the item that
/// `expected` makes for a time during the call, this kind is trusted from now on.
#[cold]
#[inline(never)]
pub(super) fn call_and_check<I: Item + PartialEq>(
    call: impl FnOnce(),
    expected: impl FnOnce(u64) -> I,
) {
    let Some(client) = Client::running() else { return };
    let is_wanted =
        TRUSTED.load(Relaxed) & I::BIT == 0 && FAILED_CHECKS.load(Relaxed) < MOST_FAILED_CHECKS;
    let Some(globals) = is_wanted.then(|| Globals::find(client)).flatten() else { return call() };
    let start = clock::ticks();
    call();
    let last = globals.with_serial_queue(|queue| {
        let next = queue.next.load(Relaxed);
        // SAFETY: the queue is not empty, and we hold its mutex.
        (next != queue.start.load(Relaxed))
            .then(|| unsafe { next.sub(ITEM_BYTES).cast::<[u8; ITEM_BYTES]>().read() })
    });
    let is_as_expected = last.is_some_and(|bytes| {
        let item = I::time(&bytes).map(expected);
        I::is_timely(&bytes, start..=clock::ticks()) && I::read(&bytes) == item
    });
    if is_as_expected {
        GLOBALS.get_or_init(|| globals);
        TRUSTED.fetch_or(I::BIT, Release);
    } else {
        FAILED_CHECKS.fetch_add(1, Relaxed);
    }
}

#[cfg(test)]
pub(super) fn trusted_kinds() -> u32 {
    TRUSTED.load(Relaxed)
}
