//! What the program's threads and the listening thread tell each other.

use std::sync::atomic::{AtomicBool, AtomicU64};

pub(super) static STATUS: Status = Status {
    has_started: AtomicBool::new(false),
    is_direct: AtomicBool::new(false),
    has_viewer: AtomicBool::new(false),
    is_client_starting: AtomicBool::new(false),
    is_exiting: AtomicBool::new(false),
    has_open_zone: AtomicBool::new(false),
    flushes_asked: AtomicU64::new(0),
    flushes_done: AtomicU64::new(0),
};

pub(super) struct Status {
    pub has_started: AtomicBool,
    /// Other code started the client first, on a port of its own, so there is no relay.
    pub is_direct: AtomicBool,
    /// From the greeting of a viewer of the right version until it has gone.
    pub has_viewer: AtomicBool,
    pub is_client_starting: AtomicBool,
    pub is_exiting: AtomicBool,
    pub has_open_zone: AtomicBool,
    pub flushes_asked: AtomicU64,
    /// The viewer has all that was queued before this many flushes were asked for.
    pub flushes_done: AtomicU64,
}
