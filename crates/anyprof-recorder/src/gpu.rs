//! GPU zones: a call tree for each track, with times in nanoseconds.

use std::collections::BTreeMap;

use anyprof_core::GpuEvent;

use crate::places::{PlaceId, Routes};
use crate::storage::Merge;
use crate::zones::Zone;
use crate::zones::calls::CallTable;

#[derive(Clone, Default)]
struct GpuTree {
    stream: String,
    routes: Routes,
    open: Vec<Zone>,
    latest: u64,
    table: CallTable,
}

#[derive(Clone, Default)]
pub(crate) struct Tracks(BTreeMap<u32, GpuTree>);

impl Tracks {
    pub fn add(&mut self, event: &GpuEvent<'_>) {
        let new = || GpuTree { stream: event.track.name.to_owned(), ..GpuTree::default() };
        let tree = self.0.entry(event.track.id).or_insert_with(new);
        tree.latest = event.time;
        if let Some(span) = &event.begins {
            let caller = tree.open.last().map_or(PlaceId::ROOT, |zone| zone.place());
            let place = tree.routes.place(caller, span.site);
            tree.open.push(Zone::timed(place, caller, event.time, false));
        } else if let Some(zone) = tree.open.pop() {
            let (begin, place, caller) = (zone.begin, zone.place(), zone.caller());
            let ticks = event.time.saturating_sub(begin);
            tree.table.charge(place, caller, ticks.into());
            if let Some(calls) = tree.table.at(place) {
                calls.count_timed(begin, event.time, || &[]);
            }
        }
    }

    /// The same tracks with no figures. A zone that is open counts in the report in which it ends.
    pub fn carried_over(&self) -> Self {
        let afresh = |tree: &GpuTree| GpuTree {
            stream: tree.stream.clone(),
            open: tree.open.clone(),
            ..GpuTree::default()
        };
        Self(self.0.iter().map(|(&id, tree)| (id, afresh(tree))).collect())
    }

    /// One table for each stream, whichever threads used it.
    pub fn by_stream(self) -> BTreeMap<String, CallTable> {
        let mut streams = BTreeMap::<_, CallTable>::new();
        for tree in self.0.into_values().filter(|tree| tree.latest > 0) {
            let table = streams.entry(tree.stream).or_default();
            table.merge(tree.table);
            table.merge(CallTable::of_open(&tree.open, tree.latest));
        }
        streams
    }
}
