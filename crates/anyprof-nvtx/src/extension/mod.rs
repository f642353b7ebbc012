//! Safe calls into the tool's counter and payload extensions.
//!
//! An extension is a row of slots, which the tool fills with those of its functions that it has.
//! They may be called from any thread, and copy what they are given.

pub(crate) mod counters;
pub(crate) mod events;
mod functions;

pub(crate) use functions::{load, takes_any_batch};
