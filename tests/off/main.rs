//! What takes a compiler to check: the no-op's code, compile errors, odd crates and plugins.
//!
//! The sources are in `tests/crates`. They are compiled against the no-op in a run with no features,
//! and against every backend in a run with all of those.
#![cfg(any(
    not(any(feature = "tracy", feature = "nvtx", feature = "recorder", feature = "custom")),
    all(feature = "tracy", feature = "nvtx", feature = "recorder", feature = "custom"),
))]
#![allow(clippy::unwrap_used, reason = "test code")]

mod compiler;
mod compiles;
#[cfg(all(feature = "custom", target_os = "linux", target_arch = "x86_64"))]
mod idle;
mod instructions;
#[cfg(not(feature = "custom"))]
mod no_backend;
#[cfg(all(feature = "custom", target_os = "linux"))]
mod plugins;
mod rejects;
