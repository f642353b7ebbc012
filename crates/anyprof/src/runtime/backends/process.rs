//! The calls to a backend that concern no one thread.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU16};

use anyprof_core::{Control, Flush, Gpu, Level, Memory, ProcessEvent, Profiler};
use anyprof_host::warn;

use super::layout::MOST_BACKENDS;
use super::set::Set;

static PROFILERS: [OnceLock<Listed>; MOST_BACKENDS] = [const { OnceLock::new() }; _];
static WANT_EVERY_RELEASE: AtomicU16 = AtomicU16::new(0);
static PANICKED: AtomicU16 = AtomicU16::new(0);

/// A [`Profiler`] without its types. Each method is the one of that name.
pub(crate) trait AnyProfiler: Sync {
    fn start(&self, control: Control) -> bool;
    fn memory(&self, memory: Memory);
    #[cfg_attr(not(feature = "cuda"), expect(dead_code))]
    fn gpu(&self, gpu: Gpu<'_>);
    fn process(&self, event: ProcessEvent);
    fn flush(&self, cause: Flush);
}

impl<P: Profiler> AnyProfiler for P {
    fn start(&self, control: Control) -> bool {
        Profiler::start(self, control)
    }

    fn memory(&self, memory: Memory) {
        Profiler::memory(self, None, memory);
    }

    fn gpu(&self, gpu: Gpu<'_>) {
        Profiler::gpu(self, gpu);
    }

    fn process(&self, event: ProcessEvent) {
        Profiler::process(self, event);
    }

    fn flush(&self, cause: Flush) {
        Profiler::flush(self, cause);
    }
}

/// A profiler with its constants.
#[allow(dead_code, reason = "some features read some fields")]
pub(crate) struct Listed {
    profiler: &'static dyn AnyProfiler,
    name: &'static str,
    was_asked: AtomicBool,
    has_started: AtomicBool,
    pub wants_gpu_times: bool,
    pub lowest_log_level: Level,
    pub outlives_teardown: bool,
}

impl Listed {
    /// Whether its `start` has been called, and has not declined.
    pub fn has_started(&self) -> bool {
        self.has_started.load(Relaxed)
    }
}

/// Gives `profiler` its index.
pub(crate) fn list<P: Profiler>(index: usize, profiler: &'static P) {
    WANT_EVERY_RELEASE.fetch_or(u16::from(P::WANTS_EVERY_RELEASE) << index, Relaxed);
    PROFILERS[index].get_or_init(|| Listed {
        profiler,
        was_asked: AtomicBool::new(false),
        has_started: AtomicBool::new(false),
        name: std::any::type_name::<P>(),
        wants_gpu_times: P::WANTS_GPU_TIMES,
        lowest_log_level: P::LOWEST_LOG_LEVEL,
        outlives_teardown: P::OUTLIVES_TEARDOWN,
    });
}

fn listed(index: usize) -> Option<&'static Listed> {
    PROFILERS.get(index)?.get()
}

/// Starts the backend unless it has been asked before, and tells whether it may now record.
pub(crate) fn start(index: usize, control: Control) -> bool {
    let Some(listed) = listed(index).filter(|listed| !listed.was_asked.swap(true, Relaxed)) else {
        return false;
    };
    // Already, since the program may fork while the backend starts.
    listed.has_started.store(true, Relaxed);
    let mut may_record = false;
    guarded(index, || may_record = listed.profiler.start(control));
    listed.has_started.store(may_record, Relaxed);
    may_record
}

/// The backends in `set` that pass `test`.
pub(crate) fn those(set: Set, test: impl Fn(&Listed) -> bool) -> Set {
    set.indices().filter(|&index| listed(index).is_some_and(&test)).collect()
}

#[cfg(feature = "locks")]
#[inline(always)]
pub(crate) fn want_every_release() -> Set {
    Set(WANT_EVERY_RELEASE.load(Relaxed))
}

/// Calls each backend in `set`.
pub(crate) fn each(set: Set, mut call: impl FnMut(&dyn AnyProfiler)) {
    for (index, listed) in set.indices().filter_map(|index| Some((index, listed(index)?))) {
        guarded(index, || call(listed.profiler));
    }
}

/// Runs a backend's code, unless it has panicked before. Calls come from `Drop`, the allocator and
/// exit hooks, where a panic would abort the program.
#[inline(always)]
pub(crate) fn guarded(index: usize, call: impl FnOnce()) {
    if !Set(PANICKED.load(Relaxed)).has(index)
        && let Err(payload) = panic::catch_unwind(AssertUnwindSafe(call))
    {
        give_up_on(index, payload);
    }
}

#[cold]
#[inline(never)]
fn give_up_on(index: usize, payload: Box<dyn Any + Send>) {
    // Its `Drop` could panic too.
    std::mem::forget(payload);
    if !Set(PANICKED.fetch_or(Set::of(index).0, Relaxed)).has(index) {
        let name = listed(index).map_or("", |listed| listed.name);
        warn(format_args!("the profiler {name} panicked, and gets no more events"));
    }
}
