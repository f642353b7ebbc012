use std::ffi::c_void;
use std::io::{self, Write};
use std::ptr;
use std::time::Duration;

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

/// The thread's Rust name.
pub fn thread_name() -> Option<String> {
    std::thread::current().name().map(str::to_owned)
}

/// Runs `hook` when this thread ends. There is room for one hook on each thread.
pub fn at_thread_end(hook: fn()) {
    struct Hook(std::cell::Cell<fn()>);
    impl Drop for Hook {
        fn drop(&mut self) {
            self.0.get()();
        }
    }
    thread_local!(static HOOK: Hook = const { Hook(std::cell::Cell::new(|| {})) });
    let _ = HOOK.try_with(|Hook(slot)| slot.set(hook));
}

/// Python on Windows runs the usual exit hooks, also after Ctrl-C.
pub fn at_python_exit(_hook: extern "C" fn()) {}

/// Runs `write`. On Windows a failed write raises no signal.
pub fn without_write_signals<R>(write: impl FnOnce() -> R) -> R {
    write()
}

/// Writes all of `bytes`. On Windows this waits for as long as the reader takes.
pub fn write_patiently(
    mut output: impl Write,
    bytes: &[u8],
    _patience: Duration,
) -> io::Result<()> {
    output.write_all(bytes)
}

/// Whether `ExitProcess` has already ended every other thread, as it has when a DLL's exit hooks
/// run. Nothing may then be waited for.
pub fn other_threads_are_gone() -> bool {
    #[link(name = "ntdll")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}

/// A file or a socket of ours. Windows programs do not close handles wholesale.
#[derive(Debug)]
pub struct Guarded<T>(T);

impl<T> Guarded<T> {
    /// Wraps `inner`.
    pub fn new(inner: T) -> Self {
        Self(inner)
    }

    /// The file or socket.
    pub fn get(&self) -> Option<&T> {
        Some(&self.0)
    }
}
