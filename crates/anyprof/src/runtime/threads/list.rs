//! The list through which a visitor reaches every thread.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyprof_host::{lock, lock_within};

use super::owner_lock::OwnerLock;
use super::state::ThreadState;

pub(super) type Slot = OwnerLock<ThreadState>;

/// By thread id. It is locked only to add, remove or copy.
static SLOTS: Mutex<BTreeMap<u32, Arc<Slot>>> = Mutex::new(BTreeMap::new());

/// Makes and lists a slot for the calling thread.
pub(super) fn add() -> Arc<Slot> {
    let state = ThreadState::new();
    let (id, slot) = (state.id, Arc::new(OwnerLock::new(state)));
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
pub(crate) fn visit(patience: Duration, visitor: impl FnMut(&mut ThreadState)) -> bool {
    let Some(listed) = lock_within(&SLOTS, patience) else { return false };
    let slots: Vec<_> = listed.values().cloned().collect();
    drop(listed);
    OwnerLock::visit_all(slots.iter().map(|slot| &**slot), patience, visitor)
}
