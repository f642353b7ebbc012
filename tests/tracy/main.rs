//! The Tracy backend, under Tracy's own capture tool.
#![cfg(all(feature = "tracy", target_os = "linux"))]
#![allow(clippy::unwrap_used, reason = "test code")]

mod appending;
mod backlog;
mod building;
mod content;
mod ending;
mod extras;
#[cfg(feature = "locks")]
mod locks;
mod network;
mod starting;

use testkit::tracy::Capture;
use testkit::{Program, Running};

fn program(name: &str) -> Program {
    Program::new(env!("CARGO_BIN_EXE_programs")).arg(name)
}

/// The capture of a program that ends well and says nothing.
#[track_caller]
fn capture(name: &str) -> Option<Capture> {
    let (finished, capture) = testkit::tracy::capture(program(name))?;
    assert_eq!(finished.succeeded().stderr, "");
    Some(capture)
}

fn peak_megabytes(program: &Running) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", program.id())).unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() >> 10
}
