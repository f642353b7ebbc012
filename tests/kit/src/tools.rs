//! Finds the pinned tools.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

/// The path of a tool that `scripts/tools` knows, such as `tracy` or `nsys 2026.1`.
///
/// One that has not been fetched is a named skip, and a failure where `CI` is set.
pub fn tool(name: &str) -> Option<PathBuf> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/tools");
    let found = Command::new(script).arg("--no-fetch").args(name.split(' ')).output().unwrap();
    if found.status.success() {
        return Some(String::from_utf8(found.stdout).unwrap().trim().into());
    }
    let advice = format!("{name} is missing; `scripts/tools {name}` fetches it");
    assert!(std::env::var_os("CI").is_none(), "{advice}");
    // Unlike `eprintln!`, this shows for a test that passes.
    let test = std::thread::current();
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: {advice}", test.name().unwrap_or_default());
    None
}

/// The value of an `Option` that needs a tool; without the tool, the test returns.
#[macro_export]
macro_rules! or_skip {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return,
        }
    };
}
