//! Joins the CUDA timeline to the zone stack and to the backends.

use std::sync::{Once, OnceLock};
use std::time::Duration;

use anyprof_core::{Backend, GpuEvent, limits};
use anyprof_cuda::{Cuda, Names, Timeline, Tracks, warn_host_only};
use anyprof_host::{as_internal, os, spawn};

use super::backends::Set;
use super::threads::{self, ThreadState};
use super::zones::{self, Position};
use super::{gate, lifecycle, text, variants};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

const COLLECT_EVERY: Duration = Duration::from_millis(5);

static TIMELINE: OnceLock<Option<Timeline<Cuda, Set>>> = OnceLock::new();
static COLLECTING: Once = Once::new();
static NAMES: Names = Names::new();

pub(super) type GpuThread = Tracks<Cuda, Set>;

/// Nsight places kernels under a range by itself, so NVTX needs no CUDA events.
fn timed(backends: Set) -> Set {
    backends.without(Set::of(Backend::Nvtx))
}

fn timeline() -> Option<&'static Timeline<Cuda, Set>> {
    let load = || Cuda::load().inspect_err(|error| warn_host_only(error)).ok();
    TIMELINE.get_or_init(|| Some(Timeline::new(load()?, &NAMES))).as_ref()
}

fn start_collecting() {
    // Again, so that it runs before the hooks that CUDA has registered since start-up.
    os::at_exit(lifecycle::finish);
    spawn("anyprof-gpu", || {
        while !gate::is_shut() {
            std::thread::sleep(COLLECT_EVERY);
            collect();
        }
    });
}

pub(crate) fn open(
    callsite: &'static Callsite,
    style: Style,
    name: Text<'_>,
    stream: usize,
) -> Position {
    let position = variants::resolve(callsite, name, |callsite, name| {
        let span = variants::span(callsite, style, name);
        zones::push(&span, |thread, seen_by| {
            if timed(seen_by) != Set::EMPTY
                && let Some(timeline) = timeline()
                && timeline.begin(&mut thread.gpu, stream, &span, timed(seen_by))
            {
                COLLECTING.call_once(start_collecting);
            }
        })
    });
    position.unwrap_or_else(zones::open_muted)
}

#[cold]
pub(super) fn close(thread: &mut ThreadState, seen_by: Set) {
    if timed(seen_by) != Set::EMPTY
        && let Some(Some(timeline)) = TIMELINE.get()
    {
        timeline.end(&mut thread.gpu);
    }
}

fn deliver(seen_by: Set, event: &GpuEvent<'_>) {
    each!(seen_by, (_, profiler) => profiler.gpu(event));
}

/// Delivers the GPU events that are complete.
pub(super) fn collect() {
    if let Some(Some(timeline)) = TIMELINE.get() {
        threads::suspended(|| timeline.collect(deliver));
    }
}

/// At exit: waits for the rest while the GPU makes progress.
pub(super) fn collect_all() {
    if let Some(Some(timeline)) = TIMELINE.get() {
        threads::suspended(|| timeline.finish(deliver));
    }
}

/// Runs `name_it` with the clean name, if some backend may ever want it.
fn with_name(name: &str, name_it: impl FnOnce(String)) {
    if lifecycle::ensure_started() && gate::may_open() {
        as_internal(|| name_it(text::cleaned(name, limits::NAME_BYTES)));
    }
}

pub(crate) fn name_stream(stream: usize, name: &str) {
    with_name(name, |name| {
        #[cfg(feature = "nvtx")]
        anyprof_nvtx::name_stream(stream, &name);
        let timeline = (timed(gate::running()) != Set::EMPTY).then(timeline).flatten();
        NAMES.name_stream(stream, timeline.and_then(|timeline| timeline.stream_id(stream)), name);
    });
}

pub(crate) fn name_device(ordinal: u32, name: &str) {
    with_name(name, |name| {
        #[cfg(feature = "nvtx")]
        anyprof_nvtx::name_device(ordinal, &name);
        NAMES.name_device(ordinal, name);
    });
}
