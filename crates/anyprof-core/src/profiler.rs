use crate::{
    Control, End, Event, Flush, Gpu, Level, Memory, Note, Now, ProcessEvent, RangeId, Site, Span,
    Token,
};

/// A backend: something that takes the program's events to a tool.
///
/// Tracy, NVTX, the report and the trace all implement this trait, and use nothing that your own
/// backend cannot. Install yours with `anyprof::set_profiler`.
///
/// # Implementing it
///
/// Say what you want to keep for each site, each thread and each open zone, or `()` for nothing.
/// The facade stores those values and hands them back, so a backend needs no table, thread-local
/// or stack of its own. Then write three methods:
///
/// - [`register_site`](Self::register_site) does the slow work once, such as interning a name;
/// - [`zone_begin`](Self::zone_begin) returns what [`zone_end`](Self::zone_end) gets back.
///
/// Every other method has a default, which ignores the event. `examples/custom_backend.rs` is a
/// short backend, and `examples/puffin` a real one.
///
/// If your tool comes and goes, keep the [`Control`] that [`start`](Self::start) gives you, and
/// attach only while the tool is there.
///
/// If you gather events to write them later, put them in [`Thread::buffer`]. Another thread can
/// then take them at any time, without a lock on your path: see [`collect`](Self::collect). That
/// happens when the program flushes, and whenever a thread of your own calls [`Control::collect`].
/// A buffer comes with only its thread's id, so put in it whatever else you need, such as the name.
///
/// # What the facade promises
///
/// - Zones nest properly on each thread, and you get the end of just those that you saw begin.
/// - Text has no NUL, and fits the [`limits`](crate::limits).
/// - You are never re-entered. Events that are raised inside these methods are skipped.
/// - The program's `errno` is the same after an event as before it.
/// - A thread never waits while your code runs on another one, except for your start, for the
///   registration of a site that it needs too, or because it asked for a flush.
/// - A backend of your own that panics gets no more events, and the program goes on.
///
/// # What it asks
///
/// The methods that take a [`Now`], and [`memory`](Self::memory), run on the program's hot paths,
/// with its floating-point settings. Solvers turn on traps there, so keep to integers, or wrap the
/// arithmetic in `host::as_internal`. All other methods already run that way.
#[allow(unused_variables)]
pub trait Profiler: Sync + Sized + 'static {
    /// What you keep for each site. It stays at one address for the life of the process.
    type Site: Send + Sync;
    /// What you keep for each thread. Only that thread reaches it, until it ends.
    type Thread: Default + Send;
    /// What you gather on each thread for [`collect`](Self::collect). Its `default` must not block.
    type Buffer: Default + Send;
    /// What you keep for each open zone.
    type Zone: Copy + Default + Send;

    /// Whether GPU zones should be timed with CUDA events, for [`Gpu::Reached`].
    const WANTS_GPU_TIMES: bool = false;

    /// The least serious log that you keep. Below it, `tracing` events stay disabled for your sake.
    const LOWEST_LOG_LEVEL: Level = Level::Trace;

    /// Whether you need [`Released`](crate::LockStep::Released) even while your word in that lock is
    /// zero. Without it, a lock that nobody waits for costs half as much.
    const WANTS_EVERY_RELEASE: bool = true;

    /// Whether [`zone_pass`](Self::zone_pass) should be called.
    const GIVES_PASSES: bool = false;

    /// Whether you can go on recording while thread-locals and other libraries are torn down.
    ///
    /// By default a backend is flushed before the thread-locals and exit hooks that were registered
    /// during its start or its [`thread_begin`](Self::thread_begin) run, since its tool may need
    /// them. With this set it is flushed last, and also sees the events of the program's own hooks.
    const OUTLIVES_TEARDOWN: bool = false;

    /// Called once: at the program's first event, or in `set_profiler` if that comes later. Read
    /// your variables and open your outputs here.
    ///
    /// Return `false` if you can never record in this process, and you get no further calls.
    fn start(&self, control: Control) -> bool {
        control.set_attached(true);
        true
    }

    /// Called once for each site, before its first event. You may be detached at the time.
    fn register_site(&self, site: &'static Site) -> Self::Site;

    /// Called on each thread, before its first event.
    fn thread_begin(&self, thread: &mut Thread<Self>, name: Option<&str>) {}

    /// The thread has given itself a new name.
    fn thread_renamed(&self, thread: &mut Thread<Self>, name: &str) {}

    /// A zone opens.
    fn zone_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
        span: &Span<'_>,
        now: &Now,
    ) -> Self::Zone;

    /// The thread's innermost zone closes.
    fn zone_end(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
        zone: Self::Zone,
        end: End,
        now: &Now,
    );

    /// A shortcut for the commonest zone of all: it has no arguments, and no other backend records.
    ///
    /// You need not write this. If you do, do what [`zone_begin`](Self::zone_begin) would where that
    /// takes no call, and otherwise change nothing and return `None`. The facade then saves neither
    /// registers nor `errno`, which is worth some nanoseconds. The clock for it is
    /// `host::clock::ticks_with_no_call`.
    #[inline(always)]
    fn zone_begin_shortcut(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
    ) -> Option<Self::Zone> {
        None
    }

    /// The same for [`zone_end`](Self::zone_end), of any zone that only you saw begin and that ends
    /// in the usual way. Return whether you have ended it.
    #[inline(always)]
    fn zone_end_shortcut(&self, thread: &mut Thread<Self>, zone: Self::Zone) -> bool {
        false
    }

    /// A zone at `site` is about to open, for which the shortcut was tried and has failed. If the
    /// site is so hot that you only want its calls counted, give them a [`Pass`](crate::Pass).
    #[cfg(target_has_atomic = "64")]
    fn zone_pass(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
    ) -> Option<crate::Pass<Self::Zone>> {
        None
    }

    /// A zone that had a pass turns out to concern you. It is open, and from here on like any other.
    fn zone_begin_late(&self, thread: &mut Thread<Self>, zone: Self::Zone) -> Self::Zone {
        zone
    }

    /// The pass for `zone` is void, with this many of its calls not made. `buffer` is the one that
    /// the thread had when you gave it.
    fn pass_returned(&self, buffer: &mut Self::Buffer, zone: Self::Zone, unused: u32) {}

    /// The guard of a zone that was [cut short](crate::Outcome::CutShort) has been dropped, so this
    /// is where the zone really ended. `zone` is a copy of what `zone_end` got.
    fn zone_outlived(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
        zone: Self::Zone,
        end: End,
        now: &Now,
    ) {
    }

    /// A text or a number is added to the thread's innermost zone.
    fn zone_note(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
        zone: &mut Self::Zone,
        note: Note<'_>,
        now: &Now,
    ) {
    }

    /// The program takes a handle to the thread's innermost zone, with `current_zone`. The result
    /// comes back as the [`Parent`](crate::Parent) of whatever is opened with that handle.
    fn zone_link(&self, thread: &mut Thread<Self>, zone: &mut Self::Zone, now: &Now) -> Token {
        Token::default()
    }

    /// A range opens. Unlike zones, ranges may overlap.
    fn range_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
        id: RangeId,
        span: &Span<'_>,
        now: &Now,
    ) -> Token {
        Token::default()
    }

    /// The range for which `range_begin` returned `token` closes, perhaps on another thread.
    fn range_end(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
        token: Token,
        end: End,
        now: &Now,
    ) {
    }

    /// A future is about to be polled for the first time. Each poll is a zone at the same site,
    /// whose parent is [`Parent::Future`](crate::Parent::Future) with the result of this call.
    ///
    /// A `tracing` span shows that it is a future only when it is entered again. Its first poll has
    /// then come as a plain zone, and `now` is the earlier moment at which that began.
    fn future_begin(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
        span: &Span<'_>,
        now: &Now,
    ) -> Token {
        Token::default()
    }

    /// The future for which `future_begin` returned `token` is ready or has been dropped, perhaps
    /// on another thread.
    fn future_end(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
        token: Token,
        end: End,
        now: &Now,
    ) {
    }

    /// Something happens at an instant: a log, a plot sample, a frame, a step in the use of a lock.
    fn event(
        &self,
        thread: &mut Thread<Self>,
        site: &'static Self::Site,
        event: Event<'_>,
        now: &Now,
    ) {
    }

    /// The program allocates or frees. This runs inside the allocator. `thread` is `None` before
    /// the thread's first other event, and after its end.
    fn memory(&self, thread: Option<&mut Thread<Self>>, memory: Memory) {}

    /// There is news of a GPU. A GPU zone also comes as an ordinary zone, when it is queued.
    fn gpu(&self, gpu: Gpu<'_>) {}

    /// Recording pauses or resumes, or the process forks.
    fn process(&self, event: ProcessEvent) {}

    /// The thread itself has asked for a flush, or has paused recording. This is for what only the
    /// thread can hand over.
    fn flush_thread(&self, thread: &mut Thread<Self>) {}

    /// Here is what the thread with this [`id`](Thread::id) had gathered, and the zones that were
    /// open on it at that moment, outermost first.
    ///
    /// The facade has left a new, default buffer in its place, and the thread is running again, so
    /// take your time. It is called for every thread by `anyprof::flush` and [`Control::collect`],
    /// one call at a time.
    fn collect(&self, thread_id: u32, buffer: Self::Buffer, open: &[OpenZone<Self>]) {}

    /// The thread is ending, and makes this call after it has closed its zones. By default its
    /// buffer goes to [`collect`](Self::collect), which may then run beside another such call.
    fn thread_end(&self, thread: Thread<Self>) {
        self.collect(thread.id, thread.buffer, &[]);
    }

    /// The process is ending while this thread still runs, or is parked, inside the zones in `open`.
    /// Another thread makes this call. By default the buffer goes to [`collect`](Self::collect).
    fn thread_abandoned(&self, thread: Thread<Self>, open: &[OpenZone<Self>]) {
        self.collect(thread.id, thread.buffer, open);
    }

    /// Every thread's buffer has just been handed over, so deliver it all. Every wait in here needs
    /// a bound.
    fn flush(&self, cause: Flush) {}
}

/// A thread, as the backend `P` knows it.
#[non_exhaustive]
pub struct Thread<P: Profiler> {
    /// Counts from 1, and is never reused.
    pub id: u32,
    /// The operating system's id.
    pub os_id: u32,
    /// What stays with the thread.
    pub state: P::Thread,
    /// What another thread may swap for a default one, between any two events.
    pub buffer: P::Buffer,
}

impl<P: Profiler> Thread<P> {
    /// A thread with default state.
    pub fn new(id: u32, os_id: u32) -> Self {
        Self { id, os_id, state: P::Thread::default(), buffer: P::Buffer::default() }
    }
}

/// A zone that the backend `P` saw begin, and that has not ended.
#[non_exhaustive]
pub struct OpenZone<P: Profiler> {
    /// What [`Profiler::register_site`] returned.
    pub site: &'static P::Site,
    /// What [`Profiler::zone_begin`] returned.
    pub zone: P::Zone,
}

impl<P: Profiler> OpenZone<P> {
    /// The pair of both.
    pub const fn new(site: &'static P::Site, zone: P::Zone) -> Self {
        Self { site, zone }
    }
}
