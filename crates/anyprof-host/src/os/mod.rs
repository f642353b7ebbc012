//! Everything that depends on the operating system or the CPU.

pub(crate) mod counter;
mod errno;
mod floats;
mod load;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use errno::{Errno, SavedErrno};
pub(crate) use floats::without_float_traps;
pub(crate) use load::at_load;
pub use load::{after_exit_hooks, at_exit, process_start};
pub use system::*;
