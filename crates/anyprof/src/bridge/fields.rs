//! The text of a span's or an event's fields: `message key=value key=value`.

use std::fmt::{self, Write};

use tracing_core::{Field, field};

use crate::runtime::text;

pub(super) struct Fields<'a> {
    buffer: &'a mut text::Buffer,
    is_shown: &'a dyn Fn(&str) -> bool,
    separator: &'static str,
    /// Whether a value stands without its key.
    is_bare: bool,
}

impl Fields<'_> {
    fn label(&mut self, field: &Field) -> bool {
        if !(self.is_shown)(field.name()) {
            return false;
        }
        self.buffer.push(std::mem::replace(&mut self.separator, " "));
        if !self.is_bare && field.name() != "message" {
            self.buffer.push(field.name());
            self.buffer.push("=");
        }
        true
    }
}

impl field::Visit for Fields<'_> {
    fn record_str(&mut self, field: &Field, value: &str) {
        if self.label(field) {
            self.buffer.push(value);
        }
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if self.label(field) {
            let _ = write!(self.buffer, "{value:?}");
        }
    }
}

/// Calls `then` with the text of the fields that `record` visits and `is_shown` picks.
#[inline]
pub(super) fn with_text<R>(
    record: impl FnOnce(&mut Fields<'_>),
    is_shown: &dyn Fn(&str) -> bool,
    then: impl FnOnce(&str) -> R,
) -> R {
    let write =
        |buffer: &mut _| record(&mut Fields { buffer, is_shown, separator: "", is_bare: false });
    text::with_written(write, then)
}

/// Calls `then` with the value of one field, which is empty if `record` does not visit it.
pub(super) fn with_value<R>(
    record: impl FnOnce(&mut Fields<'_>),
    field: &str,
    then: impl FnOnce(&str) -> R,
) -> R {
    let is_shown = &|name: &str| name == field;
    let write =
        |buffer: &mut _| record(&mut Fields { buffer, is_shown, separator: "", is_bare: true });
    text::with_written(write, then)
}
