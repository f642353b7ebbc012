//! The user's own profiler, behind a wall that its panics do not pass.

use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::{
    Backend, Event, Flush, GpuEvent, Memory, Profiler, RangeId, Site, Span, Thread, ThreadFlush,
};

use super::gate;
use crate::Error;

static INSTALLED: OnceLock<&'static dyn Profiler> = OnceLock::new();
static PANICKED: AtomicBool = AtomicBool::new(false);

pub(crate) fn install(profiler: &'static dyn Profiler) -> Result<(), Error> {
    INSTALLED.set(profiler).map_err(|_| Error::ProfilerAlreadySet)?;
    gate::set_attached(Backend::Custom, true);
    Ok(())
}

/// Calls come from `Drop`, the allocator and exit hooks, where a panic would abort the program.
#[inline(always)]
fn call<R: Default>(method: impl FnOnce(&dyn Profiler) -> R) -> R {
    let Some(&profiler) = INSTALLED.get().filter(|_| !PANICKED.load(Relaxed)) else {
        return R::default();
    };
    panic::catch_unwind(AssertUnwindSafe(|| method(profiler))).unwrap_or_else(|_| {
        give_up();
        R::default()
    })
}

#[cold]
fn give_up() {
    if !PANICKED.swap(true, Relaxed) {
        anyprof_host::warn(format_args!("the custom profiler panicked, and gets no more events"));
    }
}

/// Forwards to the installed profiler.
pub(crate) struct Custom;

// Out of line, so that the built-in backends' paths carry no landing pads for it.
impl Profiler for Custom {
    #[inline(never)]
    fn zone_begin(&self, thread: &mut Thread, span: &Span<'_>) {
        call(|profiler| profiler.zone_begin(thread, span));
    }

    #[inline(never)]
    fn zone_end(&self, thread: &mut Thread, site: &'static Site) {
        call(|profiler| profiler.zone_end(thread, site));
    }

    fn range_begin(&self, thread: &mut Thread, id: RangeId, span: &Span<'_>) -> u64 {
        call(|profiler| profiler.range_begin(thread, id, span))
    }

    fn range_end(&self, thread: &mut Thread, id: RangeId, site: &'static Site, token: u64) {
        call(|profiler| profiler.range_end(thread, id, site, token));
    }

    #[inline(never)]
    fn event(&self, thread: &mut Thread, event: Event<'_>) {
        call(|profiler| profiler.event(thread, event));
    }

    fn memory(&self, thread: Option<&mut Thread>, memory: Memory) {
        call(|profiler| profiler.memory(thread, memory));
    }

    fn gpu(&self, event: &GpuEvent<'_>) {
        call(|profiler| profiler.gpu(event));
    }

    fn flush_thread(&self, thread: &mut Thread, cause: ThreadFlush) {
        call(|profiler| profiler.flush_thread(thread, cause));
    }

    fn flush(&self, cause: Flush) {
        call(|profiler| profiler.flush(cause));
    }
}
