//! Safe access to Tracy's client library. All of this crate's calls into it are made here.
//!
//! The client keeps one queue for each thread, and one behind a mutex for the events whose order
//! between threads matters. Its own thread compresses their items and sends them.
//!
//! Tracy's C API adds to a process-wide counter for each zone, and on Linux asks the kernel for the
//! thread's id for each allocation. Its C++ macros append items themselves, and so does this module
//! where it can. Nothing is taken on trust: each kind of item first goes through the C API, and is
//! appended only once what the C API wrote has been read back as expected. Everywhere else, such
//! as on other targets or with Tracy's `verify` or `fibers`, the C API does all the work.

pub(crate) mod events;
mod exported;
pub(crate) mod gpu;
mod items;
mod layout;
pub(crate) mod lifetime;
pub(crate) mod lock;
mod queue;
pub(crate) mod serial_events;
mod serial_queue;
pub(crate) mod text;
pub(crate) mod thread;
pub(crate) mod zone;

pub(crate) use layout::forbid_appending;

#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests;
