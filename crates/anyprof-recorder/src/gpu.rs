//! GPU zones: a call tree and a trace buffer for each track, with times in nanoseconds.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyprof_core::GpuEvent;
use anyprof_host::lock;
use anyprof_report::GpuStream;

use crate::trace::{Buffer, Record};
use crate::tree::Tree;

static TRACKS: Mutex<BTreeMap<u32, Track>> = Mutex::new(BTreeMap::new());

struct Track {
    name: String,
    zones: Tree,
    latest: u64,
    trace: Option<Box<Buffer>>,
}

pub(crate) fn add(event: &GpuEvent<'_>) {
    let mut tracks = lock(&TRACKS);
    let track = tracks.entry(event.track.id).or_insert_with(|| {
        let mut trace = Buffer::new(true);
        if let Some(buffer) = &mut trace {
            let name = buffer.keep(event.track.name);
            buffer.push(event.time, Record::Stream(name));
        }
        Track { name: event.track.name.to_owned(), zones: Tree::default(), latest: 0, trace }
    });
    track.latest = event.time;
    match &event.begins {
        Some(span) => _ = track.zones.enter(span.site, || event.time),
        None => track.zones.exit(event.time),
    }
    if let Some(buffer) = &mut track.trace {
        let record = event.begins.map_or(Record::End, |span| buffer.begin(&span));
        buffer.push(event.time, record);
    }
}

pub(crate) fn send_traces() {
    lock(&TRACKS)
        .values_mut()
        .flat_map(|track| &mut track.trace)
        .for_each(|buffer| buffer.send(false));
}

/// One tree for each stream, whichever threads used it.
pub(crate) fn streams() -> Vec<GpuStream> {
    let tracks = lock(&TRACKS);
    let mut by_name = BTreeMap::<&str, Tree>::new();
    for track in tracks.values() {
        by_name.entry(&track.name).or_default().merge(&track.zones, track.latest);
    }
    let stream = |(name, tree): (&str, Tree)| {
        let mut zones = tree.rows(|ns| ns);
        // Merging counted the tracks, which pass from thread to thread and from stream to stream.
        zones.iter_mut().for_each(|row| row.threads = 1);
        GpuStream { name: name.to_owned(), zones }
    };
    by_name.into_iter().map(stream).collect()
}
