//! The sum of all the buffers that have been collected from threads.

use anyprof_host::clock;

use crate::figures::{Buffer, Events};
use crate::gpu::Tracks;
use crate::storage::Merge;
use crate::threads::Threads;
use crate::zones::Zone;
use crate::zones::calls::CallTable;

#[derive(Clone, Default)]
pub(crate) struct Totals {
    /// When the previous report was taken, or 0.
    pub since: u64,
    pub zones: CallTable,
    pub events: Events,
    pub threads: Threads,
    pub gpu: Tracks,
}

impl Totals {
    /// Adds a thread's buffer. `open` has its open zones, or is `None` if the thread has ended.
    pub fn add(&mut self, id: u32, buffer: Buffer, open: Option<Vec<Zone>>) {
        let Buffer { zones, mut events, began, new_name } = buffer;
        let mut zones = zones.settled();
        // A thread's first buffer makes its record, so one that lacks a record has long ended.
        let is_late = began.is_none() && !self.threads.records.contains_key(&id);
        let record = self.threads.records.entry(id).or_default();
        record.began = began.unwrap_or(record.began);
        record.is_active |= began.is_some() || !zones.rows.is_empty() || !events.is_empty();
        if new_name.is_some() && !(record.has_ended && record.name.is_some()) {
            record.name = new_name;
        }
        record.add_zones(&mut zones);
        record.count_once(&mut events);
        if !record.has_ended {
            record.seen = clock::ticks();
            match open.filter(|_| !is_late) {
                Some(open) => record.open = open,
                None => self.threads.mark_ended(id),
            }
        }
        self.zones.merge(zones);
        self.events.merge(events);
    }

    /// Hands over the figures so far, and goes on with just what is still open.
    pub fn take(&mut self, now: u64) -> Self {
        let mut next = Self {
            since: now,
            zones: CallTable::default(),
            events: self.events.carried_over(now),
            threads: self.threads.carried_over(),
            gpu: self.gpu.carried_over(),
        };
        next.add_for_open_zones(CallTable::debt_of_open);
        std::mem::replace(self, next)
    }

    /// Counts what is still open as if it ended at `now`, before a report is made.
    pub fn close(&mut self, now: u64) {
        self.add_for_open_zones(CallTable::of_open);
        let Events { in_tree, ranges, .. } = &mut self.events;
        in_tree.iter_mut().chain(ranges.iter_mut()).for_each(|(_, row)| row.close_coverage(now));
    }

    fn add_for_open_zones(&mut self, figures: fn(&[Zone], u64) -> CallTable) {
        for record in self.threads.records.values_mut() {
            let mut table = figures(&record.open, record.seen);
            record.add_zones(&mut table);
            self.zones.merge(table);
        }
    }
}
