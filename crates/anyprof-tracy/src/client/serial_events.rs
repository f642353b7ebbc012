//! Frames and allocations, which go through the queue that all threads share.

use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use tracy_client_sys as sys;

use super::items::{FrameMarkMsg, FrameMarkMsgEnd, FrameMarkMsgStart, MemAlloc, MemFree};

use super::serial_queue::{self, call_and_check, send};
use super::text::Name;

/// `None` is the main series.
#[inline(always)]
pub(crate) fn frame_mark(series: Option<Name>) {
    let item = move |time| FrameMarkMsg { time, name: series.map_or(0, Name::address) };
    let is_done = serial_queue::append(|time, globals| {
        // The next viewer numbers its frames from this count. The queue's lock orders our stores.
        let count = globals.frame_count();
        count.store(count.load(Relaxed) + u64::from(series.is_none()), Relaxed);
        item(time)
    });
    if !is_done {
        let name = series.map_or(ptr::null(), |name| name.0.as_ptr());
        // SAFETY: the client exists, and the name is null or lasts for ever.
        call_and_check(move || unsafe { sys::___tracy_emit_frame_mark(name) }, item);
    }
}

#[inline]
pub(crate) fn frame_start(series: Name) {
    // SAFETY: the client exists, and a `Name` lasts for ever.
    let call = move || unsafe { sys::___tracy_emit_frame_mark_start(series.0.as_ptr()) };
    send(move |time| FrameMarkMsgStart { time, name: series.address() }, call);
}

#[inline]
pub(crate) fn frame_end(series: Name) {
    // SAFETY: the client exists, and a `Name` lasts for ever.
    let call = move || unsafe { sys::___tracy_emit_frame_mark_end(series.0.as_ptr()) };
    send(move |time| FrameMarkMsgEnd { time, name: series.address() }, call);
}

/// `thread` is the system's id for the calling thread.
#[inline]
pub(crate) fn allocation(thread: u32, address: usize, bytes: usize) {
    let [size @ .., _, _] = (bytes as u64).to_le_bytes();
    // SAFETY: the client exists, and the address is only a label to it.
    let call =
        move || unsafe { sys::___tracy_emit_memory_alloc(ptr::without_provenance(address), bytes) };
    send(move |time| MemAlloc { time, thread, ptr: address as u64, size }, call);
}

#[inline]
pub(crate) fn free(thread: u32, address: usize) {
    // SAFETY: the client exists, and the address is only a label to it.
    let call = move || unsafe { sys::___tracy_emit_memory_free(ptr::without_provenance(address)) };
    send(move |time| MemFree { time, thread, ptr: address as u64 }, call);
}
