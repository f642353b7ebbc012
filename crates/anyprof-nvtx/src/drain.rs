//! Gets the last events out of Nsight Systems' own queue.
//!
//! nsys queues events in the process, and a thread of its own moves them to a file. An event wakes
//! that thread only now and then, and otherwise an exit hook empties the queue. No hook runs when
//! the process dies of a signal, so up to the whole profile would be lost. Registering a string
//! always wakes the thread.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyprof_host::{PATIENCE, wait_until};

use crate::live::DomainHandle;

const THREAD_NAME: &[u8] = b"[NSys]";
/// The thread may also sleep on a lock, whose holder can lose its core for a few time slices. So it
/// must be seen asleep this long.
const QUIET: Duration = Duration::from_millis(25);

/// Returns when nsys has written all that it was given. Under other tools it does nothing.
pub(crate) fn wait_for_nsys() {
    // The thread names itself, and on a busy machine a short program can be over before that.
    let is_expected =
        cfg!(target_os = "linux") && env::var_os("NSYS_PROFILING_SESSION_ID").is_some();
    let mut threads = Vec::new();
    wait_until(PATIENCE, || {
        threads = nsys_threads();
        !threads.is_empty() || !is_expected
    });
    if threads.is_empty() {
        return;
    }
    let is_busy = || threads.iter().any(|thread| is_running(thread));
    let wait_for_quiet = || wait_until(PATIENCE, || !wait_until(QUIET, is_busy));
    // A thread that is still starting could miss the call.
    wait_for_quiet();
    DomainHandle::new(None).register("anyprof: end of the profile");
    wait_for_quiet();
}

/// Each one's folder in `/proc`, which other systems do not have.
fn nsys_threads() -> Vec<PathBuf> {
    let is_nsys = |thread: &PathBuf| {
        fs::read(thread.join("comm")).is_ok_and(|name| name.trim_ascii_end() == THREAD_NAME)
    };
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    threads.map(|thread| thread.path()).filter(is_nsys).collect()
}

/// Whether it runs, is ready to, or waits for the disk.
fn is_running(thread: &Path) -> bool {
    let status = fs::read_to_string(thread.join("stat")).unwrap_or_default();
    status.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with(['R', 'D']))
}
