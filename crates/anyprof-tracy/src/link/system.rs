//! The socket calls that differ between Unix and Windows.

pub(super) use imp::{
    LowNumbers, NUMBERS, has_address, into_number, put_end_of_stream_at, wait_for_any,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Reading,
    Writing,
}

#[cfg(unix)]
mod imp {
    use std::ffi::c_int;
    use std::fs::File;
    use std::os::fd::{AsFd, AsRawFd, BorrowedFd, IntoRawFd};
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::net::UnixStream;
    use std::time::Duration;

    use socket2::{SockAddr, SockRef, Socket};

    use super::Wanted;

    /// Where to look for a descriptor that somebody else has opened.
    pub const NUMBERS: std::ops::Range<c_int> = 0..65_536;

    /// Gives `number`, if it is free, to a socket whose peer has gone. Whoever reads it closes it.
    pub fn put_end_of_stream_at(number: c_int) {
        if let Ok((socket, _peer)) = UnixStream::pair()
            && let placed = into_number(socket.into(), number)
            && placed != number
        {
            // SAFETY: `into_number` has just returned this number, and nobody else knows it.
            unsafe { libc::close(placed) };
        }
    }

    pub fn into_number(socket: Socket, lowest: c_int) -> c_int {
        // SAFETY: `fcntl` takes only integers here, and a number that it returns is ours alone.
        let moved = unsafe { libc::fcntl(socket.as_raw_fd(), libc::F_DUPFD_CLOEXEC, lowest) };
        if moved >= 0 { moved } else { socket.into_raw_fd() }
    }

    pub fn has_address(number: c_int, address: &SockAddr) -> bool {
        // SAFETY: the number is only passed to `getsockname`, which refuses one that is no socket.
        let descriptor = unsafe { BorrowedFd::borrow_raw(number) };
        SockRef::from(&descriptor).local_addr().is_ok_and(|found| found == *address)
    }

    /// Waits until one of `sockets` is ready or has failed, or for `timeout`.
    pub fn wait_for_any(sockets: &[(&Socket, Wanted)], timeout: Duration) {
        let entry = |&(socket, wanted): &(&Socket, Wanted)| libc::pollfd {
            fd: socket.as_raw_fd(),
            events: if wanted == Wanted::Reading { libc::POLLIN } else { libc::POLLOUT },
            revents: 0,
        };
        let mut entries: Vec<_> = sockets.iter().map(entry).collect();
        // SAFETY: the pointer and the length are those of one vector.
        unsafe {
            libc::poll(entries.as_mut_ptr(), entries.len() as _, timeout.as_millis() as c_int)
        };
    }

    /// Copies of a socket on every free low number, each with the socket's inode.
    pub struct LowNumbers(Vec<(Option<u64>, File)>);

    impl LowNumbers {
        /// A closed socket is noticed within 10 ms, before a program has opened this many files.
        const END: c_int = 200;

        pub fn occupy(socket: &Socket) -> Self {
            let copies = std::iter::from_fn(|| socket.as_fd().try_clone_to_owned().ok());
            let low = copies.take_while(|copy| copy.as_raw_fd() < Self::END).map(File::from);
            Self(low.map(|copy| (inode(&copy), copy)).collect())
        }
    }

    impl Drop for LowNumbers {
        fn drop(&mut self) {
            for (its_inode, copy) in self.0.drain(..) {
                if inode(&copy) != its_inode {
                    // The program has closed it meanwhile, and the number may be in use again.
                    std::mem::forget(copy);
                }
            }
        }
    }

    fn inode(file: &File) -> Option<u64> {
        Some(file.metadata().ok()?.ino())
    }
}

/// Windows programs do not close handles wholesale.
#[cfg(windows)]
mod imp {
    use std::ffi::c_int;
    use std::os::windows::io::{AsRawSocket, IntoRawSocket};
    use std::time::Duration;

    use socket2::{SockAddr, Socket};

    use super::Wanted;

    pub const NUMBERS: std::ops::Range<c_int> = 0..0;

    pub fn put_end_of_stream_at(_number: c_int) {}

    pub fn into_number(socket: Socket, _lowest: c_int) -> c_int {
        socket.into_raw_socket() as c_int
    }

    pub fn has_address(_number: c_int, _address: &SockAddr) -> bool {
        true
    }

    /// Waits until one of `sockets` is ready or has failed, or for `timeout`.
    pub fn wait_for_any(sockets: &[(&Socket, Wanted)], timeout: Duration) {
        const READABLE: i16 = 0x100;
        const WRITABLE: i16 = 0x10;
        #[repr(C)]
        struct Entry(usize, i16, i16);
        #[link(name = "ws2_32")]
        unsafe extern "system" {
            fn WSAPoll(entries: *mut Entry, count: u32, milliseconds: c_int) -> c_int;
        }
        let entry = |&(socket, wanted): &(&Socket, Wanted)| {
            let events = if wanted == Wanted::Reading { READABLE } else { WRITABLE };
            Entry(socket.as_raw_socket() as usize, events, 0)
        };
        let mut entries: Vec<_> = sockets.iter().map(entry).collect();
        // SAFETY: the pointer and the length are those of one vector of `WSAPOLLFD`s.
        unsafe {
            WSAPoll(entries.as_mut_ptr(), entries.len() as u32, timeout.as_millis() as c_int)
        };
    }

    pub struct LowNumbers;

    impl LowNumbers {
        pub fn occupy(_socket: &Socket) -> Self {
            Self
        }
    }
}
