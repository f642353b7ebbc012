//! Keeps the profiler's work from taking or raising the program's signals.

use std::ffi::c_int;
use std::mem::{DropGuard, MaybeUninit};
use std::ptr;

fn set_of(signals: &[c_int]) -> libc::sigset_t {
    let mut set = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set, and `sigaddset` refuses a wrong number.
    unsafe {
        libc::sigemptyset(set.as_mut_ptr());
        signals.iter().for_each(|&signal| _ = libc::sigaddset(set.as_mut_ptr(), signal));
        set.assume_init()
    }
}

fn with_blocked<R>(signals: &libc::sigset_t, work: impl FnOnce() -> R) -> R {
    let mut before = set_of(&[]);
    // SAFETY: both sets are initialised.
    unsafe { libc::pthread_sigmask(libc::SIG_BLOCK, signals, &mut before) };
    let _restore = DropGuard::new(before, |before| {
        // SAFETY: `before` is the mask that the thread had.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut()) };
    });
    work()
}

/// Runs `spawn` so that the threads it starts leave every signal to the program's own.
pub(crate) fn with_signals_blocked<R>(spawn: impl FnOnce() -> R) -> R {
    let mut all = set_of(&[]);
    // SAFETY: `all` is a valid set.
    unsafe { libc::sigfillset(&mut all) };
    with_blocked(&all, spawn)
}

fn is_pending(signal: c_int) -> bool {
    let mut pending = set_of(&[]);
    // SAFETY: `pending` is a valid set.
    unsafe { libc::sigpending(&mut pending) == 0 && libc::sigismember(&pending, signal) == 1 }
}

/// Runs `write` so that a closed pipe or a limit on file size gives an error. Each would otherwise
/// raise a signal that kills the program.
pub fn without_write_signals<R>(write: impl FnOnce() -> R) -> R {
    const RAISED_BY_WRITES: [c_int; 2] = [libc::SIGPIPE, libc::SIGXFSZ];
    with_blocked(&set_of(&RAISED_BY_WRITES), || {
        let were_pending = RAISED_BY_WRITES.map(is_pending);
        let written = write();
        for (signal, was_pending) in RAISED_BY_WRITES.into_iter().zip(were_pending) {
            if !was_pending && is_pending(signal) {
                // SAFETY: both pointers are valid. The signal is pending, so this returns at once.
                unsafe { libc::sigwait(&set_of(&[signal]), &mut 0) };
            }
        }
        written
    })
}
