//! The list through which a visitor reaches every thread.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyprof_host::{lock, lock_within};

use super::owner_lock::OwnerLock;
use super::state::ThreadState;
use crate::runtime::backends::Passes;

pub(super) struct Slot {
    pub state: OwnerLock<ThreadState>,
    /// The address of the site of a zone that is open on a pass, or 0. That zone ends without the lock.
    pub passing: AtomicUsize,
}

impl Slot {
    pub fn pocket_in_use(&self) -> Option<usize> {
        Some(self.passing.load(Relaxed)).filter(|&site| site != 0).map(Passes::pocket_at)
    }
}

/// By thread id. It is locked only to add, remove or copy.
static SLOTS: Mutex<BTreeMap<u32, Arc<Slot>>> = Mutex::new(BTreeMap::new());

/// Makes and lists a slot for the calling thread.
pub(super) fn add() -> Arc<Slot> {
    let state = ThreadState::new();
    let (id, slot) = (state.id, Arc::new(Slot { state: OwnerLock::new(state), passing: 0.into() }));
    lock(&SLOTS).insert(id, Arc::clone(&slot));
    slot
}

pub(super) fn remove(id: u32) {
    lock(&SLOTS).remove(&id);
}

/// Calls `visitor` with each thread's state, between two of that thread's events. The thread waits
/// meanwhile, so `visitor` only takes things out.
///
/// Returns false if some thread stayed inside an event for longer than `patience`.
pub(crate) fn visit(patience: Duration, mut visitor: impl FnMut(&mut ThreadState)) -> bool {
    let Some(listed) = lock_within(&SLOTS, patience) else { return false };
    let slots = listed.clone();
    drop(listed);
    OwnerLock::visit_all(slots.values().map(|slot| &slot.state), patience, |thread| {
        thread.passes.open = slots[&thread.id].pocket_in_use();
        visitor(thread);
        thread.passes.open = None;
    })
}
