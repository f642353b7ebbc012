//! Formats text without allocating, and makes it fit for every backend: bounded, with no NUL.

mod buffer;

use std::borrow::Cow;
use std::fmt::{self, Arguments};

use anyprof_core::limits::{CUT_MARKER, NAME_BYTES, TEXT_BYTES};
use anyprof_host::as_internal;

pub(crate) use self::buffer::Buffer;
use self::buffer::Written;
pub(super) use self::buffer::reserve;
use crate::arguments::Text;

/// Stands for a NUL, which would end the text early in a C API.
const VISIBLE_NUL: &str = "␀";

/// Calls `then` with `text`, made fit for the backends.
#[inline(always)]
pub(crate) fn with<R>(text: Text<'_>, then: impl FnOnce(&str) -> R) -> R {
    let text = match text {
        Text::Site => "",
        Text::Str(text) => text,
        Text::Event(event) => event().name,
        Text::Formatted(arguments) => match arguments.as_str() {
            Some(text) => text,
            None => return with_formatted(arguments, then),
        },
    };
    then(&made_clean(text))
}

/// Like [`with`], for a format string.
#[inline(always)]
pub(super) fn with_formatted<R>(arguments: Arguments<'_>, then: impl FnOnce(&str) -> R) -> R {
    // After a failing `Display`, what was written so far is still worth having.
    with_written(|buffer| _ = fmt::write(buffer, arguments), then)
}

/// Calls `then` with the text that `write` writes, made fit for the backends.
#[inline(always)]
pub(crate) fn with_written<R>(write: impl FnOnce(&mut Buffer), then: impl FnOnce(&str) -> R) -> R {
    let mut buffer = Buffer::new();
    write(&mut buffer);
    let examined;
    then(match buffer.written() {
        Written::ShortAndClean(text) => text,
        Written::Unexamined(text) => {
            examined = made_clean(text);
            &examined
        }
    })
}

#[inline(always)]
fn made_clean(text: &str) -> Cow<'_, str> {
    if text.len() <= TEXT_BYTES && memchr::memchr(0, text.as_bytes()).is_none() {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(as_internal(|| cleaned(text, TEXT_BYTES)))
    }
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
    fn text_is_whole_or_visibly_cut(
        head in proptest::prop_oneof![0..60usize, 200..260usize, TEXT_BYTES - 40..=TEXT_BYTES],
        tail in "[a\0é€😀]{0,12}",
    ) {
        let head = "x".repeat(head);
        let whole = format!("{head}{tail}").replace('\0', VISIBLE_NUL);
        // Padding is written one character at a time.
        let padding = head.len() / 10 * 9;
        let rest = &head[padding..];
        let got = with_formatted(format_args!("{:x<padding$}{rest}{tail}", ""), str::to_owned);
        assert!(got.len() <= TEXT_BYTES);
        match got.strip_suffix(CUT_MARKER) {
            Some(start) => assert!(whole.len() > TEXT_BYTES && whole.starts_with(start)),
            None => assert_eq!(got, whole),
        }
    }
}
