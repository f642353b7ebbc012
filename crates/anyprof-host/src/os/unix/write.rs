//! Writes that neither kill the program nor hold it up for ever.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;

use super::signals::without_write_signals;
use crate::wait::PATIENCE;

/// Writes all of `bytes` to a pipe, a terminal, a socket or a file, whether or not it blocks. It
/// gives up with [`ErrorKind::TimedOut`] when the reader takes nothing for `patience`.
pub fn write_patiently(output: impl AsFd, mut bytes: &[u8], patience: Duration) -> io::Result<()> {
    let fd = output.as_fd().as_raw_fd();
    let timeout = patience.as_millis().try_into().unwrap_or(-1);
    without_write_signals(|| {
        while !bytes.is_empty() {
            // A pipe that is ready takes this much without blocking, and in one piece.
            let piece = &bytes[..bytes.len().min(libc::PIPE_BUF)];
            // SAFETY: `poll` gets one valid entry, and `write` the pointer and length of one slice.
            let written = unsafe {
                match libc::poll(
                    &mut libc::pollfd { fd, events: libc::POLLOUT, revents: 0 },
                    1,
                    timeout,
                ) {
                    0 => return Err(io::Error::new(ErrorKind::TimedOut, "nothing reads it")),
                    1.. => libc::write(fd, piece.as_ptr().cast(), piece.len()),
                    _ => -1,
                }
            };
            match usize::try_from(written).map_err(|_| io::Error::last_os_error()) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(written) => bytes = &bytes[written..],
                Err(error)
                    if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    })
}

/// Writes past std's lock on stderr, which a parked thread may hold for ever. Failure is ignored.
pub fn write_stderr(bytes: &[u8]) {
    let _ = write_patiently(io::stderr(), bytes, PATIENCE);
}
