//! Outputs that are not ours to replace or cut: pipes, devices and the program's own descriptors.

use std::fs::{self, File};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use crate::os::{self, Guarded};
use crate::wait::{PATIENCE, wait_until};

/// How long to wait for an output's reader.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    stall: Duration,
    deadline: Instant,
}

impl Patience {
    /// From now on, for work that the program is in no hurry for.
    pub fn while_running() -> Self {
        Self { stall: Duration::from_secs(10), deadline: Instant::now() + Duration::from_secs(60) }
    }

    /// From now on, for work that holds up the end of the process.
    pub fn at_exit() -> Self {
        Self { stall: PATIENCE, deadline: Instant::now() + Duration::from_secs(10) }
    }

    /// The time until the overall bound.
    pub fn left(self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// How long the next step may take.
    pub fn for_a_step(self) -> Duration {
        self.stall.min(self.left())
    }
}

#[derive(Debug)]
pub(super) struct Stream {
    path: PathBuf,
    /// Unset while a named pipe has had no reader.
    file: OnceLock<Guarded<File>>,
    /// Whether a write depends on somebody else's reading.
    pub has_reader: bool,
}

impl Stream {
    /// The stream at `path`, or `None` if that is a place for a file of our own.
    pub fn at(path: &Path) -> io::Result<Option<Self>> {
        let file = match system::own_descriptor(path) {
            Some(shared) => Some(shared?),
            None if fs::metadata(path).is_ok_and(|it| !it.is_file()) => system::open_now(path)?,
            None => return Ok(None),
        };
        let has_reader = file.as_ref().is_none_or(|it| it.is_terminal() || system::is_pipe(it));
        let file = file.map_or_else(OnceLock::new, |file| Guarded::new(file).into());
        Ok(Some(Self { path: std::path::absolute(path)?, file, has_reader }))
    }

    pub fn write(&self, bytes: &[u8], patience: Patience) -> io::Result<()> {
        /// A pipe that is ready takes this much at once.
        const PIECE: usize = 4096;
        let file = self.opened()?;
        if !self.has_reader {
            return write_all(file, bytes);
        }
        bytes.chunks(PIECE).try_for_each(|piece| match patience.for_a_step() {
            Duration::ZERO => Err(io::Error::new(ErrorKind::TimedOut, "its reader is too slow")),
            step => os::write_patiently(still_open(file)?, piece, step),
        })
    }

    fn opened(&self) -> io::Result<&Guarded<File>> {
        if let Some(file) = self.file.get() {
            return Ok(file);
        }
        let mut opened = Ok(None);
        wait_until(PATIENCE, || {
            opened = system::open_now(&self.path);
            !matches!(opened, Ok(None))
        });
        let file =
            opened?.ok_or_else(|| io::Error::new(ErrorKind::TimedOut, "nothing reads it"))?;
        Ok(self.file.get_or_init(|| Guarded::new(file)))
    }
}

pub(super) fn still_open(file: &Guarded<File>) -> io::Result<&File> {
    file.get().ok_or_else(|| io::Error::other("the program has closed its descriptor"))
}

/// Writes to something that needs no reader.
pub(super) fn write_all(file: &Guarded<File>, bytes: &[u8]) -> io::Result<()> {
    os::without_write_signals(|| still_open(file)?.write_all(bytes))
}

#[cfg(unix)]
mod system {
    use std::fs::{self, File};
    use std::io;
    use std::os::fd::{FromRawFd, RawFd};
    use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt};
    use std::path::Path;

    /// A copy of the program's own descriptor, if `path` names one, or the file behind its stdout or
    /// stderr. Opening the path again would give a second position, and each writer would then
    /// overwrite the other.
    pub fn own_descriptor(path: &Path) -> Option<io::Result<File>> {
        let number = |folder| path.strip_prefix(folder).ok()?.to_str()?.parse().ok();
        let named = match path.to_str() {
            Some("/dev/stdout") => Some(libc::STDOUT_FILENO),
            Some("/dev/stderr") => Some(libc::STDERR_FILENO),
            _ => ["/dev/fd", "/proc/self/fd"].into_iter().find_map(number),
        };
        named.map(duplicate).or_else(|| {
            let identity = |file: fs::Metadata| (file.dev(), file.ino());
            let wanted = identity(fs::metadata(path).ok()?);
            let outputs = [libc::STDOUT_FILENO, libc::STDERR_FILENO].into_iter();
            let is_wanted = |file: &File| file.metadata().is_ok_and(|it| identity(it) == wanted);
            outputs.flat_map(duplicate).find(is_wanted).map(Ok)
        })
    }

    fn duplicate(descriptor: RawFd) -> io::Result<File> {
        // SAFETY: `fcntl` takes any number, and one that it returns is ours alone.
        unsafe {
            match libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 3) {
                -1 => Err(io::Error::last_os_error()),
                copy => Ok(File::from_raw_fd(copy)),
            }
        }
    }

    /// `None` for a named pipe that has no reader yet, for which a plain `open` would wait.
    pub fn open_now(path: &Path) -> io::Result<Option<File>> {
        let flags = libc::O_NONBLOCK | libc::O_NOCTTY;
        let is_fifo = || fs::metadata(path).is_ok_and(|it| it.file_type().is_fifo());
        match File::options().append(true).custom_flags(flags).open(path) {
            Err(error) if error.raw_os_error() == Some(libc::ENXIO) && is_fifo() => Ok(None),
            opened => opened.map(Some),
        }
    }

    pub fn is_pipe(file: &File) -> bool {
        file.metadata().is_ok_and(|it| it.file_type().is_fifo() || it.file_type().is_socket())
    }
}

#[cfg(not(unix))]
mod system {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub fn own_descriptor(_: &Path) -> Option<io::Result<File>> {
        None
    }

    pub fn open_now(path: &Path) -> io::Result<Option<File>> {
        File::options().append(true).open(path).map(Some)
    }

    pub fn is_pipe(_: &File) -> bool {
        false
    }
}
