//! The macros, written once for all backends.
//!
//! A public macro hands its input to `__options!`, which sorts the options and calls back. The
//! callback makes a call site, and tests the gate and the filter before it evaluates anything.

mod attribute;
#[cfg(feature = "_runtime")]
mod boxed_future;
mod events;
mod expand;
mod instants;
mod mistakes;
pub(crate) mod support;
mod zones;
