//! The NVTX backend, under Nsight Systems.
#![cfg(all(feature = "nvtx", target_os = "linux"))]
#![allow(clippy::unwrap_used, reason = "test code")]

mod attaching;
mod batching;
mod content;
mod ending;
mod stand_in;

use testkit::nsys::Nsys;
use testkit::{Program, Timeline};

fn program(name: &str) -> Program {
    Program::new(env!("CARGO_BIN_EXE_programs")).arg(name)
}

/// `NSYS_VERSION` runs the tests under another release than the newest.
fn version() -> String {
    std::env::var("NSYS_VERSION").unwrap_or("2026.1".into())
}

fn has_counters() -> bool {
    version().as_str() >= "2025.1"
}

fn nsys() -> Option<Nsys> {
    Nsys::version(&version())
}

/// The timeline of a program that ends well.
#[track_caller]
fn profile(program: Program) -> Option<Timeline> {
    let (finished, timeline) = nsys()?.profile(program);
    finished.succeeded();
    Some(timeline)
}
