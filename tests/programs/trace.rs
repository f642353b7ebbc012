//! Programs for the Perfetto trace, the flight recorder and the output files.

use std::future::pending;
use std::pin::pin;
use std::process::Command;
use std::sync::mpsc;
use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use anyprof::{
    current_zone, profile_frame, profile_future, profile_log, profile_plot, profile_range,
    profile_scope, profile_text, profile_thread, profile_value, profile_zone, save_trace,
};

use crate::calls::zones;
use crate::{number, pause};

pub const PROGRAMS: crate::Programs = &[
    ("deep_zones", || descend(number())),
    ("children", children),
    ("notes", notes),
    ("unfinished_work", unfinished_work),
    #[cfg(feature = "locks")]
    ("waits_for_a_lock", waits_for_a_lock),
    ("wandering_frames", || (0..6).for_each(|_| on_a_thread(|| profile_frame!()))),
    ("passed_ranges", passed_ranges),
    ("bulky_zones", bulky_zones),
    ("two_busy_threads", two_busy_threads),
    ("outlasts_the_window", outlasts_the_window),
    ("floods_the_window", floods_the_window),
    ("saves_nowhere", || println!("{}", save_trace("absent/window.pftrace").unwrap_err())),
    ("moves_to_another_folder", moves_to_another_folder),
    ("runs_an_idle_child", runs_an_idle_child),
    #[cfg(unix)]
    ("dies_after_an_error", unix::dies_after_an_error),
    #[cfg(unix)]
    ("default_sigpipe", unix::default_sigpipe),
    #[cfg(unix)]
    ("execs_itself", unix::execs_itself),
    #[cfg(unix)]
    ("closes_every_descriptor", unix::closes_every_descriptor),
    #[cfg(unix)]
    ("sleeps_between_zones", unix::sleeps_between_zones),
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    ("heap_after_churn", heap_after_churn),
];

fn on_a_thread(work: impl FnOnce() + Send) {
    thread::scope(|scope| scope.spawn(work).join().unwrap());
}

fn poll_once(future: impl Future) {
    let _ = pin!(future).poll(&mut Context::from_waker(Waker::noop()));
}

/// This program again, running that many zones.
fn again_with_zones(count: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["zones", count]);
    command
}

fn descend(depth: u64) {
    profile_scope!(parent: current_zone(), "level");
    if depth > 1 {
        descend(depth - 1);
    }
}

fn children() {
    let (solve, region) = (profile_zone!("solve"), profile_zone!("region"));
    let parent = current_zone();
    (0..3).for_each(|_| on_a_thread(|| profile_zone!(parent: parent, "band").end()));
    on_a_thread(|| profile_range!(parent: parent, "upload").end());
    on_a_thread(|| poll_once(profile_future!(async {}, parent: parent, "poll")));
    drop((region, solve));
    profile_scope!(parent: parent, "afterwards");
}

fn notes() {
    let kernel = profile_zone!("kernel");
    profile_value!("flop", 512);
    profile_text!("{}", "x".repeat(20_000));
    profile_value!("read", Duration::from_millis(250));
    profile_plot!("latency", Duration::from_millis(250));
    profile_value!("flop", -1);
    let inner = profile_zone!("inner");
    profile_value!(1);
    anyprof::flush();
    profile_value!(2);
    inner.end();
    profile_text!("late");
    kernel.end();

    profile_scope!("many");
    (0..1000).for_each(|value| profile_value!(value));
}

fn unfinished_work() {
    profile_scope!("serve");
    profile_text!("early");
    poll_once(profile_future!(pending::<()>(), range: true, "request"));
    let _hung = profile_range!("hung request");
    profile_text!("late");
    pause("hung");
}

#[cfg(feature = "locks")]
fn waits_for_a_lock() {
    let cache = anyprof::sync::Mutex::named("cache", ());
    let (started, has_started) = mpsc::channel();
    thread::scope(|scope| {
        let _held = cache.lock();
        scope.spawn(|| {
            profile_scope!("waiter");
            started.send(()).unwrap();
            drop(cache.lock());
        });
        has_started.recv().unwrap();
        thread::sleep(Duration::from_secs(1));
    });
}

/// Two threads each begin that many ranges, and end those of the other.
fn passed_ranges() {
    let ((to_left, left), (to_right, right)) = (mpsc::channel(), mpsc::channel());
    let play = |sender: mpsc::Sender<_>, receiver: mpsc::Receiver<anyprof::Range>| {
        for _ in 0..number() {
            sender.send(profile_range!("message")).unwrap();
            receiver.try_iter().for_each(drop);
        }
        drop(sender);
        receiver.iter().for_each(drop);
    };
    thread::scope(|scope| {
        scope.spawn(move || play(to_left, right));
        play(to_right, left);
    });
}

/// That many zones `work`, which take a kilobyte each.
fn bulky_zones() {
    let text = "x".repeat(1000);
    for _ in 0..number() {
        profile_scope!("work");
        profile_text!("{text}");
    }
}

fn two_busy_threads() {
    let worker = thread::spawn(bulky_zones);
    bulky_zones();
    worker.join().unwrap();
    pause("computed");
}

/// Begins many things, waits for longer than a window of one second, and ends some of them.
fn outlasts_the_window() {
    profile_scope!("serve {}", 1);
    profile_text!("on port 80");
    let serve = current_zone();
    let old = {
        profile_scope!("old");
        current_zone()
    };
    let session = profile_zone!("session {}", 2);
    let (parked, is_parked) = mpsc::channel();
    thread::spawn(move || {
        profile_thread!("parked");
        profile_scope!("wait {}", 3);
        parked.send(()).unwrap();
        thread::sleep(Duration::MAX);
    });
    is_parked.recv().unwrap();
    let (_hung, slow) = (profile_range!("hung {}", 4), profile_range!("slow {}", 5));
    let gone = profile_range!("gone");
    on_a_thread(|| gone.end());
    (0..2).for_each(|_| profile_frame!());
    profile_plot!("load", 1);
    zones(10_000);
    anyprof::flush();

    thread::sleep(Duration::from_millis(1200));
    profile_zone!("recent").end();
    session.end();
    profile_frame!();
    profile_plot!("load", 2);
    on_a_thread(|| {
        profile_thread!("helper");
        slow.end();
        profile_zone!(parent: serve, "child of serve").end();
        profile_zone!(parent: old, "child of old").end();
    });
    save_trace("window.pftrace").unwrap();
}

fn floods_the_window() {
    profile_scope!("flood");
    let text = "x".repeat(10_000);
    (0..7000).for_each(|_| profile_log!("{text}"));
    profile_log!("the last");
    save_trace("window.pftrace").unwrap();
}

fn moves_to_another_folder() {
    zones(1);
    std::fs::create_dir("elsewhere").unwrap();
    std::env::set_current_dir("elsewhere").unwrap();
    println!("moved");
}

fn runs_an_idle_child() {
    zones(1);
    anyprof::flush();
    assert!(again_with_zones("0").status().unwrap().success());
}

/// Prints how many bytes of heap stay in use after 10 MB of events from 500 threads.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn heap_after_churn() {
    let heap_after = |threads| {
        for _ in 0..threads {
            let passed = profile_range!("passed");
            on_a_thread(|| {
                profile_scope!("task {}", "x".repeat(20_000));
                profile_frame!();
                passed.end();
            });
        }
        anyprof::flush();
        // SAFETY: it has no arguments and cannot fail.
        let heap = unsafe { libc::mallinfo2() };
        heap.uordblks + heap.hblkhd
    };
    let warm = heap_after(20);
    println!("{}", heap_after(500).saturating_sub(warm));
}

#[cfg(unix)]
mod unix {
    use std::fs::File;
    use std::io::Write;
    use std::os::unix::process::CommandExt;
    use std::time::{Duration, Instant};

    use anyprof::{Level, profile_log, profile_scope, profile_zone};

    use crate::calls::zones;

    pub fn dies_after_an_error() {
        profile_scope!("solve");
        zones(1000);
        (0..1000).for_each(|cell| profile_log!(level: Level::Error, "cell {cell} is inverted"));
        profile_log!(level: Level::Error, "the matrix is singular");
        // SAFETY: it ends the process at once, and runs no code of ours.
        unsafe { libc::_exit(9) };
    }

    /// Takes the default action on `SIGPIPE`, and writes to the trace from its own thread.
    pub fn default_sigpipe() {
        // SAFETY: the default action runs no code of ours.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
        for _ in 0..100 {
            zones(100);
            anyprof::flush();
        }
    }

    pub fn execs_itself() {
        zones(3);
        anyprof::flush();
        panic!("{}", super::again_with_zones("5").exec());
    }

    pub fn closes_every_descriptor() {
        zones(1);
        anyprof::flush();
        // SAFETY: nothing of this program's own is open above stderr.
        (3..2048).for_each(|descriptor| _ = unsafe { libc::close(descriptor) });
        let files = [0, 1, 2, 3].map(|index| File::create(format!("{index}.txt")).unwrap());
        files.iter().for_each(|mut file| file.write_all(b"the program's own").unwrap());
        zones(20_000);
        std::mem::forget(files);
    }

    /// For a zone before and one after a `sleep`, prints its nanoseconds from inside and outside.
    pub fn sleeps_between_zones() {
        let time = |name: &str| {
            let before = Instant::now();
            let zone = profile_zone!(name);
            let start = Instant::now();
            std::thread::sleep(Duration::from_millis(5));
            let inside = start.elapsed();
            zone.end();
            println!("{} {}", inside.as_nanos(), before.elapsed().as_nanos());
        };
        time("before");
        // SAFETY: it takes any number of seconds.
        unsafe { libc::sleep(1) };
        time("after");
    }
}
