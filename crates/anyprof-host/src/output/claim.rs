//! Picks a file that no other process writes.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use super::owner::Ownership;
use super::path::{expand, tagged, wanted_file};
use super::stream::Stream;
use crate::{os, warn};

/// Whether any backend has asked for an output in this process.
pub(super) static HAS_ASKED: AtomicBool = AtomicBool::new(false);

/// What a pattern leads to.
pub(super) enum Destination {
    Stream(Stream),
    File(Claim),
}

/// Finds the destination for `pattern` and lets `open` prepare it, or says in one line why the
/// output called `what` cannot be written.
pub(super) fn open_output<T>(
    what: &str,
    pattern: &str,
    open: impl FnOnce(&Path, Destination) -> io::Result<T>,
) -> Option<T> {
    HAS_ASKED.store(true, Relaxed);
    let path = expand(pattern);
    let opened = Stream::at(&path).and_then(|stream| match stream {
        Some(stream) => open(&path, Destination::Stream(stream)),
        None => {
            let claim = Claim::first_free(&wanted_file(pattern)?)?;
            open(&claim.path.clone(), Destination::File(claim))
        }
    });
    opened.inspect_err(|error| warn_unwritable(what, &path, error)).ok()
}

pub(super) fn warn_unwritable(what: &str, path: &Path, error: &io::Error) {
    warn(format_args!("cannot write the {what} to {path:?}: {error}"));
}

/// A file that this process has to itself.
#[derive(Debug)]
pub(super) struct Claim {
    path: PathBuf,
    /// `None` where only the file itself may be written, and not its folder.
    ownership: Option<Ownership>,
}

impl Claim {
    fn first_free(wanted: &Path) -> io::Result<Self> {
        const ATTEMPTS: u32 = 10_000;
        for attempt in 0..ATTEMPTS {
            let path = match attempt {
                0 => wanted.to_owned(),
                1 => tagged(wanted, &process::id().to_string()),
                _ => tagged(wanted, &format!("{}-{attempt}", process::id())),
            };
            let Some(claim) = Self::if_free(path)? else { continue };
            if attempt > 0 {
                warn(format_args!("{wanted:?} is in use, so this process writes {:?}", claim.path));
            }
            return Ok(claim);
        }
        Err(io::Error::other("it is in use, and so is each name like it"))
    }

    fn if_free(path: PathBuf) -> io::Result<Option<Self>> {
        let ownership = match Ownership::take(&path) {
            Ok(None) => return Ok(None),
            Err(error) if is_forbidden(&error) && path.exists() => None,
            taken => taken?,
        };
        let claim = Self { path, ownership };
        // A process that started beside this one may have finished already.
        Ok((!is_of_this_run(&claim.path)).then_some(claim))
    }

    /// Lets a later process have the file. One that is running already will not take it.
    pub fn release(&self) {
        self.ownership.iter().for_each(Ownership::give_up);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.release();
    }
}

fn is_forbidden(error: &io::Error) -> bool {
    use ErrorKind::{InvalidFilename, PermissionDenied, ReadOnlyFilesystem};
    matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | InvalidFilename)
}

/// Whether something was written to the file during this process's life.
pub(super) fn is_of_this_run(path: &Path) -> bool {
    let life = os::process_start()..=SystemTime::now();
    fs::metadata(path)
        .is_ok_and(|file| file.len() > 0 && file.modified().is_ok_and(|time| life.contains(&time)))
}

/// The kernel's own stamp lags by milliseconds, which could make the file look like an earlier run's.
pub(super) fn stamp(file: &File) {
    let _ = file.set_modified(SystemTime::now());
}
