//! Which process an output belongs to.
//!
//! Beside `run.json` lies `.run.json.lock`, for as long as a process means to write it. The system's
//! lock on that file settles most cases. The file also names its owner, for those that a lock cannot
//! settle: the file system has no locks, or the owner has lost its descriptor to `exec` or to a loop
//! that closes them all.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::time::Duration;

use super::path::{hidden_beside, host};
use crate::os::{self, Guarded};

/// Some cluster file systems lock within one machine only. So a note from another machine is
/// believed for this long, in which the processes of one job have all started.
const FOREIGN_NOTE_LIFE: Duration = Duration::from_secs(10);

/// The proof that an output is this process's.
#[derive(Debug)]
pub(super) struct Ownership {
    lock_path: PathBuf,
    _lock: Guarded<File>,
}

impl Ownership {
    /// `None` if `output` belongs to somebody else.
    pub fn take(output: &Path) -> io::Result<Option<Self>> {
        let lock_path = hidden_beside(output, "lock");
        let open =
            |is_new| File::options().read(true).write(true).create_new(is_new).open(&lock_path);
        let (mut lock, is_new) = match open(true) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => match open(false) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                opened => (opened?, false),
            },
            created => (created?, true),
        };
        let is_locked = match lock.try_lock() {
            Ok(()) => true,
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(_)) => false,
        };
        if !is_new && names_a_live_owner(&lock, is_locked) {
            return Ok(None);
        }
        let note = format!("{}\n{}", host(), description(process::id()).unwrap_or_default());
        // On a full disk the lock has to do alone, and the output's own write says what is wrong.
        let _ = os::without_write_signals(|| {
            lock.set_len(0)
                .and_then(|()| lock.rewind())
                .and_then(|()| lock.write_all(note.as_bytes()))
        });
        Ok(Some(Self { lock_path, _lock: Guarded::new(lock) }))
    }

    /// Whether some process means to write `output`. This only looks.
    pub fn is_taken(output: &Path) -> bool {
        File::open(hidden_beside(output, "lock")).is_ok_and(|lock| match lock.try_lock_shared() {
            Err(TryLockError::WouldBlock) => true,
            locked => names_a_live_owner(&lock, locked.is_ok()),
        })
    }

    /// The output is finished.
    pub fn give_up(&self) {
        let _ = fs::remove_file(&self.lock_path);
    }
}

/// `is_locked` tells whether we hold the system's lock, so that locks work here.
fn names_a_live_owner(lock: &File, is_locked: bool) -> bool {
    let note = io::read_to_string(lock).unwrap_or_default();
    match note.split_once('\n') {
        Some((its_host, _)) if its_host != host() => {
            let age = lock.metadata().and_then(|lock| lock.modified()).map(|time| time.elapsed());
            !is_locked || matches!(age, Ok(Ok(age)) if age < FOREIGN_NOTE_LIFE)
        }
        Some((_, owner)) if !owner.is_empty() => {
            let pid = owner.split(' ').next().and_then(|pid| pid.parse().ok());
            pid.and_then(description).as_deref() == Some(owner)
        }
        _ => !is_locked,
    }
}

/// The pid and the start time of a live process, which together are never reused, and which `exec`
/// keeps. Only Linux tells them.
fn description(pid: u32) -> Option<String> {
    const START_TIME_AFTER_STATE: usize = 18;
    let status = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let status = String::from_utf8_lossy(&status);
    // The program's name comes first, in brackets, and may hold any character.
    let mut fields = status.rsplit_once(')')?.1.split_whitespace();
    fields.next().filter(|&state| state != "Z")?;
    Some(format!("{pid} {}", fields.nth(START_TIME_AFTER_STATE)?))
}
