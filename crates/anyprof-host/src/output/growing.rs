use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::claim::{Claim, Destination, open_output, stamp, warn_unwritable};
use super::stream::{Patience, Stream, write_all};
use crate::os::Guarded;

/// An output that is written piece by piece while the program runs, by one thread at a time.
#[derive(Debug)]
pub struct GrowingFile {
    what: &'static str,
    path: PathBuf,
    place: Place,
    has_failed: AtomicBool,
}

#[derive(Debug)]
enum Place {
    Stream(Stream),
    File { claim: Claim, file: Guarded<File>, length: AtomicU64 },
}

impl GrowingFile {
    /// Reserves the file for `pattern` and empties an earlier run's, or says in one line why it
    /// cannot. `what` is the output's name in such lines.
    pub fn claim(what: &'static str, pattern: &str) -> Option<Self> {
        open_output(what, pattern, |path, destination| {
            let place = match destination {
                Destination::Stream(stream) => Place::Stream(stream),
                Destination::File(claim) => {
                    let file = Guarded::new(File::create(path)?);
                    Place::File { claim, file, length: AtomicU64::new(0) }
                }
            };
            Ok(Self { what, path: path.to_owned(), place, has_failed: AtomicBool::new(false) })
        })
    }

    /// Whether a write depends on another process, which may never read it.
    pub fn has_reader(&self) -> bool {
        matches!(&self.place, Place::Stream(stream) if stream.has_reader)
    }

    /// Adds `piece`. If that fails, one line says why, a file of our own is cut back to its last
    /// whole piece, and later pieces are dropped.
    pub fn append(&self, piece: &[u8], patience: Patience) {
        if self.has_failed() {
            return;
        }
        let written = match &self.place {
            Place::Stream(stream) => stream.write(piece, patience),
            Place::File { file, length, .. } => write_all(file, piece)
                .map(|()| _ = length.fetch_add(piece.len() as u64, Relaxed))
                .inspect_err(|_| _ = file.get().map(|file| file.set_len(length.load(Relaxed)))),
        };
        written.unwrap_or_else(|error| self.fail(&error));
    }

    /// Gives up on the output, with one line that names `cause`.
    pub fn fail(&self, cause: &io::Error) {
        if !self.has_failed.swap(true, Relaxed) {
            warn_unwritable(self.what, &self.path, cause);
        }
    }

    /// Whether nothing more will be written.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    /// The last piece has been added.
    pub fn finish(&self) {
        if let Place::File { claim, file, .. } = &self.place {
            file.get().map(stamp);
            claim.release();
        }
    }
}
