//! Programs with zones that fire often enough to be batched, or to build up a backlog.

use std::pin::pin;
use std::task::{Context, Waker};
use std::thread;
use std::time::{Duration, Instant};

use anyprof::{
    Color, Level, Unit, profile_frame, profile_future, profile_log, profile_plot, profile_range,
    profile_scope, profile_text, profile_value,
};

use crate::calls::zones;
use crate::{number, pause};

pub const PROGRAMS: crate::Programs = &[
    ("hot_mix", hot_mix),
    ("hot_then_parent", hot_then_parent),
    #[cfg(feature = "nvtx")]
    ("hot_beside_other_ranges", hot_beside_other_ranges),
    ("triggered", triggered),
    ("pauses_after", pauses_after),
    ("pauses_flushed", || pauses_after_call(anyprof::flush)),
    ("pauses_switched_off", || pauses_after_call(|| anyprof::set_enabled(false))),
    ("logs_outside_zones", logs_outside_zones),
    ("amounts_and_futures", amounts_and_futures),
    #[cfg(feature = "locks")]
    ("hot_lock_wait", hot_lock_wait),
    #[cfg(target_os = "linux")]
    ("keeps_float_flags", keeps_float_flags),
    #[cfg(unix)]
    ("hot_until_signal", hot_until_signal),
    ("floods", floods),
];

/// Hot zones, between the ranges that another library pushes on the same thread.
#[cfg(feature = "nvtx")]
fn hot_beside_other_ranges() {
    unsafe extern "C" {
        fn nvtxRangePushA(text: *const std::ffi::c_char) -> i32;
        fn nvtxRangePop() -> i32;
    }
    profile_scope!("outer");
    for _ in 0..300 {
        zones(10);
        // SAFETY: these are NVTX's functions, and the text ends in a NUL.
        unsafe { (nvtxRangePushA(c"theirs".as_ptr()), nvtxRangePop()) };
    }
}

/// Hot zones of every kind, on two threads.
fn hot_mix() {
    let body = || {
        profile_scope!("outer");
        for i in 0..1500_u32 {
            profile_scope!("row");
            zones(2);
            profile_log!("literal");
            profile_log!(level: Level::Warn, domain: "Other", category: "math", "styled literal");
            profile_frame!("step");
            {
                let color = if i % 2 == 0 { Color::RED } else { Color::BLUE };
                profile_scope!(color: color, category: "math", "styled");
            }
            {
                profile_scope!(domain: "Other", category: (3, "io"), "elsewhere");
                profile_text!("i = {i}");
                profile_value!(i);
            }
            if i % 100 == 0 {
                profile_scope!("rare {i}");
            }
        }
    };
    let worker = thread::Builder::new().name("worker".into()).spawn(body).unwrap();
    body();
    worker.join().unwrap();

    profile_scope!("plots");
    for i in 0..3000_i32 {
        profile_plot!("integer", i - 5);
        profile_plot!("float", f64::from(i) / 4.0);
        profile_plot!("time", Duration::from_millis(250) * i.unsigned_abs());
    }
}

/// A hot site that has no zone inside it at first, and then has.
fn hot_then_parent() {
    profile_scope!("outer");
    for i in 0..2000 {
        profile_scope!("changes");
        zones(u64::from(i >= 1000));
    }
}

/// Hot zones before, inside and after the zone `solve`.
fn triggered() {
    profile_scope!("outer");
    zones(1000);
    {
        profile_scope!("solve");
        zones(2000);
    }
    zones(1000);
}

/// Works for that many zones of 10 µs and more, and pauses.
fn pauses_after() {
    profile_scope!("outer");
    for _ in 0..number() {
        profile_scope!("work");
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(10) {}
    }
    pause("paused");
}

fn pauses_after_call(last_call: fn()) {
    profile_scope!("outer");
    zones(1000);
    last_call();
    pause("paused");
}

/// That many logs on the main thread, and on one that stays parked to the end. Then it pauses.
fn logs_outside_zones() {
    let (done, is_done) = std::sync::mpsc::channel();
    let worker = move || {
        (0..number()).for_each(|_| profile_log!("on worker"));
        done.send(()).unwrap();
        loop {
            thread::park();
        }
    };
    thread::Builder::new().name("worker".into()).spawn(worker).unwrap();
    is_done.recv().unwrap();
    (0..number()).for_each(|_| profile_log!("on main"));
    pause("paused");
}

fn amounts_and_futures() {
    profile_scope!("kernel");
    profile_value!("flop", 512);
    profile_value!(unit: Unit::Bytes, "read", 4096_u64);
    profile_value!("stalled", Duration::from_millis(1500));
    profile_plot!("latency", Duration::from_millis(250));
    let context = &mut Context::from_waker(Waker::noop());
    assert!(pin!(profile_future!(async {}, range: true, "ready")).poll(context).is_ready());
    let never = profile_future!(std::future::pending::<()>(), range: true, "dropped");
    assert!(pin!(never).poll(context).is_pending());
}

/// A hot thread waits for a lock, whose holder lets go only once it has seen that thread asleep.
#[cfg(feature = "locks")]
fn hot_lock_wait() {
    let cache = anyprof::sync::Mutex::named("cache", ());
    thread::scope(|scope| {
        let _held = cache.lock().unwrap();
        let (started, has_started) = std::sync::mpsc::channel();
        let cache = &cache;
        scope.spawn(move || {
            profile_scope!("outer");
            zones(1000);
            started.send(std::fs::canonicalize("/proc/thread-self/stat").unwrap()).unwrap();
            drop(cache.lock().unwrap());
        });
        let status = has_started.recv().unwrap();
        for _ in 0..20 {
            thread::sleep(Duration::from_millis(1));
            while !std::fs::read_to_string(&status).unwrap().contains(") S") {}
        }
    });
}

/// Events of every kind, live and hot, none of which may raise a floating-point flag.
#[cfg(target_os = "linux")]
fn keeps_float_flags() {
    unsafe extern "C" {
        safe fn feclearexcept(flags: i32) -> i32;
        safe fn fetestexcept(flags: i32) -> i32;
    }
    const ALL: i32 = -1;
    feclearexcept(ALL);
    profile_scope!("outer");
    for i in 0..1000_u64 {
        profile_scope!(domain: "Other", "work");
        profile_log!("literal");
        profile_log!("formatted {i}");
        profile_value!("time", Duration::from_nanos(i));
        profile_plot!("time", Duration::from_nanos(i));
        profile_plot!("huge", u64::MAX - i);
        profile_plot!("float", 0.1);
        profile_range!("range").end();
    }
    assert_eq!(fetestexcept(ALL), 0);
}

/// Sends itself the signal with that number, from inside a hot zone and a range.
#[cfg(unix)]
fn hot_until_signal() {
    let signal = number() as i32;
    let _range = profile_range!("request");
    profile_scope!("outer");
    for i in 0..=1000 {
        profile_scope!("work");
        if i == 1000 {
            // SAFETY: it takes two numbers.
            unsafe { libc::kill(std::process::id() as i32, signal) };
            thread::sleep(Duration::from_secs(100));
        }
    }
}

/// Logs that many megabytes between two pauses, and then goes on normally.
fn floods() {
    profile_scope!("outer");
    pause("connected");
    // Hard to compress, or the socket would swallow it all.
    let mut state = 1_u64;
    let mut letter = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        char::from(b'0' + (state >> 58) as u8)
    };
    let texts: Vec<String> = (0..4).map(|_| (0..50_000).map(|_| letter()).collect()).collect();
    for text in texts.iter().cycle().take(20 * number() as usize) {
        anyprof::profile_log!("{text}");
    }
    pause("flooded");
    assert!(anyprof::wait_for_profiler(Duration::from_secs(100)));
    zones(1000);
}
