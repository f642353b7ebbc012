//! Where text is formatted: on the stack while it is short, and then in a reused string.
#![allow(unsafe_code)]

use std::mem::MaybeUninit;
use std::{fmt, slice};

use crate::runtime::clean;
use crate::runtime::threads::{self, ThreadState};

const STACK_BYTES: usize = 256;
/// Up to here a loop over the bytes beats `memcpy` and `memchr`, whose wide loads stall on digits
/// that have just been written.
const SHORT_PIECE: usize = 48;

/// A string that the thread keeps for long texts, or else a new one.
fn take_spare() -> String {
    match threads::enter_existing().and_then(|mut thread| thread.spare_strings.pop()) {
        Some(spare) => spare,
        // This event will be skipped, and may have interrupted the allocator. So it gets no room.
        None if threads::is_inside_backend() => String::new(),
        None => threads::suspended(ThreadState::new_string),
    }
}

#[inline(never)]
fn give_back(mut text: String) {
    text.clear();
    let has_room = |spare: &Vec<_>| spare.len() < spare.capacity();
    match threads::enter_existing().filter(|thread| has_room(&thread.spare_strings)) {
        Some(mut thread) => thread.spare_strings.push(text),
        None => threads::suspended(|| drop(text)),
    }
}

/// Takes a little more text than the limit, and drops the rest.
pub(crate) struct Buffer {
    /// Its first `length` bytes are UTF-8 with no NUL, unless the text has moved to the heap.
    stack: [MaybeUninit<u8>; STACK_BYTES],
    length: usize,
    heap: Option<String>,
}

/// What a [`Buffer`] holds.
pub(super) enum Written<'a> {
    ShortAndClean(&'a str),
    Unexamined(&'a str),
}

impl Buffer {
    #[inline(always)]
    pub fn new() -> Self {
        Self { stack: [const { MaybeUninit::uninit() }; _], length: 0, heap: None }
    }

    #[inline(always)]
    pub(super) fn written(&self) -> Written<'_> {
        match &self.heap {
            Some(text) => Written::Unexamined(text),
            // SAFETY: with nothing on the heap, only `push` has changed `length`, each time by a
            // whole `str` that it had copied into `stack`.
            None => Written::ShortAndClean(unsafe {
                str::from_utf8_unchecked(slice::from_raw_parts(
                    self.stack.as_ptr().cast(),
                    self.length,
                ))
            }),
        }
    }

    #[inline]
    pub fn push(&mut self, piece: &str) {
        let (start, end) = (self.length, self.length + piece.len());
        let Some(room) = self.stack.get_mut(start..end).filter(|_| piece.len() <= SHORT_PIECE)
        else {
            return self.push_to_heap(piece);
        };
        for (slot, byte) in room.iter_mut().zip(piece.bytes()) {
            if byte == 0 {
                return self.push_to_heap(piece);
            }
            slot.write(byte);
        }
        self.length = end;
    }

    #[cold]
    #[inline(never)]
    fn push_to_heap(&mut self, piece: &str) {
        if let Written::ShortAndClean(start) = self.written() {
            let mut text = take_spare();
            text.push_str(clean::prefix(start, text.capacity()));
            self.heap = Some(text);
            // Sends later pieces here too.
            self.length = STACK_BYTES;
        }
        if let Some(text) = &mut self.heap {
            text.push_str(clean::prefix(piece, text.capacity() - text.len()));
        }
    }
}

impl Drop for Buffer {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(text) = self.heap.take() {
            give_back(text);
        }
    }
}

impl fmt::Write for Buffer {
    // Never an error: a `Display` that unwraps its writes would panic.
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.push(piece);
        Ok(())
    }
}
