//! What only some open zones have: a text, and the thread's CPU time at their start.
//!
//! It is kept on a stack of its own, so that the zones which have neither stay small.

use std::ops::Range;

use crate::places::PlaceId;
use crate::storage::{push, reserve};

/// The most bytes of a call's text that the report keeps.
const TEXT_BYTES: usize = 120;

struct Entry {
    text: Range<usize>,
    cpu_ns: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Details {
    entries: Vec<Entry>,
    /// The texts of all entries, one after another, and then that of `popped`.
    texts: Vec<u8>,
    /// The zone that ended last, until another text takes its room.
    popped: Option<(PlaceId, Range<usize>)>,
}

impl Details {
    #[inline]
    pub fn push(&mut self, cpu_ns: Option<u64>) {
        let end = self.entries.last().map_or(0, |entry| entry.text.end);
        push(&mut self.entries, Entry { text: end..end, cpu_ns });
    }

    /// Gives the top entry this text, unless it has one.
    #[inline]
    pub fn offer_text(&mut self, text: &str) {
        let Some(entry) = self.entries.last_mut().filter(|entry| entry.text.is_empty()) else {
            return;
        };
        let kept = &text[..text.floor_char_boundary(TEXT_BYTES)];
        self.popped = None;
        self.texts.truncate(entry.text.start);
        reserve(&mut self.texts, TEXT_BYTES + '…'.len_utf8());
        self.texts.extend_from_slice(kept.as_bytes());
        if kept.len() < text.len() {
            self.texts.extend_from_slice("…".as_bytes());
        }
        entry.text.end = self.texts.len();
    }

    #[inline]
    pub fn text(&self) -> &[u8] {
        self.entries.last().map_or(&[], |entry| &self.texts[entry.text.clone()])
    }

    /// The text of the zone that has just ended, if that was at `place`. A future ends right after
    /// its last poll, which has its name.
    pub fn take_popped_text(&mut self, place: PlaceId) -> &[u8] {
        let popped = self.popped.take().filter(|popped| popped.0 == place);
        popped.map_or(&[], |(_, text)| &self.texts[text])
    }

    #[inline]
    pub fn cpu_ns(&self) -> Option<u64> {
        self.entries.last()?.cpu_ns
    }

    #[inline]
    pub fn pop(&mut self, place: PlaceId) {
        self.popped = self.entries.pop().map(|entry| (place, entry.text));
    }
}
