//! Which thread did how much of each row, in memory that stays flat as threads come and go.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use anyprof_report::ThreadShare;
use anyprof_report::units::portion;
use foldhash::{HashMap, HashSet};

use crate::figures::Events;
use crate::zones::Zone;
use crate::zones::calls::CallTable;

/// The most ended threads that one row lists. The least busy of further ones are summed up.
const MOST_LISTED: usize = 64;
/// An ended thread is kept whole until this many more have ended, since a buffer that was taken
/// from it earlier may still be on its way.
const RECENTLY_ENDED: usize = 16;

#[derive(Clone, Copy, Default)]
struct Work {
    calls: u64,
    ticks: i128,
}

#[derive(Clone, Default)]
pub(crate) struct ThreadRecord {
    pub name: Option<String>,
    pub began: u64,
    /// When it was last collected, and the zones that were open then.
    pub seen: u64,
    pub open: Vec<Zone>,
    pub has_ended: bool,
    /// Whether it has raised an event since the previous report was taken.
    pub is_active: bool,
    /// By place.
    work: HashMap<usize, Work>,
    /// The rows outside the call tree that have counted this thread, by table and index.
    counted_in: HashSet<(u8, usize)>,
}

impl ThreadRecord {
    /// Notes this thread's work, and renumbers the slowest calls to follow its earlier ones.
    pub fn add_zones(&mut self, table: &mut CallTable) {
        for (place, calls) in table.rows.iter_mut() {
            let work = self.work.entry(place).or_default();
            calls.slowest.come_after(work.calls);
            work.calls += calls.count();
            work.ticks += calls.sum - calls.repeated;
        }
    }

    /// Keeps this thread from being counted again for each of its buffers.
    pub fn count_once(&mut self, events: &mut Events) {
        let mut count = |table, index| u64::from(self.counted_in.insert((table, index)));
        events.in_tree.iter_mut().for_each(|(index, row)| row.threads = count(0, index));
        events.ranges.iter_mut().for_each(|(index, row)| row.threads = count(1, index));
        events.frames.iter_mut().for_each(|(index, row)| row.threads = count(2, index));
    }
}

/// A thread's part of one row, or that of several which had one name in turn.
#[derive(Clone, Default)]
struct Share {
    name: String,
    threads: u64,
    ended: u64,
    work: Work,
}

impl Share {
    fn absorb(&mut self, other: &Self) {
        self.threads += other.threads;
        self.ended = self.ended.max(other.ended);
        self.work.calls += other.work.calls;
        self.work.ticks += other.work.ticks;
    }
}

#[derive(Clone, Default)]
pub(crate) struct Shares {
    listed: Vec<Share>,
    rest: Share,
}

impl Shares {
    fn add(&mut self, share: Share, began: u64, most_listed: usize) {
        // A program that starts its workers anew for each step still has one "worker 2".
        let is_forerunner = |known: &&mut Share| known.name == share.name && known.ended <= began;
        match self.listed.iter_mut().find(is_forerunner) {
            Some(forerunner) => forerunner.absorb(&share),
            None => self.listed.push(share),
        }
        if self.listed.len() > most_listed {
            let idlest = (0..self.listed.len()).min_by_key(|&index| self.listed[index].work.ticks);
            self.rest.absorb(&self.listed.swap_remove(idlest.unwrap_or(0)));
        }
    }

    /// The busiest first, with times that add up to `total_ns`.
    pub fn describe(&self, total_ns: u64) -> Vec<ThreadShare> {
        let listed = self.listed.iter().map(|share| (share, false));
        let all = listed.chain((self.rest.threads > 0).then_some((&self.rest, true)));
        let weight = |share: &Share| share.work.ticks.max(1).try_into().unwrap_or(u64::MAX);
        let whole = all.clone().map(|(share, _)| weight(share)).fold(0, u64::saturating_add);
        let describe = |(share, is_rest): (&Share, bool)| ThreadShare {
            name: if is_rest { "other threads".to_owned() } else { share.name.clone() },
            threads: share.threads,
            is_rest,
            calls: share.work.calls,
            busy_ns: portion(total_ns, weight(share), whole),
        };
        let mut shares: Vec<_> = all.map(describe).collect();
        shares.sort_by_key(|share| (share.is_rest, Reverse(share.busy_ns)));
        shares
    }
}

#[derive(Clone, Default)]
pub(crate) struct Threads {
    /// By id: the threads that run, and those in `recently_ended`.
    pub records: BTreeMap<u32, ThreadRecord>,
    recently_ended: VecDeque<u32>,
    /// By place: the threads that are no longer in `records`.
    shares: HashMap<usize, Shares>,
    retired: u64,
}

impl Threads {
    /// The latest moment at which a thread is known to have run.
    pub fn last_seen(&self) -> u64 {
        self.records.values().map(|record| record.seen).max().unwrap_or(0)
    }

    pub fn mark_ended(&mut self, id: u32) {
        let record = self.records.entry(id).or_default();
        record.open.clear();
        if !std::mem::replace(&mut record.has_ended, true) {
            self.recently_ended.push_back(id);
        }
        if self.recently_ended.len() > RECENTLY_ENDED
            && let Some(oldest) = self.recently_ended.pop_front()
        {
            self.retire(oldest, MOST_LISTED);
        }
    }

    fn retire(&mut self, id: u32, most_listed: usize) {
        let Some(record) = self.records.remove(&id) else { return };
        self.retired += u64::from(record.is_active);
        let name = record.name.unwrap_or_else(|| format!("thread {id}"));
        let ended = if record.has_ended { record.seen } else { u64::MAX };
        for (place, work) in record.work {
            if work.calls > 0 || work.ticks > 0 {
                let share = Share { name: name.clone(), threads: 1, ended, work };
                self.shares.entry(place).or_default().add(share, record.began, most_listed);
            }
        }
    }

    /// The number of threads that raised events, and their shares of each place.
    pub fn into_shares(mut self) -> (u64, HashMap<usize, Shares>) {
        while let Some(id) = self.recently_ended.pop_front() {
            self.retire(id, MOST_LISTED);
        }
        while let Some(&id) = self.records.keys().next() {
            self.retire(id, usize::MAX);
        }
        (self.retired, self.shares)
    }

    /// The threads that still run, with no work done.
    pub fn carried_over(&self) -> Self {
        let running = self.records.iter().filter(|(_, record)| !record.has_ended);
        let afresh = |record: &ThreadRecord| ThreadRecord {
            name: record.name.clone(),
            open: record.open.clone(),
            is_active: !record.open.is_empty(),
            began: record.began,
            seen: record.seen,
            ..ThreadRecord::default()
        };
        Self {
            records: running.map(|(&id, record)| (id, afresh(record))).collect(),
            ..Self::default()
        }
    }
}
