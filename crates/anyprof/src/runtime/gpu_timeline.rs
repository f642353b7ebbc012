//! The one timeline of GPU zones, and the way from it to the backends.

use std::sync::OnceLock;
use std::time::Duration;

use anyprof_core::{Flush, Gpu, GpuEvent};
use anyprof_cuda::{Cuda, Names, ThreadTracks, Timeline, warn_host_only};
use anyprof_host::{PATIENCE, os};

use super::backends::{Set, process};

/// How long exit waits for a GPU that is still working through its queue.
const LONGEST_WAIT: Duration = Duration::from_secs(20);

static TIMELINE: OnceLock<Option<Timeline<Cuda, Set>>> = OnceLock::new();
pub(super) static NAMES: Names = Names::new();

pub(crate) type GpuThread = ThreadTracks<Cuda, Set>;

/// Those of `backends` that want CUDA events. Nsight, for one, finds a zone's kernels by itself.
pub(super) fn timed(backends: Set) -> Set {
    process::those(backends, |backend| backend.wants_gpu_times)
}

/// Loads the driver, the first time.
pub(super) fn timeline() -> Option<&'static Timeline<Cuda, Set>> {
    let load = || Cuda::load().inspect_err(|error| warn_host_only(error)).ok();
    TIMELINE.get_or_init(|| Some(Timeline::new(load()?, &NAMES))).as_ref()
}

fn deliver(seen_by: Set, event: &GpuEvent<'_>) {
    process::each(seen_by, |profiler| profiler.gpu(Gpu::Reached(event)));
}

/// Delivers the GPU events that are complete.
pub(super) fn collect() {
    if let Some(Some(timeline)) = TIMELINE.get() {
        timeline.collect(deliver);
    }
}

/// At the end of the process: waits for the rest while the GPU makes progress.
pub(super) fn collect_all(cause: Flush) {
    let timeout = match cause {
        _ if os::other_threads_are_gone() => Duration::ZERO,
        Flush::Exit => LONGEST_WAIT,
        _ => PATIENCE,
    };
    if let Some(Some(timeline)) = TIMELINE.get() {
        timeline.finish(timeout, deliver);
    }
}
