//! The facade, as a user's own `Profiler` sees it.
#![cfg(feature = "custom")]
#![allow(clippy::unwrap_used, reason = "test code")]

mod allocations;
#[cfg(feature = "attributes")]
mod attributes;
mod backends;
#[cfg(feature = "tracing")]
mod bridge;
#[cfg(feature = "tracing")]
mod bridge_properties;
mod calls;
mod control;
mod filters;
mod futures;
mod limits;
#[cfg(feature = "locks")]
mod locks;
mod nesting;
mod parents;
mod passes;
mod properties;
mod spy;
mod surroundings;

type Programs = &'static [(&'static str, fn())];
