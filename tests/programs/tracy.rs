//! Programs for what only Tracy has.

use anyprof::profile_scope;
use tracy_client::{Client, span};

use crate::calls::zones;

pub const PROGRAMS: crate::Programs = &[
    ("own_client_first", own_client_first),
    ("own_client_later", own_client_later),
    ("call_stacks", call_stacks),
];

fn own_client_first() {
    let _client = Client::start();
    crate::pause("started");
    both();
}

fn own_client_later() {
    let _ = anyprof::is_recording();
    let _client = Client::start();
    crate::pause("started");
    both();
}

fn both() {
    assert!(anyprof::wait_for_profiler(std::time::Duration::from_secs(100)));
    profile_scope!("ours");
    let _theirs = span!("theirs");
    zones(1000);
}

/// Also keeps a core busy for long enough to be sampled.
fn call_stacks() {
    profile_scope!(callstack: 8, "with stack");
    profile_scope!("without");
    let start = std::time::Instant::now();
    while start.elapsed().as_millis() < 300 {}
}
