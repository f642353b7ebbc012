use crate::{Event, GpuEvent, Memory, RangeId, Site, Span, Thread, ThreadFlush};

/// A destination for events. Every method does nothing by default.
///
/// The facade promises each backend that:
///
/// - zones nest properly on each thread, and it gets the end of just those that it saw begin;
/// - text has no NUL and fits [`limits`](crate::limits);
/// - it is never re-entered: events raised inside these methods are skipped;
/// - nothing reaches a thread's state after [`ThreadFlush::ThreadExit`] or
///   [`ThreadFlush::ProcessExit`].
///
/// `S` is state that the facade keeps for a built-in backend on each thread. A profiler given to
/// `set_profiler` leaves it out, and can key its own on [`Thread::id`].
#[allow(unused_variables)]
pub trait Profiler<S = ()>: Sync {
    /// A zone opens on `thread`.
    fn zone_begin(&self, thread: &mut Thread<S>, span: &Span<'_>) {}

    /// The innermost zone of `thread` closes.
    fn zone_end(&self, thread: &mut Thread<S>, site: &'static Site) {}

    /// A range opens. The result comes back as the `token` of [`range_end`](Self::range_end).
    fn range_begin(&self, thread: &mut Thread<S>, id: RangeId, span: &Span<'_>) -> u64 {
        0
    }

    /// A range closes, perhaps on another thread than it opened on.
    fn range_end(&self, thread: &mut Thread<S>, id: RangeId, site: &'static Site, token: u64) {}

    /// Something happens at an instant: zone text, a log, a plot sample, a frame, a thread name.
    fn event(&self, thread: &mut Thread<S>, event: Event<'_>) {}

    /// The program allocates or frees. `thread` is `None` where no other event is possible yet or
    /// any more. This runs inside the allocator, so it must not panic.
    fn memory(&self, thread: Option<&mut Thread<S>>, memory: Memory) {}

    /// A GPU zone has begun or ended. This comes late, from any thread, one call at a time.
    fn gpu(&self, event: &GpuEvent<'_>) {}

    /// Hand over what is buffered for `thread`.
    fn flush_thread(&self, thread: &mut Thread<S>, cause: ThreadFlush) {}

    /// Deliver what the threads have handed over.
    fn flush(&self, cause: Flush) {}
}

/// Why [`Profiler::flush`] is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flush {
    /// The program called `flush`.
    Requested,
    /// The process is ending.
    Exit,
}
