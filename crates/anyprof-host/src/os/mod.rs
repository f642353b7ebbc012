//! Everything that depends on the operating system or the CPU.

pub(crate) mod counter;
mod start_time;

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use start_time::process_start;
pub use system::*;

/// Runs `hook` when `main` returns or the process calls `exit`. Later hooks run first.
pub fn at_exit(hook: extern "C" fn()) {
    unsafe extern "C" {
        safe fn atexit(hook: extern "C" fn()) -> std::ffi::c_int;
    }
    atexit(hook);
}
