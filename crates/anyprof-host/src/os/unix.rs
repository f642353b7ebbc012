use std::io;
use std::mem::MaybeUninit;
use std::ptr;

/// The operating system's id for this thread.
pub fn thread_id() -> u32 {
    // SAFETY: `gettid` has no arguments and cannot fail.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    return unsafe { libc::syscall(libc::SYS_gettid) } as u32;
    // SAFETY: `pthread_self` is a live thread.
    #[cfg(target_vendor = "apple")]
    return unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) };
    // SAFETY: `pthread_self` cannot fail.
    #[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple")))]
    return unsafe { libc::pthread_self() } as usize as u32;
}

/// Writes past std's lock on stderr, which a parked thread may hold for ever.
pub fn write_stderr(mut bytes: &[u8]) {
    while !bytes.is_empty() {
        // SAFETY: the pointer and the length are those of one slice.
        let written = unsafe { libc::write(2, bytes.as_ptr().cast(), bytes.len()) };
        match usize::try_from(written) {
            Ok(written) if written > 0 => bytes = &bytes[written..],
            Err(_) if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
            _ => return,
        }
    }
}

/// Runs `before` ahead of each `fork`, and `in_child` in the new process.
pub fn at_fork(before: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: both are safe functions that stay loaded.
    unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) };
}

/// Keeps a plugin that holds this code mapped after `dlclose`, since our threads and hooks go on.
pub fn stay_loaded() {
    let mut image = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` fills `image` when it succeeds, and `RTLD_NOLOAD` loads and runs nothing.
    unsafe {
        if libc::dladdr(stay_loaded as *const libc::c_void, image.as_mut_ptr()) != 0 {
            let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
            libc::dlopen(image.assume_init().dli_fname, flags);
            libc::dlerror();
        }
    }
}

/// Runs `spawn` so that the threads it starts leave every signal to the program's own.
pub(crate) fn with_signals_blocked<R>(spawn: impl FnOnce() -> R) -> R {
    let mut all = MaybeUninit::uninit();
    let mut before = MaybeUninit::uninit();
    // SAFETY: `sigfillset` initialises `all`, and `pthread_sigmask` initialises `before`.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_BLOCK, all.as_ptr(), before.as_mut_ptr());
    }
    let spawned = spawn();
    // SAFETY: `before` was filled above.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), ptr::null_mut()) };
    spawned
}

/// Runs `rename`, then undoes what it did to the thread's name. On Linux the main thread's name is
/// the one that `ps` and `pkill` see.
pub fn keeping_thread_name(rename: impl FnOnce()) {
    #[cfg(target_os = "linux")]
    {
        let mut name = [0u8; 16];
        // SAFETY: the kernel writes at most 16 bytes, the last of them a NUL.
        unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
        rename();
        // SAFETY: `name` ends in a NUL.
        unsafe { libc::prctl(libc::PR_SET_NAME, name.as_ptr()) };
    }
    #[cfg(not(target_os = "linux"))]
    rename();
}

/// Whether [`fence_all_threads`] exists here.
pub fn can_fence_all_threads() -> bool {
    membarrier(QUERY).is_some_and(|commands| commands & PRIVATE_EXPEDITED != 0)
}

/// Makes every running thread of the process pass a full memory fence. Tells whether it did.
pub fn fence_all_threads() -> bool {
    // Registering can take milliseconds, so it waits for the first use.
    let fence = || membarrier(PRIVATE_EXPEDITED);
    fence().or_else(|| membarrier(REGISTER_PRIVATE_EXPEDITED).and_then(|_| fence())).is_some()
}

const QUERY: libc::c_long = 0;
const PRIVATE_EXPEDITED: libc::c_long = 1 << 3;
const REGISTER_PRIVATE_EXPEDITED: libc::c_long = 1 << 4;

#[cfg(target_os = "linux")]
fn membarrier(command: libc::c_long) -> Option<libc::c_long> {
    // SAFETY: `membarrier` takes only integers.
    Some(unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) }).filter(|&done| done >= 0)
}

#[cfg(not(target_os = "linux"))]
fn membarrier(_command: libc::c_long) -> Option<libc::c_long> {
    None
}
