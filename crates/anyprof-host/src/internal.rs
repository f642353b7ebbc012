//! The profiler's own work, which must not show up in the profile or disturb the program.

use std::cell::Cell;
use std::fmt;
use std::thread;
use std::time::{Duration, Instant};

use crate::os;

thread_local! {
    static INTERNAL: Cell<bool> = const { Cell::new(false) };
}

/// Whether this thread is doing the profiler's own work.
#[inline]
pub fn is_internal() -> bool {
    INTERNAL.get()
}

/// Runs `work` as the profiler's own: its allocations are not reported.
#[inline(always)]
pub fn as_internal<R>(work: impl FnOnce() -> R) -> R {
    struct Restore(bool);
    impl Drop for Restore {
        #[inline]
        fn drop(&mut self) {
            INTERNAL.set(self.0);
        }
    }
    let _restore = Restore(INTERNAL.replace(true));
    work()
}

/// Starts a background thread that takes none of the program's signals. Says so if it cannot.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> bool {
    let thread = thread::Builder::new().name(name.to_owned());
    let spawned = os::with_signals_blocked(|| {
        thread.spawn(|| {
            INTERNAL.set(true);
            work();
        })
    });
    spawned
        .inspect_err(|error| warn(format_args!("cannot start the thread {name}: {error}")))
        .is_ok()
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

/// Polls until `done` or the timeout, and tells which came first.
pub fn wait_until(timeout: Duration, mut done: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        let waited = start.elapsed();
        if waited >= timeout {
            return false;
        }
        // Short waits stay short, and long ones stay cheap.
        thread::sleep((waited / 8).min(Duration::from_millis(2)));
    }
    true
}
