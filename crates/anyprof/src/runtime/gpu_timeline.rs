//! The one timeline of GPU zones, and the way from it to the backends.

use std::sync::OnceLock;

use anyprof_core::{Gpu, GpuEvent};
use anyprof_cuda::{Cuda, Names, Timeline, Tracks, warn_host_only};
use anyprof_host::as_internal;

use super::backends::{Set, process};

static TIMELINE: OnceLock<Option<Timeline<Cuda, Set>>> = OnceLock::new();
pub(super) static NAMES: Names = Names::new();

pub(crate) type GpuThread = Tracks<Cuda, Set>;

/// Those of `backends` that want CUDA events. Nsight, for one, finds a zone's kernels by itself.
pub(super) fn timed(backends: Set) -> Set {
    process::those(backends, |backend| backend.wants_gpu_times)
}

/// Loads the driver, the first time.
pub(super) fn timeline() -> Option<&'static Timeline<Cuda, Set>> {
    let load = || Cuda::load().inspect_err(|error| warn_host_only(error)).ok();
    TIMELINE.get_or_init(|| Some(Timeline::new(load()?, &NAMES))).as_ref()
}

#[cold]
pub(super) fn end_zone(thread: &mut GpuThread, seen_by: Set) {
    if !timed(seen_by).is_empty()
        && let Some(Some(timeline)) = TIMELINE.get()
    {
        as_internal(|| timeline.end(thread));
    }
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

/// At exit: waits for the rest while the GPU makes progress.
pub(super) fn collect_all() {
    if let Some(Some(timeline)) = TIMELINE.get() {
        timeline.finish(deliver);
    }
}
