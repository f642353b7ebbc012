//! Gets what the threads have gathered to the backends, while the program runs on.

use std::sync::Mutex;
use std::time::Duration;

use anyprof_core::{Flush, ProcessEvent};
use anyprof_host::{PATIENCE, as_internal, lock_within};

use super::backends::{MOST_BACKENDS, Parcel, Set, Taking, process};
use super::{gate, threads};

/// By backend. Whoever has taken its buffers holds this until the backend has them, so that a report
/// or a last flush never misses some that are on their way.
static TURNS: [Mutex<()>; MOST_BACKENDS] = [const { Mutex::new(()) }; _];

/// Passes each thread's buffer to the backend with this index.
pub(super) fn collect(index: usize) {
    if threads::is_inside_backend() || !gate::read().running.has(index) {
        return;
    }
    #[cfg(feature = "cuda")]
    threads::suspended(super::gpu_timeline::collect);
    threads::suspended(|| {
        let turn = lock_within(&TURNS[index], 2 * PATIENCE);
        if turn.is_some() && gate::read().running.has(index) {
            // A thread that is slow to come out keeps its buffer until the next time.
            let mut parcels = Vec::new();
            threads::visit(PATIENCE, |thread| {
                thread.take(Set::of(index), Taking::Buffer, &mut parcels);
            });
            parcels.into_iter().for_each(|(index, deliver)| process::guarded(index, deliver));
        }
    });
}

/// Gives each of `backends` its last parcels and its last flush.
pub(super) fn flush_last(
    backends: Set,
    mut parcels: Vec<(usize, Parcel)>,
    cause: Flush,
    patience: Duration,
) {
    for index in backends.indices() {
        drop(lock_within(&TURNS[index], patience));
        let own = parcels.extract_if(.., |(owner, _)| *owner == index);
        own.for_each(|(_, deliver)| process::guarded(index, deliver));
        process::each(Set::of(index), |profiler| profiler.flush(cause));
    }
}

pub(crate) fn flush() {
    if threads::is_inside_profiler() {
        return;
    }
    flush_own_thread();
    for index in gate::read().running.indices() {
        collect(index);
        let backend = Set::of(index) & gate::read().running;
        threads::suspended(|| process::each(backend, |profiler| profiler.flush(Flush::Requested)));
    }
}

fn flush_own_thread() {
    if let Some(mut thread) = threads::enter_existing() {
        let joined = thread.joined();
        as_internal(|| each_seat!(thread.seats, joined, |seat| seat.flush_thread()));
    }
}

pub(crate) fn set_paused(is_paused: bool) {
    let announce = |event| {
        let running = gate::read().running;
        threads::suspended(|| process::each(running, |profiler| profiler.process(event)));
    };
    if gate::read().is_paused == is_paused {
        return;
    }
    // Backends hear of the pause after its last event, and of its end before the next one.
    if !is_paused {
        announce(ProcessEvent::Resumed);
    }
    gate::update(|gate| gate.is_paused = is_paused);
    if is_paused {
        flush_own_thread();
        announce(ProcessEvent::Paused);
    }
}
