//! What the system knows about the calling thread.

use std::ffi::{CStr, c_void};
use std::sync::OnceLock;

/// The operating system's id for this thread.
pub fn thread_id() -> u32 {
    cfg_select! {
        any(target_os = "linux", target_os = "android") => {
            // SAFETY: `gettid` has no arguments and cannot fail.
            unsafe { libc::syscall(libc::SYS_gettid) as u32 }
        }
        target_vendor = "apple" => {
            // SAFETY: `pthread_self` is a live thread.
            unsafe { libc::pthread_mach_thread_np(libc::pthread_self()) }
        }
        _ => {
            // SAFETY: `pthread_self` cannot fail.
            unsafe { libc::pthread_self() as usize as u32 }
        }
    }
}

/// The thread's name, whether Rust or a C library gave it.
///
/// The system is asked first, since `std::thread::current` panics late in a thread's teardown.
pub fn thread_name() -> Option<String> {
    const LONGEST: usize = 15;
    let from_rust = || {
        let name = || std::thread::current().name().map(str::to_owned);
        std::panic::catch_unwind(name).ok().flatten()
    };
    if !cfg!(target_os = "linux") {
        return from_rust();
    }
    if thread_id() == std::process::id() {
        return Some("main".to_owned());
    }
    let name = system_name();
    let name = CStr::from_bytes_until_nul(&name).ok()?.to_bytes();
    // A thread that nobody has named has the name of the program.
    let program = std::fs::read("/proc/self/comm").unwrap_or_default();
    let short = (program.trim_ascii_end() != name).then(|| String::from_utf8_lossy(name).into());
    // The system has cut a name of this length, and Rust may know the rest.
    if name.len() == LONGEST && cfg!(panic = "unwind") { from_rust().or(short) } else { short }
}

fn system_name() -> [u8; 16] {
    #[allow(unused_mut)]
    let mut name = [0; 16];
    // SAFETY: the kernel writes at most 16 bytes, the last of them a NUL.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr())
    };
    name
}

/// Runs `rename`, then undoes what it did to the thread's name. On Linux the main thread's name is
/// the one that `ps` and `pkill` see.
pub fn keeping_thread_name(rename: impl FnOnce()) {
    let _name = system_name();
    rename();
    // SAFETY: the name came from the kernel, and so ends in a NUL.
    #[cfg(target_os = "linux")]
    unsafe {
        libc::prctl(libc::PR_SET_NAME, _name.as_ptr())
    };
}

/// Runs `hook` when this thread ends, after the destructors of its thread-locals. That works even
/// from such a destructor. It does not run at `exit`. There is room for one hook on each thread.
pub fn at_thread_end(hook: fn()) {
    unsafe extern "C" fn run(hook: *mut c_void) {
        // SAFETY: the key's only values are the `fn()` that is stored below.
        unsafe { std::mem::transmute::<*mut c_void, fn()>(hook)() }
    }
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let key = KEY.get_or_init(|| {
        super::image::stay_loaded();
        let mut key = 0;
        // SAFETY: `key` is a valid place, and `run` stays loaded.
        (unsafe { libc::pthread_key_create(&mut key, Some(run)) } == 0).then_some(key)
    });
    if let Some(key) = *key {
        // SAFETY: the key was created above, and is never deleted.
        unsafe { libc::pthread_setspecific(key, hook as *const c_void) };
    }
}

/// Whether the system has already ended every other thread. On Unix they run until the very end.
pub fn other_threads_are_gone() -> bool {
    false
}
