//! Zones, and what can be added to an open one.

use anyprof_core::{Color, Now};
use tracy_client_sys as sys;

use super::items::{Item, ZoneBegin, ZoneEnd, ZoneName, ZoneText, ZoneValue};
use super::queue;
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
        Self::try_begin(source, || now.ticks()).unwrap_or_else(|| Self::begin_by_call(source))
    }

    /// `None` if the zone cannot be appended.
    #[inline(always)]
    pub fn try_begin(source: &'static Source, clock: impl FnOnce() -> u64) -> Option<Self> {
        let mut connection = 0;
        let is_done = queue::append(|globals| {
            globals.is_connected().then(|| {
                connection = globals.connection();
                ZoneBegin { time: clock(), srcloc: source.address() }
            })
        });
        is_done.then_some(Self { connection, id: 0 })
    }

    /// Tells whether the end could be appended.
    #[inline(always)]
    pub fn try_end(self, time: u64) -> bool {
        self.try_send(|| Some(ZoneEnd { time }))
    }

    #[cold]
    #[inline(never)]
    fn begin_by_call(source: &'static Source) -> Self {
        let Some(_thread) = KnownThread::get() else { return Self::default() };
        queue::call_and_check(
            // SAFETY: the thread is known to the client, and `source` lasts for ever.
            || Self::from_context(unsafe { sys::___tracy_emit_zone_begin(&source.0, 1) }),
            |item: ZoneBegin, zone, globals| {
                item.srcloc == source.address() && globals.connection() == zone.connection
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
        // SAFETY: there is a context only on a thread that the client knows.
        let call = |zone| unsafe { sys::___tracy_emit_zone_end(zone) };
        self.send(|| Some(ZoneEnd { time: now.ticks() }), call, |_| true);
    }

    #[inline(always)]
    pub fn rename(self, name: &str) {
        let name = fitting(name);
        backlog::add_text(name);
        let size = name.len() as u16;
        self.send(
            // SAFETY: this kind is trusted only after the C API has copied a name on this thread.
            || Some(ZoneName { text: unsafe { queue::copy_for_client(name) }?, size }),
            // SAFETY: the thread is known, and the client copies the name, which is short enough.
            move |zone| unsafe {
                sys::___tracy_emit_zone_name(zone, name.as_ptr().cast(), name.len())
            },
            move |item| item.size == size,
        );
    }

    #[inline(always)]
    pub fn add_text(self, text: &str) {
        let text = fitting(text);
        backlog::add_text(text);
        let size = text.len() as u16;
        self.send(
            // SAFETY: this kind is trusted only after the C API has copied a text on this thread.
            || Some(ZoneText { text: unsafe { queue::copy_for_client(text) }?, size }),
            // SAFETY: the thread is known, and the client copies the text, which is short enough.
            move |zone| unsafe {
                sys::___tracy_emit_zone_text(zone, text.as_ptr().cast(), text.len())
            },
            move |item| item.size == size,
        );
    }

    #[inline(always)]
    pub fn add_value(self, value: u64) {
        // SAFETY: the thread is known, and the call takes only numbers.
        let call = move |zone| unsafe { sys::___tracy_emit_zone_value(zone, value) };
        self.send(|| Some(ZoneValue { value }), call, move |item| item.value == value);
    }

    pub fn recolor(self, color: Color) {
        if let Some(context) = self.context() {
            // SAFETY: the thread is known, and any number is a colour.
            unsafe { sys::___tracy_emit_zone_color(context, rgb(Some(color))) };
            queue::count_call();
        }
    }

    /// Queues an item about this zone: by appending what `make` returns, or else through `call`.
    #[inline(always)]
    fn send<I: Item>(
        self,
        make: impl FnOnce() -> Option<I>,
        call: impl FnOnce(sys::___tracy_c_zone_context),
        is_as_expected: impl FnOnce(I) -> bool,
    ) {
        if !self.try_send(make) {
            self.send_by_call(call, is_as_expected);
        }
    }

    #[inline(always)]
    fn try_send<I: Item>(self, make: impl FnOnce() -> Option<I>) -> bool {
        queue::append(
            #[inline(always)]
            |globals| if globals.connection() == self.connection { make() } else { None },
        )
    }

    #[cold]
    #[inline(never)]
    fn send_by_call<I: Item>(
        self,
        call: impl FnOnce(sys::___tracy_c_zone_context),
        is_as_expected: impl FnOnce(I) -> bool,
    ) {
        // For a zone of no connection the call would write nothing, and fail its check.
        let Some(context) = self.context().filter(|context| context.active != 0) else { return };
        queue::call_and_check(
            || call(context),
            |item, (), globals| globals.connection() == self.connection && is_as_expected(item),
        );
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
