//! Descriptors that the program may close behind our back.

use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};

/// The system hands out the lowest free number, so one this high is seldom reused.
const OUT_OF_THE_WAY: libc::c_int = 900;

/// A file or a socket that is used and closed only while its number still stands for it.
///
/// Daemons close every descriptor and then open files of their own, which get the same numbers.
#[derive(Debug)]
pub struct Guarded<T: AsFd> {
    inner: ManuallyDrop<T>,
    identity: Option<Identity>,
}

type Identity = (libc::dev_t, libc::ino_t);

fn identity(descriptor: &impl AsFd) -> Option<Identity> {
    let mut status = MaybeUninit::uninit();
    // SAFETY: `fstat` takes any number, and fills `status` when it succeeds.
    let status = unsafe {
        (libc::fstat(descriptor.as_fd().as_raw_fd(), status.as_mut_ptr()) == 0)
            .then(|| status.assume_init())?
    };
    Some((status.st_dev, status.st_ino))
}

impl<T: AsFd + From<OwnedFd>> Guarded<T> {
    /// Moves `inner` to a high number if there is one, and notes what it stands for.
    pub fn new(inner: T) -> Self {
        let fd = inner.as_fd().as_raw_fd();
        // SAFETY: `fcntl` takes only integers here, and a number that it returns is ours alone.
        let moved = unsafe {
            let moved = libc::fcntl(fd, libc::F_DUPFD_CLOEXEC, OUT_OF_THE_WAY);
            (moved >= 0).then(|| OwnedFd::from_raw_fd(moved))
        };
        let inner = moved.map_or(inner, T::from);
        Self { identity: identity(&inner), inner: ManuallyDrop::new(inner) }
    }
}

impl<T: AsFd> Guarded<T> {
    /// The file or socket, unless the program has closed it. A signal handler may call this.
    pub fn get(&self) -> Option<&T> {
        (identity(&*self.inner) == self.identity).then_some(&self.inner)
    }
}

impl<T: AsFd> Drop for Guarded<T> {
    fn drop(&mut self) {
        if self.get().is_some() {
            // SAFETY: `inner` is not used after this.
            unsafe { ManuallyDrop::drop(&mut self.inner) }
        }
    }
}
