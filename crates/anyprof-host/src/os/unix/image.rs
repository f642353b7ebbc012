//! Hooks that tie the program or plugin which holds this code to its process.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

/// Runs `before` ahead of each `fork`, and `in_child` in the new process.
pub fn at_fork(before: extern "C" fn(), in_child: extern "C" fn()) {
    // SAFETY: both are safe functions, and the C library forgets them if they are unloaded.
    unsafe { libc::pthread_atfork(Some(before), None, Some(in_child)) };
}

/// Opens the shared library that holds this code once more, for good. False in an executable.
fn pin_library() -> bool {
    let mut image = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: `dladdr` fills `image` when it succeeds, and `RTLD_NOLOAD` loads and runs nothing.
    unsafe {
        let flags = libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE;
        let is_pinned = libc::dladdr(pin_library as *const c_void, image.as_mut_ptr()) != 0
            && !libc::dlopen(image.assume_init().dli_fname, flags).is_null();
        libc::dlerror();
        is_pinned
    }
}

/// Keeps a plugin that holds this code mapped after `dlclose`, since our threads and hooks go on.
pub fn stay_loaded() {
    pin_library();
}

/// Runs `hook` when the Python interpreter that loaded this library shuts down, if one did.
///
/// After Ctrl-C, Python shuts down and then kills itself with the signal, so no exit hook runs.
pub fn at_python_exit(hook: extern "C" fn()) {
    type AtExit = unsafe extern "C" fn(extern "C" fn()) -> c_int;
    type IsInitialized = unsafe extern "C" fn() -> c_int;
    // SAFETY: `dlsym` only looks the names up. Where they exist they are Python's, with these
    // signatures. The hook stays loaded, and may be added to a running interpreter from any thread.
    unsafe {
        let find = |name: &std::ffi::CStr| libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        let at_exit = std::mem::transmute::<*mut c_void, Option<AtExit>>(find(c"Py_AtExit"));
        let is_initialized =
            std::mem::transmute::<*mut c_void, Option<IsInitialized>>(find(c"Py_IsInitialized"));
        libc::dlerror();
        // An executable that embeds Python may well go on after it.
        if let (Some(at_exit), Some(is_initialized)) = (at_exit, is_initialized)
            && is_initialized() != 0
            && pin_library()
        {
            at_exit(hook);
        }
    }
}
