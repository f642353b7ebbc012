//! The two ends of the process: the moment this code is loaded, and `exit`.

use std::sync::{LazyLock, OnceLock};
use std::time::SystemTime;

static LOADED: LazyLock<SystemTime> = LazyLock::new(SystemTime::now);
static LAST_HOOK: OnceLock<fn()> = OnceLock::new();

/// Runs a closure when this code is loaded, which may be before `main`. It may read the clock and
/// register hooks, and should do no more.
macro_rules! at_load {
    ($work:expr) => {
        // SAFETY: the loader calls each pointer in these sections, and this is a C function that
        // needs no arguments.
        #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
        #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
        #[cfg_attr(
            all(unix, not(target_vendor = "apple")),
            unsafe(link_section = ".init_array.00101")
        )]
        #[used]
        static AT_LOAD: extern "C" fn() = {
            extern "C" fn at_load() {
                let work: fn() = $work;
                work();
            }
            at_load
        };
    };
}
pub(crate) use at_load;

at_load!(|| {
    extern "C" fn run_last_hook() {
        LAST_HOOK.get().inspect(|hook| hook());
    }
    // The kernel's own record is rounded to 10 ms, too coarse to tell a run from the one before.
    process_start();
    at_exit(run_last_hook);
});

/// When this program or plugin was loaded.
pub fn process_start() -> SystemTime {
    *LOADED
}

/// Runs `hook` when `main` returns or the process calls `exit`. Later hooks run first.
pub fn at_exit(hook: extern "C" fn()) {
    unsafe extern "C" {
        safe fn atexit(hook: extern "C" fn()) -> std::ffi::c_int;
    }
    atexit(hook);
}

/// Runs `hook` at exit, after every hook that has been registered since this code was loaded. There
/// is room for one, which the facade takes.
pub fn after_exit_hooks(hook: fn()) {
    LAST_HOOK.get_or_init(|| hook);
}
