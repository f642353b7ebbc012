//! Formats text into a reused buffer, and makes it fit for every backend: bounded, with no NUL.

use std::cell::Cell;
use std::fmt::{self, Write};

use anyprof_core::limits::{CUT_MARKER, NAME_BYTES, TEXT_BYTES};
use anyprof_host::as_internal;

use crate::arguments::Text;

/// Stands for a NUL, which would end the text early in a C API.
const VISIBLE_NUL: &str = "␀";

thread_local! {
    /// Buffers not in use. There are several once formatting an argument has raised an event.
    static SPARE: Spare = const { Spare(Cell::new(None)) };
}

struct Spare(Cell<Option<Box<Buffer>>>);

impl Drop for Spare {
    fn drop(&mut self) {
        as_internal(|| drop(self.0.take()));
    }
}

/// Takes a little more text than the limit and drops the rest, so it never grows.
pub(crate) struct Buffer {
    text: String,
    next_spare: Option<Box<Buffer>>,
}

impl Buffer {
    /// Enough over the limit that a cut on a character boundary is still over it.
    const CAPACITY: usize = TEXT_BYTES + 4;

    #[cold]
    fn new() -> Box<Self> {
        as_internal(|| {
            Box::new(Self { text: String::with_capacity(Self::CAPACITY), next_spare: None })
        })
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        let room = self.text.capacity() - self.text.len();
        self.text.push_str(prefix(text, room));
    }
}

impl Write for Buffer {
    // Never an error: a `Display` that unwraps its writes would panic.
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}

/// Calls `then` with `text`, made fit for the backends.
#[inline(always)]
pub(crate) fn with<R>(text: Text<'_>, then: impl FnOnce(&str) -> R) -> R {
    let text = match text {
        Text::Site => "",
        Text::Str(text) => text,
        Text::Event(event) => event().name,
        Text::Formatted(arguments) => match arguments.as_str() {
            Some(text) => text,
            // After a failing `Display`, what was written so far is still worth having.
            None => return with_written(|buffer| _ = buffer.write_fmt(arguments), then),
        },
    };
    with_clean(text, then)
}

/// Calls `then` with the text that `write` writes, made fit for the backends.
#[inline(always)]
pub(crate) fn with_written<R>(write: impl FnOnce(&mut Buffer), then: impl FnOnce(&str) -> R) -> R {
    let spare = SPARE.try_with(|Spare(spare)| {
        let mut buffer = spare.take()?;
        spare.set(buffer.next_spare.take());
        Some(buffer)
    });
    let mut buffer = spare.ok().flatten().unwrap_or_else(Buffer::new);
    buffer.text.clear();
    write(&mut buffer);
    let result = with_clean(&buffer.text, then);
    let _ = SPARE.try_with(|Spare(spare)| {
        buffer.next_spare = spare.take();
        spare.set(Some(buffer));
    });
    result
}

#[inline(always)]
fn with_clean<R>(text: &str, then: impl FnOnce(&str) -> R) -> R {
    let repaired;
    let is_clean = text.len() <= TEXT_BYTES && memchr::memchr(0, text.as_bytes()).is_none();
    then(if is_clean {
        text
    } else {
        repaired = as_internal(|| cleaned(text, TEXT_BYTES));
        &repaired
    })
}

/// `text` with each NUL made visible, and cut with a marker if it is then over `limit`.
#[cold]
pub(super) fn cleaned(text: &str, limit: usize) -> String {
    let mut clean = prefix(text, limit + 4).replace('\0', VISIBLE_NUL);
    if clean.len() > limit {
        clean.truncate(prefix(&clean, limit - CUT_MARKER.len()).len());
        clean.push_str(CUT_MARKER);
    }
    clean
}

/// A clean copy of `name` that lives for ever.
pub(crate) fn lasting_name(name: &str) -> &'static str {
    cleaned(name, NAME_BYTES).leak()
}

/// As much of `text` as fits in `bytes`, ending on a character boundary.
#[inline(always)]
pub(super) fn prefix(text: &str, bytes: usize) -> &str {
    #[cold]
    fn cut(text: &str, bytes: usize) -> &str {
        (0..=bytes).rev().find_map(|end| text.get(..end)).unwrap_or("")
    }
    if text.len() <= bytes { text } else { cut(text, bytes) }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn text_is_whole_or_visibly_cut(short in 0..16usize, tail in "[a\0é€😀]{0,12}") {
        let head = "x".repeat(TEXT_BYTES - short);
        let whole = format!("{head}{tail}").replace('\0', VISIBLE_NUL);
        let got = with(Text::Formatted(format_args!("{head}{tail}")), str::to_owned);
        assert!(got.len() <= TEXT_BYTES);
        match got.strip_suffix(CUT_MARKER) {
            Some(start) => assert!(whole.len() > TEXT_BYTES && whole.starts_with(start)),
            None => assert_eq!(got, whole),
        }
    }
}
