//! Programs that start, end, fork and lose threads in awkward ways. Each finishes 1,000 zones `work`
//! on each thread or process that it names, which is enough to make them hot.

use std::process::{Command, exit};
use std::sync::{Barrier, mpsc};
use std::thread;

use anyprof::{profile_log, profile_plot, profile_scope, profile_zone};

use crate::calls::zones;
use crate::pause;

pub const PROGRAMS: crate::Programs = &[
    ("returns", || in_outer(|| {})),
    ("exits", || in_outer(|| exit(3))),
    ("panics", || in_outer(|| panic!("on purpose"))),
    ("exits_from_thread", exits_from_thread),
    ("parked_thread", parked_thread),
    ("busy_threads", busy_threads),
    ("crowd", crowd),
    ("thread_local_drop", thread_local_drop),
    ("long_zone", long_zone),
    ("toggles", toggles),
    ("flushes", flushes),
    ("spawns", spawns),
    ("waits", || pause("child started")),
    #[cfg(unix)]
    ("forks", forks),
    #[cfg(unix)]
    ("forks_during_exit", forks_during_exit),
    #[cfg(unix)]
    ("churns", churns),
    #[cfg(unix)]
    ("closed_pipe", closed_pipe),
];

const WORK: u64 = 1000;

fn in_outer(then: impl FnOnce()) {
    profile_scope!("outer");
    zones(WORK);
    then();
}

fn exits_from_thread() {
    in_outer(|| thread::spawn(|| in_outer(|| exit(3))).join().unwrap());
}

/// Returns while another thread is parked inside `outer`.
fn parked_thread() {
    let (done, is_done) = mpsc::channel();
    thread::spawn(move || {
        in_outer(|| {
            done.send(()).unwrap();
            loop {
                thread::park();
            }
        })
    });
    is_done.recv().unwrap();
    in_outer(|| {});
}

/// Returns while other threads record as fast as they can.
fn busy_threads() {
    let (started, has_started) = mpsc::channel();
    for _ in 0..2 {
        let mut started = Some(started.clone());
        thread::spawn(move || {
            for i in 0..u64::MAX {
                profile_scope!("busy");
                profile_scope!("busy {i}");
                profile_plot!("busy", i);
                profile_log!("busy {i}");
                started.take().map(|started| started.send(()));
            }
        });
    }
    has_started.iter().take(2).for_each(drop);
    in_outer(|| {});
}

/// Has far more threads than cores raise their first event together.
fn crowd() {
    in_outer(|| {});
    let everyone = Barrier::new(2 * WORK as usize);
    thread::scope(|scope| {
        for _ in 0..2 * WORK {
            scope.spawn(|| {
                everyone.wait();
                zones(1);
                everyone.wait();
            });
        }
    });
}

/// Thread-locals that record in `Drop`, made before and after the thread's first event.
fn thread_local_drop() {
    struct Noisy(Option<anyprof::Zone>);
    impl Drop for Noisy {
        fn drop(&mut self) {
            profile_scope!("in drop");
            profile_log!("dropping {}", self.0.is_some());
            profile_plot!("drops", 1);
        }
    }
    thread_local! {
        static EARLY: Noisy = const { Noisy(None) };
        static LATE: Noisy = Noisy(Some(profile_zone!("held by a thread-local")));
    }
    let body = || {
        EARLY.with(|_| {});
        in_outer(|| {});
        LATE.with(|_| {});
    };
    let threads: Vec<_> = (0..7).map(|_| thread::spawn(body)).collect();
    threads.into_iter().for_each(|thread| thread.join().unwrap());
    body();
}

/// Stays inside one zone, and works once before each of two pauses.
fn long_zone() {
    profile_scope!("long");
    for (work, step) in [("first", "first done"), ("second", "second done")] {
        assert!(anyprof::wait_for_profiler(std::time::Duration::from_secs(100)));
        profile_scope!(work);
        zones(WORK);
        anyprof::flush();
        pause(step);
    }
}

/// Switches recording off and on inside zones. Only `work` runs while it is on.
fn toggles() {
    in_outer(|| {
        let begun_on = profile_zone!("begun on");
        anyprof::set_enabled(false);
        begun_on.end();
        profile_scope!("begun off");
        profile_log!("while off");
        anyprof::set_enabled(true);
        zones(WORK);
    });
}

/// Flushes, and waits to be killed.
fn flushes() {
    in_outer(|| {
        anyprof::flush();
        pause("flushed");
    });
}

/// Leaves an instrumented child running, and one that only waits for the end of stdin.
fn spawns() {
    in_outer(|| {
        let child =
            |name| Command::new(std::env::current_exe().unwrap()).arg(name).spawn().unwrap();
        assert!(child("returns").wait().unwrap().success());
        drop(child("waits"));
        zones(WORK);
    });
}

/// Starts a child that records, runs `child` and exits with 7.
#[cfg(unix)]
fn fork(child: fn()) -> libc::pid_t {
    // SAFETY: the children use only what the profiler must keep working after a fork.
    let pid = unsafe { libc::fork() };
    if pid == 0 {
        profile_scope!("in child");
        anyprof::flush();
        child();
        // SAFETY: the child has one thread. std's `exit` takes a lock that the parent may have held.
        unsafe { libc::exit(7) };
    }
    pid
}

#[cfg(unix)]
fn fork_and_wait() {
    let mut status = 0;
    // SAFETY: `status` is valid for the call.
    unsafe { libc::waitpid(fork(|| zones(WORK)), &mut status, 0) };
    assert_eq!((libc::WIFEXITED(status), libc::WEXITSTATUS(status)), (true, 7));
}

/// Forks a child that ends at once, and one that outlives the parent until stdin ends.
#[cfg(unix)]
fn forks() {
    in_outer(|| {
        fork_and_wait();
        fork(|| pause("child started"));
        zones(WORK);
    });
}

/// Has a thread that forks once exit has stopped the recording. Its open zone makes exit slow.
#[cfg(unix)]
fn forks_during_exit() {
    let (started, has_started) = mpsc::channel();
    thread::spawn(move || {
        profile_scope!("open");
        started.send(()).unwrap();
        while anyprof::is_recording() {
            thread::yield_now();
        }
        thread::sleep(std::time::Duration::from_millis(50));
        fork(|| println!("forked"));
    });
    has_started.recv().unwrap();
}

/// Starts threads and children without end, and returns in the midst of that when stdin ends.
#[cfg(unix)]
fn churns() {
    profile_scope!("main");
    thread::spawn(|| {
        loop {
            thread::spawn(|| in_outer(|| {})).join().unwrap();
            in_outer(fork_and_wait);
        }
    });
    pause("churning");
}

#[cfg(unix)]
fn closed_pipe() {
    use std::io::{ErrorKind, Write};
    in_outer(|| {
        let (_, mut writer) = std::io::pipe().unwrap();
        assert_eq!(writer.write(b"x").unwrap_err().kind(), ErrorKind::BrokenPipe);
    });
}
