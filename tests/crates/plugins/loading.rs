//! Loads, calls and unloads the plugin twice, then forks and exits.

use std::ffi::{CString, c_char, c_int, c_void};

const RTLD_NOW: c_int = 2;

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: *const c_char) -> Option<extern "C" fn(u32)>;
    fn dlclose(library: *mut c_void) -> c_int;
    fn fork() -> c_int;
    fn wait(status: *mut c_int) -> c_int;
    fn _exit(code: c_int) -> !;
}

fn main() {
    anyprof::profile_scope!("in_host");
    let path = CString::new(std::env::args().nth(1).unwrap()).unwrap();
    for step in 0..2 {
        // SAFETY: the plugin's `work` has this type, and is not called after `dlclose`.
        unsafe {
            let library = dlopen(path.as_ptr(), RTLD_NOW);
            assert!(!library.is_null());
            let work = dlsym(library, c"work".as_ptr()).unwrap();
            std::thread::spawn(move || work(step)).join().unwrap();
            std::thread::spawn(move || work(step)).join().unwrap();
            assert_eq!(dlclose(library), 0);
        }
    }
    let mut status = -1;
    // SAFETY: the child only exits.
    unsafe {
        if fork() == 0 {
            _exit(0);
        }
        wait(&mut status);
    }
    assert_eq!(status, 0);
}
