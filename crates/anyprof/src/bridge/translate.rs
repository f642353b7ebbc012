//! What the subscriber and the layer share: sites from metadata, text from fields, open zones.

use std::cell::RefCell;
use std::fmt::{self, Write};
use std::ptr;

use anyprof_core::{Kind, Level};
use anyprof_host::as_internal;
use tracing_core::span::{Attributes, Id};
use tracing_core::{Event, Field, Metadata, field};

use crate::arguments::{Style, Text};
use crate::callsite::{Callsite, Naming};
use crate::runtime::function_name::enclosing_function;
use crate::runtime::zones::{self, Position};
use crate::runtime::{instants, sites, text, variants};

/// `profiling::function_scope!` gives all its spans this name, and the function's path as message.
const FUNCTION_SCOPE: &str = "function_scope";
/// The field of the event that `profiling::finish_frame!` raises.
const FRAME_MARK: &str = "tracy.frame_mark";

thread_local! {
    /// The spans that this thread is in, innermost last.
    static ENTERED: RefCell<Vec<(u64, Position)>> = const { RefCell::new(Vec::new()) };
}

/// The call site that stands for `metadata`, if it has been made.
#[inline]
pub(super) fn known_callsite(metadata: &Metadata<'_>) -> Option<&'static Callsite> {
    variants::foreign(ptr::from_ref(metadata).addr(), None)
}

#[inline(always)]
fn callsite(
    metadata: &'static Metadata<'static>,
    describe: impl Fn() -> (Kind, &'static str),
) -> Option<&'static Callsite> {
    let make = || {
        let (kind, name) = describe();
        let module = metadata.module_path().unwrap_or(metadata.target());
        let (file, line) = (metadata.file().unwrap_or(""), metadata.line().unwrap_or(0));
        let mut callsite = Callsite::new(kind, module, file, line, || "");
        (callsite.declared.name, callsite.declared.function) = (name, name);
        callsite.naming = Naming::Final;
        if metadata.target() == module { callsite } else { callsite.category(metadata.target()) }
    };
    variants::foreign(ptr::from_ref(metadata).addr(), Some(&make))
}

/// The call site of a new span. It is not yet known to be kept.
#[inline]
pub(super) fn span_callsite(span: &Attributes<'_>) -> Option<&'static Callsite> {
    let metadata = span.metadata();
    callsite(metadata, || {
        let mut name = metadata.name();
        if name == FUNCTION_SCOPE {
            span.record(&mut |field: &Field, path: &dyn fmt::Debug| {
                if field.name() == "message" {
                    let item = format!("{path:?}::__anyprof");
                    let module = metadata.module_path().unwrap_or("");
                    name = text::lasting_name(&enclosing_function(&item, module));
                }
            });
        }
        (Kind::Zone, name)
    })
}

/// Whether the span has, or may get, fields that are worth showing.
#[inline]
pub(super) fn has_fields(span: &Metadata<'_>) -> bool {
    span.fields().len() > usize::from(span.name() == FUNCTION_SCOPE)
}

/// Writes fields as `message key=value key=value`.
pub(super) struct Fields<'a> {
    buffer: &'a mut text::Buffer,
    skips_message: bool,
    separator: &'static str,
}

impl Fields<'_> {
    fn label(&mut self, field: &Field) -> bool {
        let is_message = field.name() == "message";
        if is_message && self.skips_message {
            return false;
        }
        self.buffer.push(std::mem::replace(&mut self.separator, " "));
        if !is_message {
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

/// Calls `then` with the text of the fields that `record` visits.
#[inline]
pub(super) fn with_fields<R>(
    skips_message: bool,
    record: impl FnOnce(&mut Fields<'_>),
    then: impl FnOnce(&str) -> R,
) -> R {
    text::with_written(|buffer| record(&mut Fields { buffer, skips_message, separator: "" }), then)
}

/// Calls `then` with the text of a new span's fields.
#[inline]
pub(super) fn with_span_fields<R>(span: &Attributes<'_>, then: impl FnOnce(&str) -> R) -> R {
    with_fields(span.metadata().name() == FUNCTION_SCOPE, |fields| span.record(fields), then)
}

/// Keeps fields that were recorded late for the span's next entries, and shows them in this one.
pub(super) fn add_fields(span: &Id, kept: &mut String, added: &str) {
    if kept.len() + added.len() < anyprof_core::limits::TEXT_BYTES {
        as_internal(|| kept.extend([if kept.is_empty() { "" } else { " " }, added]));
    }
    let innermost = ENTERED.try_with(|entered| entered.borrow().last().copied());
    if let Ok(Some((id, position))) = innermost
        && id == span.into_u64()
        && zones::is_innermost(position)
    {
        zones::add_text(Text::Str(added));
    }
}

pub(super) fn innermost_span() -> Option<Id> {
    ENTERED.try_with(|entered| Some(Id::from_u64(entered.try_borrow().ok()?.last()?.0))).ok()?
}

#[inline(always)]
pub(super) fn enter(span: &Id, callsite: &'static Callsite, fields: &str) {
    let position = zones::open_plain(callsite);
    if position == Position::OUTSIDE {
        return;
    }
    let remember =
        |entered: &RefCell<Vec<_>>| entered.borrow_mut().push((span.into_u64(), position));
    if as_internal(|| ENTERED.try_with(remember)).is_err() {
        zones::close(position);
    } else if !fields.is_empty() && zones::is_innermost(position) {
        zones::add(anyprof_core::Event::Text(fields));
    }
}

#[inline]
pub(super) fn exit(span: &Id) {
    let position = ENTERED.try_with(|entered| {
        let mut entered = entered.borrow_mut();
        match entered.last() {
            Some(&(id, _)) if id == span.into_u64() => entered.pop(),
            _ => entered
                .iter()
                .rposition(|&(id, _)| id == span.into_u64())
                .map(|at| entered.remove(at)),
        }
    });
    if let Ok(Some((_, position))) = position {
        zones::close(position);
    }
}

pub(super) fn event(event: &Event<'_>) {
    let metadata = event.metadata();
    let describe = || match metadata.fields().field(FRAME_MARK) {
        Some(_) => (Kind::Frame, "frame"),
        None => (Kind::Log, metadata.name()),
    };
    let Some(callsite) = callsite(metadata, describe).filter(|site| sites::is_kept(site)) else {
        return;
    };
    if callsite.declared.kind == Kind::Frame {
        return instants::frame(callsite, Text::Site);
    }
    let style = Style::NONE.level(match *metadata.level() {
        tracing_core::Level::TRACE => Level::Trace,
        tracing_core::Level::DEBUG => Level::Debug,
        tracing_core::Level::INFO => Level::Info,
        tracing_core::Level::WARN => Level::Warn,
        tracing_core::Level::ERROR => Level::Error,
    });
    with_fields(
        false,
        |fields| event.record(fields),
        |text| instants::log_clean(callsite, style, text),
    );
}
