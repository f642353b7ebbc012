//! Events that happen at an instant.

use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::{Event, Level, Memory, Value, limits};
use anyprof_host::{as_internal, is_internal};

use super::backends::Set;
use super::{gate, sites, text, threads, variants};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

#[inline(always)]
fn send(event: Event<'_>) {
    let Some(mut thread) = threads::enter() else { return };
    each!(thread.recording(), (_, profiler, own in thread.backends) => profiler.event(own, event));
}

#[inline(always)]
pub(crate) fn log(callsite: &'static Callsite, style: Style, text: Text<'_>) {
    match text {
        Text::Site => log_clean(callsite, style, sites::site(callsite).name),
        Text::Formatted(arguments) => text::with_formatted(
            arguments,
            #[inline(always)]
            |text| send_log(callsite, style, text),
        ),
        _ => text::with(text, |text| log_clean(callsite, style, text)),
    }
}

#[inline(never)]
pub(crate) fn log_clean(callsite: &'static Callsite, style: Style, text: &str) {
    send_log(callsite, style, text);
}

#[inline(always)]
fn send_log(callsite: &'static Callsite, Style { color, level }: Style, text: &str) {
    send(Event::Log { site: sites::site(callsite), level, color, text });
}

/// The site of the series that `name` picks, unless the filter mutes it.
#[inline(always)]
fn series(callsite: &'static Callsite, name: &Text<'_>) -> Option<&'static Callsite> {
    #[inline(never)]
    fn look_up(callsite: &'static Callsite, name: &Text<'_>) -> Option<&'static Callsite> {
        variants::resolve(callsite, *name, |callsite, _| callsite)
    }
    if matches!(name, Text::Site) { Some(callsite) } else { look_up(callsite, name) }
}

/// The match is decided at compile time, and spares the usual plot every question about its kind.
#[inline(always)]
pub(crate) fn plot(callsite: &'static Callsite, style: Style, name: Text<'_>, value: Value) {
    #[inline(never)]
    fn plain_float(callsite: &'static Callsite, value: f64) {
        sample(callsite, Style::NONE, Text::Site, Value::Float(value));
    }
    #[inline(never)]
    fn any(callsite: &'static Callsite, style: Style, name: Text<'_>, value: Value) {
        sample(callsite, style, name, value);
    }
    match (style.color, name, value) {
        (None, Text::Site, Value::Float(value)) => plain_float(callsite, value),
        _ => any(callsite, style, name, value),
    }
}

#[inline(always)]
fn sample(callsite: &'static Callsite, style: Style, name: Text<'_>, value: Value) {
    let Some(callsite) = series(callsite, &name) else { return };
    if !value.is_finite() {
        log_divergence(callsite, value.to_f64());
    }
    let site = sites::site(callsite);
    send(Event::Plot { site, value, color: style.color.or(site.color) });
}

/// Viewers drop such samples without a word, so the first one is marked on the timeline.
#[cold]
fn log_divergence(callsite: &'static Callsite, value: f64) {
    if !callsite.state.diverged.swap(true, Relaxed) {
        let name = sites::site(callsite).name;
        let message = format_args!("plot {name}: first sample that is {value}");
        log(callsite, Style::NONE.level(Level::Warn), Text::Formatted(message));
    }
}

#[inline(always)]
pub(crate) fn frame(callsite: &'static Callsite, name: Text<'_>) {
    if let Some(callsite) = series(callsite, &name) {
        send(Event::Frame(sites::site(callsite)));
    }
}

pub(crate) fn name_thread(name: Text<'_>) {
    text::with(name, |name| {
        if let Some(mut thread) = threads::enter() {
            thread.rename(text::cleaned(name, limits::NAME_BYTES));
        }
    });
}

/// Runs inside the allocator, so it neither starts the backends nor registers the thread. It is
/// `extern "C"` so that a custom backend's panic cannot unwind out of the allocator.
#[cold]
#[inline(never)]
#[expect(improper_ctypes_definitions, reason = "called only from Rust")]
pub(crate) extern "C" fn memory(memory: Memory) {
    if is_internal() {
        return;
    }
    if let Some(mut thread) = threads::enter_existing() {
        let recording = gate::recording();
        let joined = thread.joined;
        each!(recording, (backend, profiler, own in thread.backends) => {
            profiler.memory(joined.has(backend).then_some(own), memory);
        });
    } else if !threads::is_inside_profiler() && gate::recording() != Set::EMPTY {
        as_internal(|| each!(gate::recording(), (_, profiler) => profiler.memory(None, memory)));
    }
}
