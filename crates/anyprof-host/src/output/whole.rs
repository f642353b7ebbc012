use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::claim::{Claim, Destination, open_output, stamp, warn_unwritable};
use super::path::{hidden_beside, resolved};
use super::stream::{Patience, Stream, still_open, write_all};
use crate::os::Guarded;
use crate::wait::{PATIENCE, lock_within};

/// An output that is replaced in one step, so that a reader never sees a part of it.
#[derive(Debug)]
pub struct WholeFile {
    what: &'static str,
    path: PathBuf,
    place: Place,
}

#[derive(Debug)]
enum Place {
    Stream(Stream),
    File(Claim, Mutex<Stage>),
}

#[derive(Debug, PartialEq)]
enum Stage {
    Drafting,
    /// A draft could not be written, and the user has been told.
    Failing,
    Finished,
}

impl WholeFile {
    /// Reserves the file for `pattern` and removes an earlier run's, or says in one line why it
    /// cannot. `what` is the output's name in such lines.
    pub fn claim(what: &'static str, pattern: &str) -> Option<Self> {
        open_output(what, pattern, |path, destination| {
            let place = match destination {
                Destination::Stream(stream) => Place::Stream(stream),
                Destination::File(claim) => match fs::remove_file(path) {
                    Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                    _ => Place::File(claim, Mutex::new(Stage::Drafting)),
                },
            };
            Ok(Self { what, path: path.to_owned(), place })
        })
    }

    /// Saves a version that a later one will replace. A stream gets only the last.
    pub fn save_draft(&self, bytes: &[u8]) {
        let Place::File(_, stage) = &self.place else { return };
        let Some(mut stage) = lock_within(stage, PATIENCE) else { return };
        if *stage != Stage::Finished
            && let Err(error) = replace(&self.path, "draft", [bytes], |_| Ok(()))
            && std::mem::replace(&mut *stage, Stage::Failing) == Stage::Drafting
        {
            warn_unwritable(self.what, &self.path, &error);
        }
    }

    /// Saves the last version, which is `parts` one after the other.
    pub fn save<'a>(&self, parts: impl IntoIterator<Item = &'a [u8]>) {
        let saved = match &self.place {
            Place::Stream(stream) => send(stream, parts, Patience::at_exit()),
            Place::File(claim, stage) => {
                // A draft that is under way has to land first, or it would replace this version.
                let before = lock_within(stage, PATIENCE)
                    .map(|mut stage| std::mem::replace(&mut *stage, Stage::Finished));
                // A network file system reports a full disk only when it is asked to sync.
                let saved = replace(&self.path, "last", parts, File::sync_data);
                claim.release();
                if before == Some(Stage::Failing) && !self.path.exists() { Ok(()) } else { saved }
            }
        };
        saved.unwrap_or_else(|error| warn_unwritable(self.what, &self.path, &error));
    }
}

/// Writes `parts` to a path that the program has chosen itself, and so needs no claim.
pub fn save_as<'a>(path: &Path, parts: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
    static SAVES: AtomicU32 = AtomicU32::new(0);
    match Stream::at(path)? {
        Some(stream) => send(&stream, parts, Patience::while_running()),
        None => {
            let ending = format!("{}-{}", process::id(), SAVES.fetch_add(1, Relaxed));
            replace(&resolved(path)?, &ending, parts, |_| Ok(()))
        }
    }
}

fn send<'a>(
    stream: &Stream,
    parts: impl IntoIterator<Item = &'a [u8]>,
    patience: Patience,
) -> io::Result<()> {
    parts.into_iter().try_for_each(|part| stream.write(part, patience))
}

/// Writes a hidden file with this `ending` beside `path`, and renames it.
fn replace<'a>(
    path: &Path,
    ending: &str,
    parts: impl IntoIterator<Item = &'a [u8]>,
    complete: fn(&File) -> io::Result<()>,
) -> io::Result<()> {
    let hidden = hidden_beside(path, ending);
    // A killed run may have left one. It is not opened again, since it might be a link.
    let _ = fs::remove_file(&hidden);
    let file = Guarded::new(File::create_new(&hidden)?);
    let write = || {
        parts.into_iter().try_for_each(|part| write_all(&file, part))?;
        complete(still_open(&file).inspect(|file| stamp(file))?)?;
        fs::rename(&hidden, path)
    };
    write().inspect_err(|_| _ = fs::remove_file(&hidden))
}
