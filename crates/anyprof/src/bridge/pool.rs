//! Where the subscriber keeps the state of spans. A key is all that `tracing` gives back, and safe
//! code can make up any key, so it is an index and not a pointer.

use std::sync::Mutex;

use anyprof_host::{as_internal, lock};

use super::spans::{self, SpanState, StateLock};
use crate::runtime::threads;

/// Each thread makes its spans in one shard, so its lock is seldom wanted by another.
const SHARDS: usize = 256;

static POOL: [Shard; SHARDS] =
    [const { Shard(Mutex::new(Slots { all: Vec::new(), free: Vec::new() })) }; _];

#[repr(align(128))] // shares no cache line with another thread's
struct Shard(Mutex<Slots>);

/// A free slot keeps its state's string, so that a steady stream of spans allocates nothing.
struct Slots {
    all: Vec<Slot>,
    free: Vec<usize>,
}

#[derive(Default)]
struct Slot {
    /// How many `Span`s stand for it. A free slot has none.
    handles: usize,
    state: SpanState,
}

#[derive(Clone, Copy)]
pub(super) struct Key(pub u64);

impl Key {
    pub fn new(fill_in: &dyn Fn(&mut SpanState)) -> Option<Self> {
        let shard = threads::enter()?.id as usize % SHARDS;
        let slots = &mut *lock(&POOL[shard].0);
        let index = slots.free.pop().unwrap_or_else(|| {
            as_internal(|| {
                slots.all.push(Slot::default());
                slots.free.reserve(slots.all.len());
            });
            slots.all.len() - 1
        });
        slots.all[index].handles = 1;
        fill_in(&mut slots.all[index].state);
        Some(Self((index * SHARDS + shard) as u64))
    }

    fn with_slot<R>(self, change: impl FnOnce(&mut Slot) -> R) -> Option<R> {
        let (index, shard) = (self.0 as usize / SHARDS, self.0 as usize % SHARDS);
        let slots = &mut *lock(&POOL[shard].0);
        let slot = slots.all.get_mut(index).filter(|slot| slot.handles > 0)?;
        let result = change(slot);
        if slot.handles == 0 {
            slots.free.push(index);
        }
        Some(result)
    }

    pub fn add_handle(self) {
        self.with_slot(|slot| slot.handles += 1);
    }

    /// Tells whether that was the last one.
    pub fn drop_handle(self) -> bool {
        let closed = self.with_slot(|slot| {
            slot.handles -= 1;
            (slot.handles == 0).then(|| slot.state.close())
        });
        closed.flatten().map(spans::end_life).is_some()
    }
}

impl StateLock for Key {
    fn with<R>(&self, change: impl FnOnce(&mut SpanState) -> R) -> Option<R> {
        self.with_slot(|slot| change(&mut slot.state))
    }
}
