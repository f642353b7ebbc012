//! A library for another language's program, which `hosts.rs` compiles by itself.

use anyprof::profile_scope;

fn work() {
    for _ in 0..1000 {
        profile_scope!("work");
    }
}

/// Works, and leaves a zone open on a thread of its own.
#[unsafe(no_mangle)]
pub extern "C" fn serve() {
    let (done, is_done) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        profile_scope!("serve");
        work();
        done.send(()).unwrap();
        loop {
            std::thread::park();
        }
    });
    is_done.recv().unwrap();
}

#[unsafe(link_section = ".init_array")]
#[used]
static CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn construct() {
        if std::env::var_os("EXIT_IN_CONSTRUCTOR").is_some() {
            work();
            std::process::exit(9);
        }
    }
    construct
};
