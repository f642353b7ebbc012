//! Programs with zones that fire often enough to be batched, or to build up a backlog.

use std::thread;
use std::time::{Duration, Instant};

use anyprof::{Color, profile_plot, profile_scope, profile_text, profile_value};

use crate::calls::zones;
use crate::{number, pause};

pub const PROGRAMS: crate::Programs = &[
    ("hot_mix", hot_mix),
    ("hot_then_parent", hot_then_parent),
    ("triggered", triggered),
    ("pauses_after", pauses_after),
    ("pauses_flushed", || pauses_after_call(anyprof::flush)),
    ("pauses_switched_off", || pauses_after_call(|| anyprof::set_enabled(false))),
    ("floods", floods),
];

/// Hot zones of every kind, on two threads.
fn hot_mix() {
    let body = || {
        profile_scope!("outer");
        for i in 0..1500_u32 {
            profile_scope!("row");
            zones(2);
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
    for i in 0..3000 {
        profile_plot!("integer", i - 5);
        profile_plot!("float", f64::from(i) / 4.0);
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
