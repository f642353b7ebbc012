//! Zones, and what can be added to an open one.

use anyprof_core::{Color, Now};
use tracy_client_sys as sys;

use super::items::{ZoneBegin, ZoneEnd};
use super::queue::{self, Written};
use super::text::{Source, fitting, rgb};
use super::thread::KnownThread;
use crate::backlog;

/// The deepest call stack that the client takes on every system.
const MOST_FRAMES: u8 = 62;

/// A zone that has begun. Once its viewer has gone, calls on it do nothing.
#[derive(Clone, Copy, Default)]
pub(crate) struct Handle {
    /// The client's id for the connection, or 0 if there was none.
    connection: u32,
    /// Only Tracy's `verify` uses this.
    id: u32,
}

impl Handle {
    #[inline(always)]
    pub fn begin(source: &'static Source, now: &Now) -> Self {
        let mut connection = 0;
        let is_done = queue::append(|globals| {
            globals.is_connected().then(|| {
                connection = globals.connection();
                ZoneBegin { time: now.ticks(), srcloc: source.address() }
            })
        });
        if is_done { Self { connection, id: 0 } } else { Self::begin_by_call(source) }
    }

    #[cold]
    #[inline(never)]
    fn begin_by_call(source: &'static Source) -> Self {
        let Some(_thread) = KnownThread::get() else { return Self::default() };
        queue::call_and_check(
            // SAFETY: the thread is known to the client, and `source` lasts for ever.
            || Self::from_context(unsafe { sys::___tracy_emit_zone_begin(&source.0, 1) }),
            |Written { item, times, globals }: Written<ZoneBegin>, zone| {
                times.contains(&{ item.time })
                    && item.srcloc == source.address()
                    && globals.connection() == zone.connection
            },
        )
    }

    pub fn begin_with_stack(source: &'static Source, frames: u8) -> Self {
        let Some(_thread) = KnownThread::get() else { return Self::default() };
        let frames = frames.min(MOST_FRAMES);
        // SAFETY: the thread is known, `source` lasts for ever, and the depth is within the limit.
        let context =
            unsafe { sys::___tracy_emit_zone_begin_callstack(&source.0, frames.into(), 1) };
        queue::count_call();
        backlog::add(usize::from(frames) * size_of::<usize>());
        Self::from_context(context)
    }

    #[inline(always)]
    pub fn end(self, now: &Now) {
        let is_done = queue::append(|globals| {
            (globals.connection() == self.connection).then(|| ZoneEnd { time: now.ticks() })
        });
        if !is_done {
            self.end_by_call();
        }
    }

    #[cold]
    #[inline(never)]
    fn end_by_call(self) {
        let Some(context) = self.context() else { return };
        queue::call_and_check(
            // SAFETY: there is a context only on a thread that the client knows.
            || unsafe { sys::___tracy_emit_zone_end(context) },
            |Written { item, times, globals }: Written<ZoneEnd>, ()| {
                times.contains(&{ item.time }) && globals.connection() == self.connection
            },
        );
    }

    #[inline]
    pub fn rename(self, name: &str) {
        let name = fitting(name);
        backlog::add_text(name);
        // SAFETY: the thread is known, and the client copies the name, which is short enough.
        self.add(|zone| unsafe {
            sys::___tracy_emit_zone_name(zone, name.as_ptr().cast(), name.len())
        });
    }

    #[inline]
    pub fn add_text(self, text: &str) {
        let text = fitting(text);
        backlog::add_text(text);
        // SAFETY: the thread is known, and the client copies the text, which is short enough.
        self.add(|zone| unsafe {
            sys::___tracy_emit_zone_text(zone, text.as_ptr().cast(), text.len())
        });
    }

    #[inline]
    pub fn add_value(self, value: u64) {
        // SAFETY: the thread is known, and the call takes only numbers.
        self.add(|zone| unsafe { sys::___tracy_emit_zone_value(zone, value) });
    }

    #[inline]
    pub fn recolor(self, color: Color) {
        // SAFETY: the thread is known, and any number is a colour.
        self.add(|zone| unsafe { sys::___tracy_emit_zone_color(zone, rgb(Some(color))) });
    }

    /// Makes a call that queues one item, if the client knows this thread.
    #[inline(always)]
    fn add(self, call: impl FnOnce(sys::___tracy_c_zone_context)) {
        if let Some(context) = self.context() {
            call(context);
            queue::count_call();
        }
    }

    fn from_context(context: sys::___tracy_c_zone_context) -> Self {
        if context.active == 0 {
            return Self::default();
        }
        Self { connection: context.connectionId as u32, id: context.id }
    }

    #[inline(always)]
    fn context(self) -> Option<sys::___tracy_c_zone_context> {
        let context = sys::___tracy_c_zone_context {
            id: self.id,
            active: (self.connection != 0).into(),
            connectionId: self.connection.into(),
        };
        KnownThread::get().map(|_| context)
    }
}
