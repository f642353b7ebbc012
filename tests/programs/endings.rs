//! Programs that are signalled, that end in odd ways, or that would notice a careless profiler.

use std::ffi::c_int;
use std::hint::black_box;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{process, ptr, thread};

use anyprof::{Level, profile_frame, profile_log, profile_plot, profile_range, profile_scope};

use crate::calls::zones;
use crate::pause;

pub const PROGRAMS: crate::Programs = &[
    ("serves", || serve(|| thread::sleep(Duration::from_millis(1)))),
    ("serves_flat_out", || serve(|| drop(black_box(Vec::<u8>::with_capacity(5000))))),
    ("tokio_service", tokio_service),
    ("has_own_handler", has_own_handler),
    ("prints_its_handlers", prints_its_handlers),
    ("signals_its_child", signals_its_child),
    ("one_rank_dies", one_rank_dies),
    ("exits_in_handler", exits_in_handler),
    ("records_in_handler", records_in_handler),
    ("records_in_exit_hook", records_in_exit_hook),
    ("becomes_a_daemon", becomes_a_daemon),
    ("dies_of_closed_pipes", dies_of_closed_pipes),
    #[cfg(target_env = "gnu")]
    ("traps_floats", traps_floats),
];

/// Finishes 1,000 zones `work`, says `ready`, and then handles requests for ever on two threads.
fn serve(handle: fn()) {
    let requests = move || {
        loop {
            profile_scope!("request");
            handle();
        }
    };
    profile_scope!("serve");
    let _connection = profile_range!("connection");
    zones(1000);
    thread::spawn(requests);
    println!("ready");
    requests();
}

fn set_handler(signal: c_int, handler: extern "C" fn(c_int)) {
    // SAFETY: each program here chooses a handler whose effects it wants to test.
    unsafe { libc::signal(signal, handler as usize) };
}

fn on_alarm_every(micros: i32, handler: extern "C" fn(c_int)) {
    let period = libc::timeval { tv_sec: 0, tv_usec: micros as _ };
    let timer = libc::itimerval { it_interval: period, it_value: period };
    set_handler(libc::SIGALRM, handler);
    // SAFETY: `timer` is valid for the call.
    unsafe { libc::setitimer(libc::ITIMER_REAL, &timer, ptr::null_mut()) };
}

/// Takes over `SIGTERM` after the first event, and shuts down in its own time with the code 5.
fn tokio_service() {
    use tokio::signal::unix::{SignalKind, signal};
    profile_scope!("serve");
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let mut terminate = signal(SignalKind::terminate()).unwrap();
        tokio::spawn(anyprof::profile_future!(std::future::pending::<()>(), "hung"));
        tokio::spawn(async { zones(1000) }).await.unwrap();
        println!("ready");
        terminate.recv().await;
        tokio::time::sleep(Duration::from_millis(500)).await;
    });
    profile_scope!("shutdown");
    process::exit(5);
}

/// Handles `SIGINT` and ignores `SIGHUP`, from before the first event.
fn has_own_handler() {
    static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
    extern "C" fn note(_: c_int) {
        IS_INTERRUPTED.store(true, Relaxed);
    }
    set_handler(libc::SIGINT, note);
    // SAFETY: it takes only integers.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
    zones(1000);
    println!("ready");
    while !IS_INTERRUPTED.load(Relaxed) {
        thread::sleep(Duration::from_millis(1));
    }
    profile_scope!("shutdown");
}

fn prints_its_handlers() {
    zones(1);
    // SAFETY: the program ends next, so it does not matter that this resets them.
    let is_default = |signal| unsafe { libc::signal(signal, libc::SIG_DFL) } == libc::SIG_DFL;
    println!("default: {:?}", [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].map(is_default));
}

fn signals_its_child() {
    zones(1000);
    let mut status = 0;
    // SAFETY: the child only waits, and `status` is valid for the call.
    unsafe {
        match libc::fork() {
            0 => loop {
                libc::pause();
            },
            child => {
                libc::kill(child, libc::SIGTERM);
                libc::waitpid(child, &mut status, 0);
            }
        }
    }
    assert!(libc::WIFSIGNALED(status) && libc::WTERMSIG(status) == libc::SIGTERM);
}

/// Rank 0 dies once stdin ends, as it would in `MPI_Abort`, and the launcher kills the others.
fn one_rank_dies() {
    profile_scope!("serve");
    zones(1000);
    if std::env::var("PMI_RANK").or(std::env::var("OMPI_COMM_WORLD_RANK")).unwrap() == "0" {
        pause("ready");
        // SAFETY: it takes only an integer.
        unsafe { libc::raise(libc::SIGKILL) };
    }
    loop {
        thread::park();
    }
}

fn exits_in_handler() {
    extern "C" fn leave(_: c_int) {
        process::exit(130);
    }
    profile_scope!("serve");
    zones(1000);
    on_alarm_every(100_000, leave);
    loop {
        profile_scope!("request");
    }
}

fn records_in_handler() {
    static HAS_RUN: AtomicBool = AtomicBool::new(false);
    extern "C" fn record(_: c_int) {
        profile_scope!("handler");
        anyprof::profile_text!("{:>300}", black_box(1));
        HAS_RUN.store(true, Relaxed);
    }
    // A site's first event allocates, which a handler must not.
    record(0);
    HAS_RUN.store(false, Relaxed);
    on_alarm_every(500, record);
    for step in 0..20_000 {
        profile_scope!("step");
        anyprof::profile_text!("{step:>300}");
    }
    set_handler(libc::SIGALRM, {
        extern "C" fn ignore(_: c_int) {}
        ignore
    });
    assert!(HAS_RUN.load(Relaxed));
}

fn records_in_exit_hook() {
    extern "C" fn shut_down() {
        profile_scope!("shutdown");
    }
    // SAFETY: `shut_down` is a safe function.
    unsafe { libc::atexit(shut_down) };
    zones(1000);
}

fn becomes_a_daemon() {
    zones(1000);
    #[allow(deprecated)]
    // SAFETY: the child uses only what the profiler must keep working after a fork.
    unsafe {
        libc::daemon(1, 1)
    };
    zones(1000);
    println!("done");
}

/// Has a stderr that nothing reads, and the default action for `SIGPIPE`, as C programs do.
fn dies_of_closed_pipes() {
    let (_, writer) = std::io::pipe().unwrap();
    // SAFETY: both take only integers, and stderr stays open.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&writer), libc::STDERR_FILENO);
    }
    zones(1000);
}

/// Turns on every floating-point trap, even the one for a rounded result, and does no arithmetic.
#[cfg(target_env = "gnu")]
fn traps_floats() {
    unsafe extern "C" {
        fn feenableexcept(kinds: c_int) -> c_int;
    }
    // SAFETY: the program does no arithmetic on floats from here on.
    unsafe { feenableexcept(0x3d) };
    profile_scope!("serve");
    zones(1000);
    for value in [0.1, 1e308, 1e308, 1e-310, 0.0, f64::NAN, f64::INFINITY].repeat(200) {
        profile_scope!("step");
        profile_plot!("value", black_box(value));
        profile_plot!("count", u64::MAX);
        profile_plot!("latency", Duration::from_nanos(1));
        anyprof::profile_value!("flop", black_box(value));
        profile_range!("range").end();
        profile_log!(level: Level::Warn, "warning");
        profile_frame!();
    }
    anyprof::flush();
    assert!(anyprof::report().to_string().contains("step"));
}
