//! Formats text without allocating.

mod buffer;

use std::fmt::{self, Arguments};

#[cfg(test)]
use anyprof_core::limits;

pub(crate) use self::buffer::Buffer;
use self::buffer::Written;
use super::clean;
use crate::arguments::Text;

/// Calls `then` with `text`, made fit for the backends.
#[inline(always)]
pub(crate) fn with<R>(text: Text<'_>, then: impl FnOnce(&str) -> R) -> R {
    let text = match text {
        Text::Site => "",
        Text::Str(text) | Text::Plain(text) => text,
        Text::Event(event) => event().name,
        Text::Formatted(arguments) => match arguments.as_str() {
            Some(text) => text,
            None => return with_formatted(arguments, then),
        },
    };
    then(&clean::text(text))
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
    with_buffered(&buffer, then)
}

/// Calls `then` with the text in `buffer`, made fit for the backends.
#[inline(always)]
pub(crate) fn with_buffered<R>(buffer: &Buffer, then: impl FnOnce(&str) -> R) -> R {
    let examined;
    then(match buffer.written() {
        Written::ShortAndClean(text) => text,
        Written::Unexamined(text) => {
            examined = clean::text(text);
            &examined
        }
    })
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn text_is_whole_or_visibly_cut(
        head in proptest::prop_oneof![0..60usize, 200..260usize, limits::TEXT_BYTES - 40..=limits::TEXT_BYTES],
        tail in "[a\0é€😀]{0,12}",
    ) {
        let head = "x".repeat(head);
        let whole = format!("{head}{tail}").replace('\0', clean::VISIBLE_NUL);
        // Padding is written one character at a time.
        let padding = head.len() / 10 * 9;
        let rest = &head[padding..];
        let got = with_formatted(format_args!("{:x<padding$}{rest}{tail}", ""), str::to_owned);
        assert!(got.len() <= limits::TEXT_BYTES);
        match got.strip_suffix(limits::CUT_MARKER) {
            Some(start) => assert!(whole.len() > limits::TEXT_BYTES && whole.starts_with(start)),
            None => assert_eq!(got, whole),
        }
    }
}
