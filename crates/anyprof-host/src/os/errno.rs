//! The code of the thread's last failed system call, which the program may be about to read.

use std::marker::PhantomData;

/// Where one thread keeps its last error. Finding that takes a call, so a hot path keeps the place.
#[derive(Clone, Copy, Debug)]
pub struct Errno {
    #[cfg(unix)]
    place: *mut libc::c_int,
    /// The place is gone when its thread ends, so it must not leave that thread.
    thread_bound: PhantomData<*const ()>,
}

/// Puts the last error back when it is dropped.
#[must_use]
#[derive(Debug)]
pub struct SavedErrno(Errno, Code);

impl Errno {
    /// Notes the present value.
    #[inline(always)]
    pub fn save(self) -> SavedErrno {
        SavedErrno(self, self.get())
    }
}

impl Drop for SavedErrno {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

#[cfg(unix)]
type Code = libc::c_int;

#[cfg(unix)]
impl Errno {
    /// The calling thread's.
    #[inline]
    pub fn of_this_thread() -> Self {
        #[cfg(any(target_os = "android", target_os = "netbsd", target_os = "openbsd"))]
        use libc::__errno as place;
        #[cfg(target_os = "linux")]
        use libc::__errno_location as place;
        #[cfg(any(target_vendor = "apple", target_os = "freebsd"))]
        use libc::__error as place;
        // SAFETY: the function has no arguments and cannot fail.
        Self { place: unsafe { place() }, thread_bound: PhantomData }
    }

    #[inline(always)]
    fn get(self) -> Code {
        // SAFETY: `self` cannot leave its thread, for whose whole life the place is valid. The read
        // is volatile because the C library writes there behind the compiler's back.
        unsafe { self.place.read_volatile() }
    }

    #[inline(always)]
    fn set(self, code: Code) {
        // SAFETY: the place is valid, and no other thread writes to it.
        unsafe { self.place.write(code) }
    }
}

#[cfg(windows)]
type Code = u32;

#[cfg(windows)]
#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetLastError() -> Code;
    safe fn SetLastError(code: Code);
}

#[cfg(windows)]
impl Errno {
    /// The calling thread's.
    #[inline]
    pub fn of_this_thread() -> Self {
        Self { thread_bound: PhantomData }
    }

    #[inline(always)]
    fn get(self) -> Code {
        GetLastError()
    }

    #[inline(always)]
    fn set(self, code: Code) {
        SetLastError(code);
    }
}
