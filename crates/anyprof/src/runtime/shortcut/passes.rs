//! Gets passes from a backend: see [`Pass`](anyprof_core::Pass).

use anyprof_core::Pass;

use crate::runtime::backends::{Passes, Pocket, Set, SiteEntry};
use crate::runtime::threads::{Local, ThreadState};

/// Gives back what is left of the site's pass, asks for a new one, and tells whether one came.
#[inline(always)]
pub(super) fn renew(
    local: &Local,
    thread: &mut ThreadState,
    backend: Set,
    entry: &'static SiteEntry,
) -> bool {
    if backend.0.count_ones() != 1 {
        return false;
    }
    let pocket = Passes::pocket_for(entry);
    if thread.passes.calls_at(entry).is_some() {
        thread.return_pass(pocket);
    }
    let is_theirs = thread.passes.backend == backend;
    let calls_in_pocket = if is_theirs { thread.passes.pockets[pocket].calls } else { 0 };
    let mut pass = None;
    each_seat!(thread.seats, backend, |seat| pass = seat.zone_pass(entry, calls_in_pocket));
    let Some(pass) = pass else { return false };
    thread.passes.pockets[pocket].calls -= calls_in_pocket;
    keep(local, thread, backend, entry, pass)
}

#[cold]
fn keep(
    local: &Local,
    thread: &mut ThreadState,
    backend: Set,
    entry: &'static SiteEntry,
    pass: Pass<()>,
) -> bool {
    let (position, pocket) = (local.position.get(), Passes::pocket_for(entry));
    let gate = thread.gate_seen;
    if !(local.passing.is_good_at(position)
        && local.passing.is_on_time()
        && thread.passes.gate == gate)
    {
        (0..thread.passes.pockets.len()).for_each(|pocket| thread.return_pass(pocket));
    }
    (thread.passes.backend, thread.passes.gate) = (backend, gate);
    thread.passes.pockets[pocket] = Pocket { entry: Some(entry), calls: pass.calls };
    // A zone on a pass takes a muted zone's position, and must be able to get a frame at any moment.
    // Its serial number would then come from that of the zone around it, which must be an ordinary one.
    let is_usable = position.muted_depth() == 0
        && !local.has_stale_guards.get()
        && !thread.zones.is_full()
        && !position.is_late();
    if is_usable {
        local.passing.allow(position, pass.clock, pass.reading);
    } else {
        thread.return_pass(pocket);
    }
    is_usable
}
