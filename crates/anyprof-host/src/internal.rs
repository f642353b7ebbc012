//! The profiler's own work, which must not show up in the profile or disturb the program.

use std::cell::Cell;
use std::fmt;
use std::mem::DropGuard;
use std::thread::{self, Thread};

use crate::os;

thread_local! {
    static INTERNAL: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is doing the profiler's own work.
#[inline]
pub fn is_internal() -> bool {
    INTERNAL.get()
}

/// Runs `work` as the profiler's own, so that the program cannot tell that it ran.
///
/// Its allocations are not reported, its floating-point arithmetic cannot trap, and afterwards
/// `errno` and the floating-point flags are as they were. That takes some nanoseconds, so it is for
/// slow paths. Every path that allocates is one: if a signal handler calls `exit` in the middle of
/// an event, this mark is how the facade knows that the thread's buffers are not whole.
#[inline]
pub fn as_internal<R>(work: impl FnOnce() -> R) -> R {
    let _errno = os::Errno::of_this_thread().save();
    let _mark = DropGuard::new(INTERNAL.replace(true), |before| INTERNAL.set(before));
    os::without_float_traps(work)
}

/// Starts a background thread that takes none of the program's signals. Says so if it cannot.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> bool {
    spawn_thread(name, work).is_some()
}

pub(crate) fn spawn_thread(name: &str, work: impl FnOnce() + Send + 'static) -> Option<Thread> {
    // A new thread inherits the signal mask and the floating-point settings of this moment.
    let spawned = as_internal(|| {
        os::with_signals_blocked(|| {
            thread::Builder::new().name(name.to_owned()).spawn(|| {
                INTERNAL.set(true);
                work();
            })
        })
    });
    spawned
        .inspect_err(|error| warn(format_args!("cannot start the thread {name}: {error}")))
        .ok()
        .map(|handle| handle.thread().clone())
}

/// Writes one line to stderr. A closed stderr is not an error.
pub fn warn(message: fmt::Arguments<'_>) {
    as_internal(|| os::write_stderr(format!("anyprof: {message}\n").as_bytes()));
}

/// Like [`warn`], but only the first time that this line of code is reached.
#[macro_export]
macro_rules! warn_once {
    ($($message:tt)*) => {{
        use ::std::sync::atomic::{AtomicBool, Ordering::Relaxed};
        static SAID: AtomicBool = AtomicBool::new(false);
        if !SAID.load(Relaxed) && !SAID.swap(true, Relaxed) {
            $crate::warn(format_args!($($message)*));
        }
    }};
}
