//! GPU tracks. Their events arrive already aligned with the CPU's clock.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ptr;
use std::sync::Mutex;

use anyprof_core::GpuEvent;
use anyprof_host::{clock, grown_to, lock, warn_once};

use crate::client::gpu::GpuContext;
use crate::client::lifetime::Client;
use crate::connection;
use crate::sites::Location;

/// Other users of Tracy count contexts up from 0, so ours count down from here.
const FIRST_CONTEXT: u8 = 254;
const MOST_TRACKS: u32 = 224;
/// How often the two clocks are matched again.
const SYNC_NS: u64 = 1_000_000_000;

static TRACKS: Mutex<Vec<Option<Track>>> = Mutex::new(Vec::new());
/// By the address of the site.
static LOCATIONS: Mutex<BTreeMap<usize, &Location>> = Mutex::new(BTreeMap::new());

struct Track {
    context: GpuContext,
    /// The connection that `depth` is counted in.
    connection: NonZeroU32,
    /// The open zones that this viewer saw begin. It would crash on the end of any other.
    depth: u32,
    synced_at: u64,
}

pub(crate) fn send(event: &GpuEvent<'_>) {
    if event.track.id >= MOST_TRACKS {
        return warn_once!("Tracy shows only the first {MOST_TRACKS} GPU tracks");
    }
    let mut tracks = lock(&TRACKS);
    let (Some(client), Some(connection)) = (Client::running(), connection::current()) else {
        return;
    };
    let fresh = |context| Track { context, connection, depth: 0, synced_at: 0 };
    let track = grown_to(&mut tracks, event.track.id as usize).get_or_insert_with(|| {
        fresh(GpuContext::create(client, FIRST_CONTEXT - event.track.id as u8, event.track.name))
    });
    if track.connection != connection {
        *track = fresh(track.context);
    }
    match event.begins {
        Some(span) => {
            let now = clock::unix_ns();
            if track.depth == 0 && now - track.synced_at > SYNC_NS {
                track.synced_at = now;
                track.context.synchronize();
            }
            track.depth += 1;
            let location = *lock(&LOCATIONS)
                .entry(ptr::from_ref(span.site).addr())
                .or_insert_with(|| Box::leak(Box::new(Location::new(span.site, span.color))));
            track.context.send(Some(location.source()), event.time);
        }
        None if track.depth > 0 => {
            track.depth -= 1;
            track.context.send(None, event.time);
        }
        None => {}
    }
}
