use std::ffi::c_void;
use std::io::{self, Write};
use std::ptr;

#[link(name = "kernel32")]
unsafe extern "system" {
    safe fn GetCurrentThreadId() -> u32;
    safe fn FlushProcessWriteBuffers();
    fn GetModuleHandleExW(flags: u32, name: *const u16, module: *mut *mut c_void) -> i32;
}

/// The operating system's id for this thread.
pub fn thread_id() -> u32 {
    GetCurrentThreadId()
}

/// Writes to stderr, and ignores failure.
pub fn write_stderr(bytes: &[u8]) {
    let _ = io::stderr().write_all(bytes);
}

/// Windows has no `fork`.
pub fn at_fork(_before: extern "C" fn(), _in_child: extern "C" fn()) {}

/// Keeps a plugin that holds this code mapped, since our threads and hooks go on.
pub fn stay_loaded() {
    const PIN: u32 = 1;
    const FROM_ADDRESS: u32 = 4;
    let mut module = ptr::null_mut();
    // SAFETY: with `FROM_ADDRESS` the name is any address in the module, and is not read.
    unsafe { GetModuleHandleExW(PIN | FROM_ADDRESS, stay_loaded as *const u16, &mut module) };
}

pub(crate) fn with_signals_blocked<R>(spawn: impl FnOnce() -> R) -> R {
    spawn()
}

/// Runs `rename`. Only debuggers show a thread's description, so it may change.
pub fn keeping_thread_name(rename: impl FnOnce()) {
    rename();
}

/// Whether [`fence_all_threads`] exists here.
pub fn can_fence_all_threads() -> bool {
    true
}

/// Makes every running thread of the process pass a full memory fence. Tells whether it did.
pub fn fence_all_threads() -> bool {
    FlushProcessWriteBuffers();
    true
}
