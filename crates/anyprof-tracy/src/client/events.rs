//! Messages, plots and sections, which go through the calling thread's queue.

use std::ffi::c_int;

use anyprof_core::{Color, Level, Now, Unit};
use tracy_client_sys as sys;

use super::items::{
    Item, Message, MessageLiteral, PlotDataDouble, PlotDataInt, SectionEnter, SectionLeave,
};
use super::queue;
use super::text::{Name, fitting, rgb};
use super::thread::KnownThread;
use crate::backlog;

#[inline(always)]
fn severity(level: Level) -> i8 {
    (match level {
        Level::Trace => sys::TracyMessageSeverity_TracyMessageSeverityTrace,
        Level::Debug => sys::TracyMessageSeverity_TracyMessageSeverityDebug,
        Level::Info => sys::TracyMessageSeverity_TracyMessageSeverityInfo,
        Level::Warn => sys::TracyMessageSeverity_TracyMessageSeverityWarning,
        Level::Error => sys::TracyMessageSeverity_TracyMessageSeverityError,
    }) as i8
}

/// A message has its text's address and its severity in one word.
#[inline(always)]
fn tagged(address: u64, level: Level) -> u64 {
    address << 8 | (severity(level) as u64) << 4
}

/// A message whose text is copied.
#[inline(always)]
pub(crate) fn message(level: Level, color: Option<Color>, text: &str, now: &Now) {
    let text = fitting(text);
    backlog::add_text(text);
    let make = |_| {
        // SAFETY: this kind is trusted only after the C API has copied a message on this thread.
        let copy = unsafe { queue::copy_for_client(text) }?;
        let size = text.len() as u16;
        Some(Message { time: now.ticks(), textAndMetadata: tagged(copy, level), size })
    };
    if color.is_some() || !queue::append(make) {
        message_by_call(level, color, text);
    }
}

#[inline(never)]
fn message_by_call(level: Level, color: Option<Color>, text: &str) {
    let Some(_thread) = KnownThread::get() else { return };
    // SAFETY: the thread is known, and the client copies the text, which `message` has cut to fit.
    let call = || unsafe {
        let color = rgb(color) as i32;
        sys::___tracy_emit_logString(severity(level), color, 0, text.len(), text.as_ptr().cast());
    };
    if color.is_some() {
        call();
        return queue::count_call();
    }
    queue::call_and_check(call, |item: Message, (), _| {
        item.textAndMetadata == tagged(item.textAndMetadata >> 8, level)
            && usize::from(item.size) == text.len()
    });
}

/// A message whose text the viewer asks for once.
#[inline(always)]
pub(crate) fn literal_message(level: Level, text: Name, now: &Now) {
    let item = move |time| MessageLiteral { time, textAndMetadata: tagged(text.address(), level) };
    if !queue::append(|_| Some(item(now.ticks()))) {
        // SAFETY: the thread is known, and a `Name` lasts for ever.
        let call = move || unsafe {
            sys::___tracy_emit_logStringL(severity(level), 0, 0, text.0.as_ptr())
        };
        by_call(call, move |written: MessageLiteral| written == item(written.time));
    }
}

/// Makes `call` if the client knows this thread. Then it checks the item that was written.
#[cold]
#[inline(never)]
fn by_call<I: Item>(call: impl FnOnce(), is_as_expected: impl FnOnce(I) -> bool) {
    if let Some(_thread) = KnownThread::get() {
        queue::call_and_check(call, |item, (), _| is_as_expected(item));
    }
}

#[inline(always)]
pub(crate) fn plot_integer(plot: Name, value: i64, now: &Now) {
    let item = move |time| PlotDataInt { name: plot.address(), time, val: value };
    if !queue::append(|_| Some(item(now.ticks()))) {
        // SAFETY: the thread is known, and a `Name` lasts for ever.
        let call = move || unsafe { sys::___tracy_emit_plot_int(plot.0.as_ptr(), value) };
        by_call(call, move |written: PlotDataInt| written == item(written.time));
    }
}

#[inline(always)]
pub(crate) fn plot_float(plot: Name, value: f64, now: &Now) {
    let item = move |time| PlotDataDouble { name: plot.address(), time, val: value.to_bits() };
    if !queue::append(|_| Some(item(now.ticks()))) {
        // SAFETY: the thread is known, and a `Name` lasts for ever.
        let call = move || unsafe { sys::___tracy_emit_plot(plot.0.as_ptr(), value) };
        by_call(call, move |written: PlotDataDouble| written == item(written.time));
    }
}

/// The client keeps this for every later connection.
pub(crate) fn configure_plot(plot: Name, unit: Unit, is_stepped: bool, color: Option<Color>) {
    let Some(_thread) = KnownThread::get() else { return };
    let format = match unit {
        Unit::Bytes => sys::TracyPlotFormatEnum_TracyPlotFormatMemory,
        Unit::Percent => sys::TracyPlotFormatEnum_TracyPlotFormatPercentage,
        Unit::Watts => sys::TracyPlotFormatEnum_TracyPlotFormatWatt,
        _ => sys::TracyPlotFormatEnum_TracyPlotFormatNumber,
    };
    let (name, step) = (plot.0.as_ptr(), is_stepped.into());
    // SAFETY: the thread is known, and a `Name` lasts for ever.
    unsafe { sys::___tracy_emit_plot_config(name, format as i32, step, 1, rgb(color)) }
}

/// Opens a section and returns its id: `id`, or one that the client has chosen, or 0 for none.
#[inline]
pub(crate) fn section_enter(id: u32, category: u16, name: &str, now: &Now) -> u32 {
    let name = fitting(name);
    backlog::add_text(name);
    let (size, mut entered) = (name.len() as u16, 0);
    let make = |_| {
        // SAFETY: this kind is trusted only after the C API has copied a name on this thread.
        let text = unsafe { queue::copy_for_client(name) }?;
        entered = id;
        Some(SectionEnter { time: now.ticks(), id, category, text, size })
    };
    if queue::append(make) {
        return entered;
    }
    let Some(_thread) = KnownThread::get() else { return 0 };
    queue::call_and_check(
        // SAFETY: the thread is known. The format takes a length, and copies at most that much.
        || unsafe {
            sys::___tracy_section_enter(
                category,
                c"%.*s".as_ptr(),
                c_int::from(size),
                name.as_ptr(),
            )
        },
        |item: SectionEnter, &id, _| item == SectionEnter { id, category, size, ..item },
    )
}

#[inline]
pub(crate) fn section_leave(id: u32, now: &Now) {
    if id != 0 && !queue::append(|_| Some(SectionLeave { time: now.ticks(), id })) {
        // SAFETY: the thread is known, and the id is only passed on to the viewer.
        let call = move || unsafe { sys::___tracy_section_leave(id) };
        by_call(call, move |written: SectionLeave| written.id == id);
    }
}
