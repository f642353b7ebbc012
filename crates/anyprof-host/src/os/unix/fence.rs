//! A memory fence on every thread at once.

const QUERY: libc::c_long = 0;
const PRIVATE_EXPEDITED: libc::c_long = 1 << 3;
const REGISTER_PRIVATE_EXPEDITED: libc::c_long = 1 << 4;

// Registering takes a microsecond while the process has one thread, and tens of milliseconds later.
crate::os::load::at_load!(|| {
    use std::os::unix::fs::MetadataExt;
    // The folder's links are its own two, and one for each thread.
    if std::fs::metadata("/proc/self/task").is_ok_and(|tasks| tasks.nlink() == 3) {
        membarrier(REGISTER_PRIVATE_EXPEDITED);
    }
});

/// Whether [`fence_all_threads`] exists here.
pub fn can_fence_all_threads() -> bool {
    membarrier(QUERY).is_some_and(|commands| commands & PRIVATE_EXPEDITED != 0)
}

/// Makes every running thread of the process pass a full memory fence. Tells whether it did.
pub fn fence_all_threads() -> bool {
    // A plugin that was loaded into a program with threads has yet to register.
    let fence = || membarrier(PRIVATE_EXPEDITED);
    fence().or_else(|| membarrier(REGISTER_PRIVATE_EXPEDITED).and_then(|_| fence())).is_some()
}

#[cfg(target_os = "linux")]
fn membarrier(command: libc::c_long) -> Option<libc::c_long> {
    // SAFETY: `membarrier` takes only integers.
    Some(unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) }).filter(|&done| done >= 0)
}

#[cfg(not(target_os = "linux"))]
fn membarrier(_command: libc::c_long) -> Option<libc::c_long> {
    None
}
