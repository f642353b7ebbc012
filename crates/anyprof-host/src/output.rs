//! Picks output files so that no process overwrites another's.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::time::SystemTime;

use crate::{os, rank, warn};

/// This machine's name.
pub fn host() -> String {
    cfg_select! {
        unix => {
            let mut name = [0u8; 256];
            // SAFETY: it writes at most as many bytes as it is told, which leaves the last one 0.
            unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
            let name = std::ffi::CStr::from_bytes_until_nul(&name).unwrap_or_default();
            name.to_string_lossy().into_owned()
        }
        _ => std::env::var("COMPUTERNAME").unwrap_or_default(),
    }
}

/// The name of this program's file.
pub fn program() -> String {
    let path = std::env::current_exe().unwrap_or_default();
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// `run.json` with the tag `r3` is `run.r3.json`.
fn tagged(path: &Path, tag: &str) -> PathBuf {
    match path.extension() {
        Some(extension) => path.with_extension(format!("{tag}.{}", extension.display())),
        None => path.with_extension(tag),
    }
}

/// Fills in `%p`, `%r`, `%h` and `%%`, and tells whether the rank was among them.
fn expand(pattern: &str, rank: u32) -> (PathBuf, bool) {
    let fill = |part: &str| {
        part.replace("%p", &process::id().to_string())
            .replace("%r", &rank.to_string())
            .replace("%h", &host())
    };
    let path = pattern.split("%%").map(fill).collect::<Vec<_>>().join("%");
    // A shell leaves `~` alone inside quotes, and an env file always does.
    let path = match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    };
    (path, pattern.split("%%").any(|part| part.contains("%r")))
}

/// A device, a pipe or one of the program's own descriptors, which must never be replaced.
fn is_stream(path: &Path) -> bool {
    let descriptors = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    descriptors.iter().any(|descriptor| path.starts_with(descriptor))
        || fs::metadata(path).is_ok_and(|existing| !existing.is_file())
}

/// The size of the file, if it was written during this process's life and not by an earlier run.
fn size_if_fresh(path: &Path) -> Option<u64> {
    let file = fs::metadata(path).ok()?;
    (os::process_start()..=SystemTime::now()).contains(&file.modified().ok()?).then_some(file.len())
}

/// An output that this process has to itself.
pub(crate) struct Claim {
    pub path: PathBuf,
    /// Locked until the process ends.
    pub file: File,
    /// Where `file` is, if it is a draft that replaces `path` in the end.
    draft: Option<PathBuf>,
}

impl Claim {
    /// Opens the file for `pattern`, or says in one line why it cannot.
    pub fn new(what: &str, pattern: &str, as_draft: bool) -> Option<Self> {
        let rank = rank();
        let (path, has_rank) = expand(pattern, rank.map_or(0, |rank| rank.index));
        let rank_tag = rank.filter(|_| !has_rank).map(|rank| format!("r{}", rank.index));
        let claim = Self::first_free(&path, rank_tag, as_draft);
        claim.inspect_err(|error| warn_unwritable(what, &path, error)).ok()
    }

    fn first_free(path: &Path, rank_tag: Option<String>, as_draft: bool) -> io::Result<Self> {
        if is_stream(path) {
            return Ok(Self {
                path: path.into(),
                file: File::options().append(true).open(path)?,
                draft: None,
            });
        }
        let wanted = rank_tag.map_or(path.into(), |tag| tagged(path, &tag));
        // Now, since the program may change its directory.
        let wanted = fs::canonicalize(&wanted).or_else(|_| std::path::absolute(&wanted))?;
        for attempt in 0.. {
            let path = match attempt {
                0 => wanted.clone(),
                1 => tagged(&wanted, &process::id().to_string()),
                _ => tagged(&wanted, &format!("{}-{attempt}", process::id())),
            };
            if let Some(claim) = Self::if_free(path, as_draft)? {
                if attempt > 0 {
                    warn(format_args!(
                        "another process has {wanted:?}, so this one writes {:?}",
                        claim.path
                    ));
                }
                return Ok(claim);
            }
        }
        unreachable!("the attempts do not end")
    }

    fn if_free(path: PathBuf, as_draft: bool) -> io::Result<Option<Self>> {
        if size_if_fresh(&path).is_some() {
            return Ok(None);
        }
        let name = path.file_name().unwrap_or_default().display();
        let draft = as_draft.then(|| path.with_file_name(format!(".{name}.draft")));
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(draft.as_ref().unwrap_or(&path))?;
        // Any other error means that the file system has no locks.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Ok(None);
        }
        // Its owner may have finished between the first look and the lock.
        if size_if_fresh(&path).is_some_and(|size| size > 0) {
            let _ = draft.map(fs::remove_file);
            return Ok(None);
        }
        file.set_len(0)?;
        Ok(Some(Self { path, file, draft }))
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        os::without_write_signals(|| (&self.file).write_all(bytes))
    }

    /// The kernel's own stamp lags by milliseconds, which could make the file look like an old one.
    pub fn stamp(&self) {
        if self.file.metadata().is_ok_and(|file| file.is_file()) {
            let _ = self.file.set_modified(SystemTime::now());
        }
    }
}

pub(crate) fn warn_unwritable(what: &str, path: &Path, error: &io::Error) {
    warn(format_args!("cannot write the {what} to {path:?}: {error}"));
}

/// The file for `ANYPROF_REPORT`. Readers see the old report or the whole new one.
pub struct ReportFile(Claim);

impl ReportFile {
    /// Reserves the file for `pattern`, or says in one line why it cannot.
    pub fn claim(pattern: &str) -> Option<Self> {
        Claim::new("report", pattern, true).map(Self)
    }

    /// Saves the report so far. A pipe or a stream gets only the last one.
    pub fn save_draft(&self, json: &str) {
        let Self(Claim { path, draft: Some(draft), .. }) = self else { return };
        let next = draft.with_extension("next");
        let _ = fs::write(&next, json).and_then(|()| fs::rename(&next, path));
    }

    /// Saves the last report.
    pub fn save(&self, json: &str) {
        let Self(claim @ Claim { path, file, draft }) = self;
        let saved = claim.write(json.as_bytes()).and_then(|()| {
            claim.stamp();
            draft
                .as_ref()
                .map_or(Ok(()), |draft| file.sync_data().and_then(|()| fs::rename(draft, path)))
        });
        if let Err(error) = saved {
            warn_unwritable("report", path, &error);
            let _ = draft.as_ref().map(fs::remove_file);
        }
    }
}
