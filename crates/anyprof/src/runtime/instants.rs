//! Events that happen at an instant.

use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::{Event, Level, Memory, Note, Value};
use anyprof_host::{as_internal, clock, is_internal};

use super::backends::{SiteEntry, process};
use super::{gate, text, threads, variants, zones};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

#[inline(always)]
fn send(entry: &'static SiteEntry, event: Event<'_>) {
    let Some(mut thread) = threads::enter() else { return };
    let (recording, now) = (thread.recording(), clock::now());
    each_seat!(thread.seats, recording, |seat| seat.event(entry, event, &now));
}

#[inline(always)]
pub(crate) fn log(callsite: &'static Callsite, style: Style<'_>, text: Text<'_>) {
    match text {
        Text::Site => send_log(callsite, style, None),
        Text::Formatted(arguments) => text::with_formatted(
            arguments,
            #[inline(always)]
            |text| send_log(callsite, style, Some(text)),
        ),
        _ => text::with(text, |text| log_clean(callsite, style, text)),
    }
}

/// Writes a message that is already fit for the backends.
#[inline(never)]
pub(crate) fn log_clean(callsite: &'static Callsite, style: Style<'_>, text: &str) {
    send_log(callsite, style, Some(text));
}

#[inline(always)]
fn send_log(callsite: &'static Callsite, style: Style<'_>, text: Option<&str>) {
    if let Some(entry) = callsite.entry() {
        send(entry, Event::log(entry.site, style.level, style.color, text));
    }
}

/// The site of the series that `name` and the type of `value` pick, unless the filter mutes it.
#[inline(always)]
fn series(
    callsite: &'static Callsite,
    name: &Text<'_>,
    value: Option<Value>,
) -> Option<&'static Callsite> {
    #[inline(never)]
    fn look_up(callsite: &'static Callsite, name: &Text<'_>) -> Option<&'static Callsite> {
        variants::resolve(callsite, *name, |callsite, _| Some(callsite))
    }
    let named = if matches!(name, Text::Site) { callsite } else { look_up(callsite, name)? };
    if matches!(value, Some(Value::Nanos(_))) { variants::in_seconds(named) } else { Some(named) }
}

/// The match is decided at compile time, and spares the usual plot every question about its kind.
#[inline(always)]
pub(crate) fn plot(callsite: &'static Callsite, style: Style<'_>, name: Text<'_>, value: Value) {
    #[inline(never)]
    fn plain_float(callsite: &'static Callsite, value: f64) {
        sample(callsite, Style::NONE, Text::Site, Value::Float(value));
    }
    #[inline(never)]
    fn plain(callsite: &'static Callsite, value: Value) {
        sample(callsite, Style::NONE, Text::Site, value);
    }
    #[inline(never)]
    fn any(callsite: &'static Callsite, style: Style<'_>, name: Text<'_>, value: Value) {
        sample(callsite, style, name, value);
    }
    match (style.color, name, value) {
        (None, Text::Site, Value::Float(value)) => plain_float(callsite, value),
        (None, Text::Site, _) => plain(callsite, value),
        _ => any(callsite, style, name, value),
    }
}

#[inline(always)]
fn sample(callsite: &'static Callsite, style: Style<'_>, name: Text<'_>, value: Value) {
    let Some(callsite) = series(callsite, &name, Some(value)) else { return };
    let Some(entry) = callsite.entry() else { return };
    if !value.is_finite() {
        log_divergence(callsite, entry.site.name, value.to_f64());
    }
    send(entry, Event::plot(entry.site, value, style.color.or(entry.site.color)));
}

/// Viewers drop such samples without a word, so the first one is marked on the timeline.
#[cold]
fn log_divergence(callsite: &'static Callsite, name: &str, value: f64) {
    let has_diverged = &callsite.state.has_diverged;
    if !has_diverged.load(Relaxed) && !has_diverged.swap(true, Relaxed) {
        let value = as_internal(|| value.to_string());
        let message = format_args!("plot {name}: first sample that is {value}");
        log(callsite, Style::NONE.level(Level::Warn), Text::Formatted(message));
        as_internal(|| drop(value));
    }
}

#[inline(always)]
pub(crate) fn amount(callsite: &'static Callsite, name: Text<'_>, value: Value) {
    if let Some(entry) = series(callsite, &name, Some(value)).and_then(Callsite::entry) {
        zones::add(Note::Amount(entry.site, value));
    }
}

#[inline(always)]
pub(crate) fn frame(callsite: &'static Callsite, name: Text<'_>) {
    if let Some(entry) = series(callsite, &name, None).and_then(Callsite::entry) {
        send(entry, Event::frame(entry.site));
    }
}

pub(crate) fn name_thread(name: Text<'_>) {
    text::with(name, |name| {
        if let Some(mut thread) = threads::enter() {
            thread.rename(name);
        }
    });
}

/// Runs inside the allocator, so it neither starts the backends nor registers the thread. It is
/// `extern "C"` so that no panic can unwind out of the allocator.
#[cold]
#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "called only from Rust")]
pub(crate) extern "C" fn memory(memory: Memory) {
    if is_internal() {
        return;
    }
    let mut strangers = gate::read().recording();
    if let Some(mut thread) = threads::enter_existing() {
        let joined = strangers & thread.joined();
        each_seat!(thread.seats, joined, |seat| seat.memory(memory));
        strangers = strangers - joined;
    } else if threads::is_inside_profiler() {
        return;
    }
    if !strangers.is_empty() {
        threads::suspended(|| process::each(strangers, |profiler| profiler.memory(memory)));
    }
}
