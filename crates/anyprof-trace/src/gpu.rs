//! GPU zones. Their times arrive late and from any thread, so each track has a timeline here.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use anyprof_core::{GpuEvent, Outcome};
use anyprof_host::{lock, lock_within};

use crate::chunk::Chunk;
use crate::queue::Queue;
use crate::sites::TraceSite;
use crate::timeline::{Timeline, TraceZone};
use crate::tracks::Owner;

static TRACKS: Mutex<Tracks> =
    Mutex::new(Tracks { by_id: BTreeMap::new(), sites: BTreeMap::new() });

struct Tracks {
    by_id: BTreeMap<u32, Track>,
    /// By id. News of a GPU does not come with what `register_site` returned.
    sites: BTreeMap<u32, &'static TraceSite>,
}

#[derive(Default)]
struct Track {
    name: Option<String>,
    timeline: Timeline,
    chunk: Chunk,
    open: Vec<(&'static TraceSite, TraceZone)>,
}

pub fn add(event: &GpuEvent<'_>) {
    let Tracks { by_id, sites } = &mut *lock(&TRACKS);
    let Track { name, timeline, chunk, open } = by_id.entry(event.track.id).or_default();
    if name.as_deref() != Some(event.track.name) {
        *name = Some(event.track.name.to_owned());
        timeline.set_owner(chunk, Owner::gpu_track(event.track.id, event.track.name));
    }
    if let Some(span) = event.begins {
        let register = || &*Box::leak(Box::new(TraceSite::new(span.site)));
        let site = *sites.entry(span.site.id).or_insert_with(register);
        // The zone that queued the work has the arrow from its parent.
        open.push((site, timeline.begin_zone(chunk, site, span.formatted_name, None, event.time)));
    } else if let Some((site, zone)) = open.pop() {
        timeline.end_zone(chunk, site, zone, Outcome::Finished, event.time);
    }
}

/// Queues what the tracks have, unless another thread keeps them for longer than `timeout`.
pub fn collect(queue: &Queue, timeout: Duration) {
    if let Some(mut tracks) = lock_within(&TRACKS, timeout) {
        tracks.by_id.values_mut().for_each(|track| queue.add(std::mem::take(&mut track.chunk)));
    }
}
