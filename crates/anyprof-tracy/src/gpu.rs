//! GPU tracks. Each is a Tracy GPU context whose clock is the CPU's, since events arrive aligned.

use std::ptr;
use std::sync::Mutex;

use anyprof_core::GpuEvent;
use anyprof_host::{PerName, clock, grown_to, lock, warn_once};
use tracy_client_sys as sys;

use crate::client::Source;
use crate::{backlog, link, names};

/// Other users of Tracy count contexts up from 0, so ours count down from here.
const FIRST_CONTEXT: u8 = 254;
const MOST_TRACKS: u32 = 224;
/// `GpuContextType::CUDA` in Tracy's protocol.
const CUDA: u8 = 8;
/// How often the two clocks are matched again.
const SYNC_NS: u64 = 1_000_000_000;

static TRACKS: Mutex<Vec<Track>> = Mutex::new(Vec::new());

#[derive(Default)]
struct Track {
    /// The connection that `depth` is counted in, or `None` before the context exists.
    connection: Option<u32>,
    /// The open zones that this viewer saw begin. It would crash on the end of any other.
    depth: u32,
    synced_at: u64,
}

pub(crate) fn send(event: &GpuEvent<'_>) {
    if event.track.id >= MOST_TRACKS {
        return warn_once!("Tracy shows only the first {MOST_TRACKS} GPU tracks");
    }
    let context = FIRST_CONTEXT - event.track.id as u8;
    let mut tracks = lock(&TRACKS);
    let track = grown_to(&mut tracks, event.track.id as usize);
    let Some(connection) = link::connection() else { return };
    if track.connection.is_none() {
        create(context, event.track.name);
    }
    if track.connection.replace(connection) != Some(connection) {
        (track.depth, track.synced_at) = (0, 0);
    }
    if event.begins.is_none() && track.depth == 0 {
        return;
    }
    track.depth = if event.begins.is_some() { track.depth + 1 } else { track.depth - 1 };
    backlog::add(2 * backlog::ITEM_BYTES);

    // SAFETY: the client runs, the context exists, and the source is `'static`. Each query gets its
    // time at once, so one id serves them all.
    unsafe {
        let now = clock::unix_ns();
        if now - track.synced_at > SYNC_NS && track.depth == 1 && event.begins.is_some() {
            track.synced_at = now;
            let gpu_time = now as i64;
            sys::___tracy_emit_gpu_time_sync_serial(sys::___tracy_gpu_time_sync_data {
                gpuTime: gpu_time,
                context,
            });
        }
        match &event.begins {
            Some(span) => {
                static SOURCES: PerName<&Source> = PerName::new();
                let source = SOURCES.get_or_init(span.site, |_| names::location(span).source);
                let srcloc = ptr::from_ref(*source).expose_provenance() as u64;
                let begin = sys::___tracy_gpu_zone_begin_data { srcloc, queryId: 0, context };
                sys::___tracy_emit_gpu_zone_begin_serial(begin);
            }
            None => {
                let end = sys::___tracy_gpu_zone_end_data { queryId: 0, context };
                sys::___tracy_emit_gpu_zone_end_serial(end);
            }
        }
        let time = sys::___tracy_gpu_time_data { gpuTime: event.time as i64, queryId: 0, context };
        sys::___tracy_emit_gpu_time_serial(time);
    }
}

fn create(context: u8, name: &str) {
    let now = clock::unix_ns() as i64;
    let new = sys::___tracy_gpu_new_context_data {
        gpuTime: now,
        period: 1.0,
        context,
        flags: 0,
        type_: CUDA,
    };
    let (name, len) = (name.as_ptr().cast(), name.len() as u16);
    // SAFETY: the client runs, and copies the name.
    unsafe {
        sys::___tracy_emit_gpu_new_context_serial(new);
        sys::___tracy_emit_gpu_context_name_serial(sys::___tracy_gpu_context_name_data {
            context,
            name,
            len,
        });
    }
}
