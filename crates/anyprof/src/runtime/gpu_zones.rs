//! Zones that are also timed on a CUDA stream, and the names of streams and devices.

use std::sync::Once;
use std::time::Duration;

use anyprof_core::{Gpu, limits};
use anyprof_cuda::{Cuda, StreamRef, TimedZone};
use anyprof_host::{as_internal, spawn};

use super::backends::{Set, process};
use super::gate::{self, Phase};
use super::gpu_timeline::{self, NAMES, timed, timeline};
use super::stack::Position;
use super::{clean, ending, start, threads, variants, zones};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

const COLLECT_EVERY: Duration = Duration::from_millis(5);

/// Boxed, so that the guard of an idle zone stays in registers.
pub(crate) type GpuTimer<'a> = Box<TimedZone<'a, Cuda, Set>>;

/// Once the last collection has begun, the driver may go away.
fn is_running() -> bool {
    gate::read().phase == Phase::Running
}

fn start_collecting() {
    // Again, so that ours runs before the hooks that CUDA has registered since start-up.
    ending::register_exit_hooks();
    spawn("anyprof-gpu", || {
        while is_running() {
            std::thread::sleep(COLLECT_EVERY);
            threads::suspended(gpu_timeline::collect);
        }
    });
}

/// Opens the zone on the host, and on the stream too if some backend wants that.
pub(crate) fn open<'a>(
    callsite: &'static Callsite,
    style: Style<'_>,
    name: Text<'_>,
    stream: StreamRef<'a>,
) -> (Position, Option<GpuTimer<'a>>) {
    static COLLECTING: Once = Once::new();
    let mut timer = None;
    let position = variants::resolve(callsite, name, |callsite, name| {
        let opening = variants::opening(callsite, style, name)?;
        Some(zones::open_then(&opening, |thread| {
            let Some(frame) = thread.zones.innermost() else { return };
            let timed = timed(frame.seen_by);
            let Some(first) = timed.indices().next().filter(|_| is_running()) else { return };
            as_internal(|| {
                let span = opening.span(first);
                let zone =
                    timeline().and_then(|it| it.begin(&mut thread.gpu, stream, &span, timed));
                timer = zone.map(Box::new);
                if timer.is_some() {
                    COLLECTING.call_once(start_collecting);
                }
            });
        }))
    });
    (position.unwrap_or_else(zones::open_muted), timer)
}

#[cold]
#[inline(never)]
pub(crate) fn stop(timer: GpuTimer<'_>) {
    // While the thread is inside, a signal handler's events cannot reach the same track.
    let inside = threads::enter_existing().filter(|_| is_running());
    as_internal(|| match inside.as_ref().and_then(|_| timeline()) {
        Some(timeline) => timeline.end(*timer),
        None => drop(timer),
    });
}

/// Runs `name_it` with the clean name, if some backend may ever want it.
fn with_name(name: &str, name_it: impl FnOnce(String)) {
    if start::ensure_started() && gate::read().may_record() {
        threads::suspended(|| name_it(clean::copy(name, limits::NAME_BYTES)));
    }
}

pub(crate) fn name_stream(stream: StreamRef<'_>, name: &str) {
    with_name(name, |name| {
        let running = gate::read().running;
        process::each(running, |profiler| profiler.gpu(Gpu::StreamName(stream.stream(), &name)));
        let timeline = (!timed(running).is_empty()).then(timeline).flatten();
        let id = timeline.and_then(|timeline| timeline.stream_id(stream));
        NAMES.name_stream(stream.stream(), id, name);
    });
}

pub(crate) fn name_device(ordinal: u32, name: &str) {
    with_name(name, |name| {
        let running = gate::read().running;
        process::each(running, |profiler| profiler.gpu(Gpu::DeviceName(ordinal, &name)));
        NAMES.name_device(ordinal, name);
    });
}
