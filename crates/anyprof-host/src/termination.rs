//! A last chance to deliver before Ctrl-C, `SIGTERM` or `SIGHUP` ends the process.
//!
//! A signal handler may do next to nothing, so ours only wakes a thread. That thread delivers, puts
//! the default action back and raises the signal again, and the process dies as it would have.

/// Runs `deliver` with the signal's name before the process dies of one of the three signals.
///
/// A signal that the program handles or ignores, now or later, is left to it. `is_busy` runs in the
/// handler, and tells whether `deliver` would have to wait for the interrupted thread. Only the
/// first call counts. On Windows it does nothing.
pub fn before_termination(deliver: fn(&'static str), is_busy: fn() -> bool) {
    cfg_select! {
        unix => { unix::install(deliver, is_busy); }
        _ => { let _ = (deliver, is_busy); }
    }
}

#[cfg(unix)]
mod unix {
    use std::ffi::c_int;
    use std::sync::atomic::Ordering::SeqCst;
    use std::sync::atomic::{AtomicBool, AtomicI32};
    use std::sync::{Once, OnceLock};
    use std::thread::{self, Thread};
    use std::time::{Duration, Instant};
    use std::{mem, process, ptr};

    use crate::internal::{spawn, spawn_thread, warn};
    use crate::os::Errno;
    use crate::rank::rank;
    use crate::wait::wait_until;

    const SIGNALS: [(c_int, &str); 3] =
        [(libc::SIGINT, "SIGINT"), (libc::SIGTERM, "SIGTERM"), (libc::SIGHUP, "SIGHUP")];
    /// The interrupted thread stands still for this long, which is enough for most deliveries. It
    /// must go on in the end, since it may hold a lock that the delivery needs, such as `malloc`'s.
    const STANDSTILL: Duration = Duration::from_millis(200);
    /// `timeout` and MPI launchers send one signal twice, to the process and to its group. So a
    /// second signal ends the wait no sooner than this.
    const SHORTEST_WAIT: Duration = Duration::from_millis(300);
    /// A launcher kills all ranks once one has died, so each waits this long for the slower ones.
    const WAIT_FOR_RANKS: Duration = Duration::from_secs(1);
    const LONGEST_WAIT: Duration = Duration::from_secs(30);

    struct Installed {
        waiter: Thread,
        pid: u32,
        is_busy: fn() -> bool,
    }

    static INSTALLED: OnceLock<Installed> = OnceLock::new();
    static FIRST_SIGNAL: AtomicI32 = AtomicI32::new(0);
    static IS_DELIVERED: AtomicBool = AtomicBool::new(false);
    static IS_REPEATED: AtomicBool = AtomicBool::new(false);

    pub(super) fn install(deliver: fn(&'static str), is_busy: fn() -> bool) {
        static ONCE: Once = Once::new();
        ONCE.call_once(|| {
            let (pid, is_a_rank) = (process::id(), rank().is_some());
            let is_default = |signal| action(signal) == libc::SIG_DFL;
            // For the first process of a container, the default is to ignore these signals.
            if pid == 1 || !SIGNALS.iter().any(|&(signal, _)| is_default(signal)) {
                return;
            }
            if let Some(waiter) =
                spawn_thread("anyprof-signals", move || wait_for_signal(deliver, is_a_rank))
            {
                INSTALLED.get_or_init(|| Installed { waiter, pid, is_busy });
                for (signal, _) in SIGNALS.into_iter().filter(|&(signal, _)| is_default(signal)) {
                    set_action(signal, our_action());
                }
            }
        });
    }

    extern "C" fn handle(signal: c_int) {
        let _errno = Errno::of_this_thread().save();
        // A handler that the program installed later may call the one that it replaced.
        let Some(installed) = INSTALLED.get().filter(|_| action(signal) == our_action()) else {
            return;
        };
        // A forked child has the handler, but neither the thread nor anything to deliver.
        if process::id() != installed.pid {
            die_of(signal);
        }
        if FIRST_SIGNAL.compare_exchange(0, signal, SeqCst, SeqCst).is_err() {
            return IS_REPEATED.store(true, SeqCst);
        }
        installed.waiter.unpark();
        if !(installed.is_busy)() {
            thread::sleep(STANDSTILL);
            while IS_DELIVERED.load(SeqCst) {
                thread::sleep(STANDSTILL);
            }
        }
    }

    fn wait_for_signal(deliver: fn(&'static str), is_a_rank: bool) {
        let (signal, name) = loop {
            match SIGNALS.into_iter().find(|&(signal, _)| signal == FIRST_SIGNAL.load(SeqCst)) {
                Some(caught) => break caught,
                None => thread::park(),
            }
        };
        let start = Instant::now();
        // On a further thread, so that this one can end the process if the delivery hangs.
        let is_delivering = spawn("anyprof-deliver", move || {
            deliver(name);
            IS_DELIVERED.store(true, SeqCst);
        });
        let is_cut_short = || IS_REPEATED.load(SeqCst) && start.elapsed() > SHORTEST_WAIT;
        let is_done =
            || IS_DELIVERED.load(SeqCst) && !(is_a_rank && start.elapsed() < WAIT_FOR_RANKS);
        let is_over = || !is_delivering || is_done() || is_cut_short();
        if !wait_until(LONGEST_WAIT, is_over) {
            warn(format_args!("gave up delivering the profile {LONGEST_WAIT:?} after {name}"));
        }
        die_of(signal);
    }

    fn our_action() -> libc::sighandler_t {
        handle as extern "C" fn(c_int) as libc::sighandler_t
    }

    fn action(signal: c_int) -> libc::sighandler_t {
        // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut present: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut present);
            present.sa_sigaction
        }
    }

    fn set_action(signal: c_int, handler: libc::sighandler_t) {
        // SAFETY: zeroes are a valid `sigaction`. The handler is the default or `handle`, which
        // stays loaded and makes only calls that a handler may make.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handler;
            action.sa_flags = libc::SA_RESTART | libc::SA_NODEFER | libc::SA_ONSTACK;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }

    fn die_of(signal: c_int) -> ! {
        set_action(signal, libc::SIG_DFL);
        // SAFETY: the set is emptied before it is used, and the other calls take only integers.
        unsafe {
            let mut only_this = mem::zeroed();
            libc::sigemptyset(&mut only_this);
            libc::sigaddset(&mut only_this, signal);
            libc::pthread_sigmask(libc::SIG_UNBLOCK, &only_this, ptr::null_mut());
            libc::raise(signal);
            // A debugger may swallow the signal. This is the status that a shell gives for it.
            libc::_exit(128 + signal)
        }
    }
}
