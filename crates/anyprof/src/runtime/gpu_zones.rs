//! Zones that are also timed on a CUDA stream, and the names of streams and devices.

use std::sync::Once;
use std::time::Duration;

use anyprof_core::{Gpu, Stream, limits};
use anyprof_host::{as_internal, spawn};

use super::backends::process;
use super::gate::{self, Phase};
use super::gpu_timeline::{self, NAMES, timed, timeline};
use super::stack::Position;
use super::{clean, ending, start, threads, variants, zones};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

const COLLECT_EVERY: Duration = Duration::from_millis(5);

fn start_collecting() {
    // Again, so that ours runs before the hooks that CUDA has registered since start-up.
    ending::register_exit_hooks();
    spawn("anyprof-gpu", || {
        while gate::read().phase == Phase::Running {
            std::thread::sleep(COLLECT_EVERY);
            threads::suspended(gpu_timeline::collect);
        }
    });
}

pub(crate) fn open(
    callsite: &'static Callsite,
    style: Style<'_>,
    name: Text<'_>,
    stream: Stream<'_>,
) -> Position {
    static COLLECTING: Once = Once::new();
    let position = variants::resolve(callsite, name, |callsite, name| {
        let opening = variants::opening(callsite, style, name)?;
        Some(zones::open_then(&opening, |thread| {
            let Some(frame) = thread.zones.innermost() else { return };
            let timed = timed(frame.seen_by);
            let Some(first) = timed.indices().next() else { return };
            as_internal(|| {
                if let Some(timeline) = timeline()
                    && timeline.begin(&mut thread.gpu, stream, &opening.span(first), timed)
                {
                    COLLECTING.call_once(start_collecting);
                }
            });
        }))
    });
    position.unwrap_or_else(zones::open_muted)
}

/// Runs `name_it` with the clean name, if some backend may ever want it.
fn with_name(name: &str, name_it: impl FnOnce(String)) {
    if start::ensure_started() && gate::read().may_record() {
        threads::suspended(|| name_it(clean::copy(name, limits::NAME_BYTES)));
    }
}

pub(crate) fn name_stream(stream: Stream<'_>, name: &str) {
    with_name(name, |name| {
        let running = gate::read().running;
        process::each(running, |profiler| profiler.gpu(Gpu::StreamName(stream, &name)));
        let timeline = (!timed(running).is_empty()).then(timeline).flatten();
        NAMES.name_stream(stream, timeline.and_then(|timeline| timeline.stream_id(stream)), name);
    });
}

pub(crate) fn name_device(ordinal: u32, name: &str) {
    with_name(name, |name| {
        let running = gate::read().running;
        process::each(running, |profiler| profiler.gpu(Gpu::DeviceName(ordinal, &name)));
        NAMES.name_device(ordinal, name);
    });
}
