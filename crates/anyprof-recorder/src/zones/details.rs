//! What only some open zones have: a text, and the thread's CPU time at their start.
//!
//! It is kept on a stack of its own, so that the zones which have neither stay small.

use crate::storage::{push, reserve};

/// The most bytes of a call's text that the report keeps.
const TEXT_BYTES: usize = 120;

struct Entry {
    text_start: usize,
    cpu_ns: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Details {
    entries: Vec<Entry>,
    /// The texts of all entries, one after another.
    texts: Vec<u8>,
}

impl Details {
    #[inline]
    pub fn push(&mut self, cpu_ns: Option<u64>) {
        push(&mut self.entries, Entry { text_start: self.texts.len(), cpu_ns });
    }

    /// Gives the top entry this text, unless it has one.
    #[inline]
    pub fn offer_text(&mut self, text: &str) {
        if self.text().is_empty() {
            let kept = &text[..text.floor_char_boundary(TEXT_BYTES)];
            reserve(&mut self.texts, TEXT_BYTES + '…'.len_utf8());
            self.texts.extend_from_slice(kept.as_bytes());
            if kept.len() < text.len() {
                self.texts.extend_from_slice("…".as_bytes());
            }
        }
    }

    #[inline]
    pub fn text(&self) -> &[u8] {
        self.entries.last().map_or(&[], |entry| &self.texts[entry.text_start..])
    }

    #[inline]
    pub fn cpu_ns(&self) -> Option<u64> {
        self.entries.last()?.cpu_ns
    }

    #[inline]
    pub fn pop(&mut self) {
        if let Some(entry) = self.entries.pop() {
            self.texts.truncate(entry.text_start);
        }
    }
}
