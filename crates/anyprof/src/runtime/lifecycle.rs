//! Start-up, flushing, exit and fork.

use std::panic;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Mutex, Once};
use std::time::Duration;

use anyprof_core::{Config, Flush, ThreadFlush};
use anyprof_host::{Settings, as_internal, clock, is_internal, lock, os, wait_until, warn};

use super::backends::{self, Set};
use super::{gate, sites, threads};
use crate::Error;

static START: Once = Once::new();
/// The system's id of the thread that runs exit, or 0 before that.
static EXITING_THREAD: AtomicU32 = AtomicU32::new(0);
static IS_DELIVERED: AtomicBool = AtomicBool::new(false);
static DEFAULTS: Mutex<Defaults> = Mutex::new(Defaults::Open(None));

enum Defaults {
    Open(Option<Settings>),
    Used,
}

pub(crate) fn configure(config: Config<'_>) -> Result<(), Error> {
    match &mut *lock(&DEFAULTS) {
        Defaults::Open(defaults) => *defaults = Some(config.into()),
        Defaults::Used => return Err(Error::AlreadyStarted),
    }
    Ok(())
}

/// Starts the backends if nobody has, and waits for that. False where no event is possible.
pub(crate) fn ensure_started() -> bool {
    if is_internal() || gate::is_shut() {
        return false;
    }
    START.call_once(|| as_internal(start));
    true
}

#[cold]
fn start() {
    let mut settings = match std::mem::replace(&mut *lock(&DEFAULTS), Defaults::Used) {
        Defaults::Open(Some(defaults)) => defaults,
        _ => Config::new().into(),
    };
    for mistake in settings.apply(backends::BUILT, &|name| std::env::var_os(name)) {
        warn(format_args!("{mistake}"));
    }
    sites::set_filter(&settings.filter);
    clock::start();
    os::at_fork(before_fork, after_fork_in_child);

    let chosen = backends::BUILT.iter().filter(|backend| settings.backends.contains(backend));
    let started = chosen.filter(|&&backend| backends::start(backend, &settings));
    let running = started.fold(Set::EMPTY, |set, &backend| set.with(Set::of(backend)));
    if running != Set::EMPTY {
        os::stay_loaded();
        // After the backends, so that it runs before the hooks of the tools that they loaded.
        os::at_exit(finish);
        finish_before_an_aborting_panic();
    }
    gate::set_running(running);
}

fn finish_before_an_aborting_panic() {
    if cfg!(panic = "abort") && !std::thread::panicking() {
        let previous = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            previous(info);
            finish();
        }));
    }
}

pub(crate) fn set_enabled(enabled: bool) {
    gate::set_enabled(enabled);
    if !enabled && !gate::is_shut() {
        threads::flush_own();
    }
}

pub(crate) fn flush() {
    if gate::running() != Set::EMPTY && !gate::is_shut() && !threads::is_inside_profiler() {
        flush_threads();
        threads::suspended(
            || each!(gate::running(), (_, profiler) => profiler.flush(Flush::Requested)),
        );
    }
}

pub(super) fn flush_threads() {
    if gate::is_shut() {
        return;
    }
    #[cfg(feature = "cuda")]
    super::gpu::collect();
    threads::registry().visit(|thread, is_own| {
        thread.flush(if is_own { ThreadFlush::Own } else { ThreadFlush::Visit });
    });
}

#[cfg(feature = "recorder")]
pub(crate) fn report() -> Option<anyprof_recorder::Report> {
    let runs = gate::running().has(anyprof_core::Backend::Recorder);
    if !runs || gate::is_shut() || threads::is_inside_profiler() {
        return None;
    }
    #[cfg(feature = "cuda")]
    super::gpu::collect();
    as_internal(|| {
        // Held throughout, so that a thread that is ending counts exactly once.
        let registry = threads::registry();
        let mut totals = anyprof_recorder::Totals::of_finished_threads();
        registry.visit(|thread, _| totals.add(&thread.backends.recorder.state));
        drop(registry);
        Some(totals.into_report())
    })
}

/// Delivers everything, once, when the process ends.
pub(super) extern "C" fn finish() {
    // A backend that exits or aborts in the middle of a flush holds the locks needed here.
    if is_internal() || !gate::shut() {
        return;
    }
    EXITING_THREAD.store(os::thread_id(), Relaxed);
    // A panic here would abort, and so change the program's exit code.
    let _ = panic::catch_unwind(|| {
        threads::retire_own();
        threads::registry().visit(|thread, _| thread.retire(ThreadFlush::ProcessExit));
        #[cfg(feature = "cuda")]
        super::gpu::collect_all();
        threads::suspended(|| {
            sites::warn_if_all_muted();
            each!(gate::running(), (_, profiler) => profiler.flush(Flush::Exit));
        });
    });
    IS_DELIVERED.store(true, Relaxed);
}

/// Without the profiler, the process would be gone by now. A child forked during exit could never
/// exit itself, since it inherits std's lock on that, so the fork waits for exit to win.
///
/// Backends have no hook of their own: glibc aborts if exit removes two while one of them runs.
extern "C" fn before_fork() {
    backends::before_fork();
    let exiting = EXITING_THREAD.load(Relaxed);
    if exiting != 0 && exiting != os::thread_id() && !is_internal() {
        wait_until(Duration::from_secs(60), || IS_DELIVERED.load(Relaxed));
        std::thread::sleep(Duration::from_secs(1));
    }
}

/// The child has copies of the parent's buffers and none of its threads, so it records nothing.
extern "C" fn after_fork_in_child() {
    EXITING_THREAD.store(0, Relaxed);
    gate::shut_in_child();
    backends::after_fork_in_child();
    threads::abandon_own();
}
