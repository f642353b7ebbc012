//! The ways in which recording ends: `exit`, an aborting panic, a signal, and a fork's child.
//!
//! Exit comes in two steps. Exit hooks run newest first, so a backend whose tool has hooks of its own
//! is flushed by one that is registered just after its start. A backend that outlives teardown is
//! flushed after all other hooks, and so sees their events too.

use std::cell::Cell;
use std::mem::DropGuard;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Mutex, Once};
use std::time::Duration;
use std::{panic, thread};

use anyprof_core::{Flush, ProcessEvent};
use anyprof_host::{PATIENCE, is_internal, lock_within, os, wait_until, warn, warn_once};

use super::backends::{Set, Taking, process};
use super::gate::{self, Phase};
use super::{delivery, registry, threads};

/// Longer than any backend's own bound.
const LONGEST_DELIVERY: Duration = Duration::from_secs(60);

static FINISHING: Mutex<()> = Mutex::new(());
/// The system's id of the thread that runs exit, or 0 before that.
static EXITING_THREAD: AtomicU32 = AtomicU32::new(0);
static IS_DELIVERED: AtomicBool = AtomicBool::new(false);

/// Call it after each start of something that may have registered exit hooks of its own.
pub(super) fn register_exit_hooks() {
    static ONCE: Once = Once::new();
    os::at_exit(before_other_hooks);
    ONCE.call_once(|| {
        os::stay_loaded();
        os::after_exit_hooks(|| exit_with_all());
        os::at_python_exit(exit_with_all);
        if cfg!(panic = "abort") && !thread::panicking() {
            let previous = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                previous(info);
                exit_with_all();
            }));
        }
    });
}

extern "C" fn before_other_hooks() {
    at_exit(process::those(gate::read().running, |backend| !backend.outlives_teardown));
}

extern "C" fn exit_with_all() {
    at_exit(gate::read().running);
    IS_DELIVERED.store(true, Relaxed);
}

fn at_exit(backends: Set) {
    thread_local!(static IS_IN_HERE: Cell<bool> = const { Cell::new(false) });
    // A backend may itself call `exit` during its last flush.
    if gate::read().phase == Phase::Forked || IS_IN_HERE.replace(true) {
        return;
    }
    let _leave = DropGuard::new((), |()| IS_IN_HERE.set(false));
    threads::note_exiting_thread();
    EXITING_THREAD.store(os::thread_id(), Relaxed);
    let is_alone = os::other_threads_are_gone();
    // While a signal is being delivered, this waits for the process to die of it.
    let _turn = lock_within(&FINISHING, if is_alone { Duration::ZERO } else { LONGEST_DELIVERY });
    // A panic here would abort, and so change the program's exit code.
    let _ = panic::catch_unwind(|| finish(backends, Flush::Exit));
}

/// Runs on a thread of its own, after which the process dies of the signal.
pub(super) fn at_signal(name: &'static str) {
    let turn = lock_within(&FINISHING, LONGEST_DELIVERY);
    let _ = panic::catch_unwind(|| finish(gate::read().running, Flush::Signal(name)));
    std::mem::forget(turn);
}

/// Takes everything that `backends` keep on any thread, and gives them their last flush.
fn finish(backends: Set, cause: Flush) {
    let before = gate::update_quietly(|gate| {
        let was_recording = !gate.recording().is_empty();
        (gate.phase, gate.expects_custom) = (Phase::Ending, false);
        gate.running = gate.running - backends;
        gate.owes_explanation |= was_recording && gate.recording().is_empty();
    });
    if before.running.is_empty() {
        return;
    }
    let backends = backends & before.running;
    let patience = if os::other_threads_are_gone() { Duration::ZERO } else { PATIENCE };
    // This thread may have been interrupted while it held the turn that the flush waits for.
    let turn_patience = if threads::is_inside_backend() { Duration::ZERO } else { patience };

    let mut parcels = Vec::new();
    threads::retire_own(backends);
    // Only the built-in backends promise to mark the moments when their buffers are not whole.
    let whole = if is_internal() { Set::EMPTY } else { backends & Set::BUILT_IN };
    #[expect(unsafe_code)]
    // SAFETY: the process ends when this call does, so an event that it interrupted never goes on.
    unsafe {
        threads::interrupted_own(|thread| {
            if thread.joined() & backends != thread.joined() & whole {
                warn_once!(
                    "exit was called inside a backend, so that thread's last events are missing"
                );
            }
            thread.take(whole, Taking::AtProcessEnd, &mut parcels);
        });
    }
    threads::suspended(|| {
        let take = |thread: &mut threads::ThreadState| {
            thread.take(backends, Taking::AtProcessEnd, &mut parcels);
        };
        if !backends.is_empty() && !threads::visit(patience, take) {
            warn(format_args!(
                "a thread is stuck inside a backend, so its last events are missing"
            ));
        }
        if before.phase != Phase::Ending {
            #[cfg(feature = "cuda")]
            super::gpu_timeline::collect_all(cause);
            registry::warn_if_all_muted();
        }
        delivery::flush_last(backends, parcels, cause, turn_patience);
    });
}

/// One pair of hooks serves all backends: glibc aborts if exit removes two while one of them runs.
pub(super) fn register_fork_hooks() {
    os::at_fork(before_fork, in_forked_child);
}

/// The backends that may hold something which a child must not inherit.
fn ever_started() -> Set {
    process::those(Set::ALL, |backend| backend.has_started())
}

/// Without the profiler, a process that is exiting would be gone by now. A child forked meanwhile
/// could never exit itself, since it inherits std's lock on that, so the fork waits for exit to win.
extern "C" fn before_fork() {
    let is_ours = is_internal();
    threads::suspended(|| {
        process::each(ever_started(), |profiler| profiler.process(ProcessEvent::BeforeFork));
        let exiting = EXITING_THREAD.load(Relaxed);
        if exiting != 0 && exiting != os::thread_id() && !is_ours {
            wait_until(LONGEST_DELIVERY, || IS_DELIVERED.load(Relaxed));
            thread::sleep(Duration::from_secs(1));
        }
    });
}

extern "C" fn in_forked_child() {
    EXITING_THREAD.store(0, Relaxed);
    let before = gate::update_quietly(|gate| {
        gate.owes_explanation = !(gate.running & gate.attached).is_empty();
        (gate.phase, gate.running, gate.expects_custom) = (Phase::Forked, Set::EMPTY, false);
    });
    threads::abandon_own();
    if before.phase != Phase::Forked {
        let tell =
            |profiler: &dyn process::AnyProfiler| profiler.process(ProcessEvent::InForkedChild);
        threads::suspended(|| process::each(ever_started(), tell));
    }
}
