//! Makes text fit for every backend: bounded, and with no NUL.

use std::borrow::Cow;

use anyprof_core::limits::{CUT_MARKER, NAME_BYTES, TEXT_BYTES};
use anyprof_host::{as_internal, lasting_text};

/// Stands for a NUL, which would end the text early in a C API.
pub(super) const VISIBLE_NUL: &str = "␀";

/// A message or a formatted name, which is copied only if it has to change.
#[inline(always)]
pub(crate) fn text(text: &str) -> Cow<'_, str> {
    if text.len() <= TEXT_BYTES && memchr::memchr(0, text.as_bytes()).is_none() {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(copy(text, TEXT_BYTES))
    }
}

/// `text` with each NUL made visible, and cut with a marker if it is then over `limit`.
#[cold]
pub(crate) fn copy(text: &str, limit: usize) -> String {
    as_internal(|| {
        let mut clean = prefix(text, limit + char::MAX_LEN_UTF8).replace('\0', VISIBLE_NUL);
        if clean.len() > limit {
            clean.truncate(clean.floor_char_boundary(limit - CUT_MARKER.len()));
            clean.push_str(CUT_MARKER);
        }
        clean
    })
}

/// A [`copy`] that lives for ever.
pub(crate) fn lasting_copy(text: &str, limit: usize) -> &'static str {
    as_internal(|| lasting_text(&copy(text, limit)))
}

/// The same, within the limit for names.
pub(crate) fn lasting_name(name: &str) -> &'static str {
    lasting_copy(name, NAME_BYTES)
}

/// As much of `text` as fits in `bytes`.
#[inline(always)]
pub(crate) fn prefix(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
