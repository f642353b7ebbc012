//! Programs for what only Tracy has.

#[cfg(unix)]
mod descriptors;
#[cfg(feature = "locks")]
mod locks;

use std::thread;
use std::time::Duration;

use anyprof::{
    Unit, profile_frame, profile_frame_range, profile_log, profile_plot, profile_range,
    profile_scope, profile_text, profile_value,
};
use tracy_client::{Client, span};

use crate::calls::zones;

pub const PROGRAMS: crate::Programs = &[
    ("own_client_first", own_client_first),
    ("own_client_later", own_client_later),
    ("call_stacks", call_stacks),
    ("interleaved", interleaved),
    ("streams", streams),
    ("many_ranges", many_ranges),
    ("many_notes", many_notes),
    ("measures", measures),
    ("stays_open", stays_open),
    ("parked_in_their_zone", parked_in_their_zone),
    #[cfg(unix)]
    ("closes_all", descriptors::closes_all),
    #[cfg(feature = "locks")]
    ("tracy_locks", locks::uses_locks),
];

fn own_client_first() {
    let _client = Client::start();
    crate::pause("started");
    both();
}

fn own_client_later() {
    let _ = anyprof::is_recording();
    let _client = Client::start();
    crate::pause("started");
    both();
}

fn both() {
    assert!(anyprof::wait_for_profiler(Duration::from_secs(100)));
    profile_scope!("ours");
    let _theirs = span!("theirs");
    zones(1000);
}

/// Also keeps a core busy for long enough to be sampled.
fn call_stacks() {
    profile_scope!(callstack: 8, "with stack");
    profile_scope!("without");
    let start = std::time::Instant::now();
    while start.elapsed().as_millis() < 300 {}
}

/// Tracy numbers the zones that begin through its C API.
fn next_zone_id() -> u32 {
    use tracy_client::sys;
    let text = c"counter".as_ptr();
    let place = sys::___tracy_source_location_data {
        name: text,
        function: text,
        file: text,
        line: 1,
        color: 0,
    };
    // SAFETY: the client runs, and the location is never freed.
    unsafe {
        let zone = sys::___tracy_emit_zone_begin(Box::leak(Box::new(place)), 1);
        sys::___tracy_emit_zone_end(zone);
        zone.id
    }
}

/// Mixes our events with tracy-client's on two threads. A round is 9 items, so each kind meets the
/// end of a block of the queue. It prints how many of our zones began through the C API.
fn interleaved() {
    assert!(anyprof::is_recording());
    let (_client, rounds, first_id) = (Client::start(), crate::number(), next_zone_id());
    let work = || {
        for round in 0..rounds {
            profile_scope!("ours");
            profile_value!(round);
            profile_text!("round {round}");
            let _theirs = span!("theirs");
            profile_scope!("inner");
            profile_plot!("round", round);
        }
    };
    thread::scope(|scope| {
        scope.spawn(work);
        work();
    });
    println!("{}", u64::from(next_zone_id() - first_id - 1) - 2 * rounds);
}

/// Records everything that lasts, with or without a viewer, until stdin ends.
fn streams() {
    static IS_DONE: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    #[cfg(feature = "locks")]
    static LOCK: anyprof::sync::Mutex<()> = anyprof::sync::Mutex::named("shared", ());
    let work = || {
        while !IS_DONE.load(std::sync::atomic::Ordering::Relaxed) {
            profile_scope!("outer");
            let _ranges = (profile_range!("range"), profile_frame_range!("step"));
            #[cfg(feature = "locks")]
            let _held = LOCK.lock();
            zones(20);
            thread::sleep(Duration::from_millis(1));
            profile_text!("late");
        }
    };
    thread::scope(|scope| {
        scope.spawn(work);
        scope.spawn(work);
        crate::pause("streaming");
        IS_DONE.store(true, std::sync::atomic::Ordering::Relaxed);
    });
}

fn many_ranges() {
    (0..crate::number()).for_each(|_| profile_range!("request").end());
    zones(1000);
}

fn many_notes() {
    {
        profile_scope!("values");
        (0..10_000).for_each(|value| profile_value!(value));
    }
    {
        profile_scope!("texts");
        let text = " ".repeat(10_000);
        (0..100).for_each(|_| profile_text!("{text}"));
    }
    profile_scope!("next");
    profile_value!(1);
}

fn measures() {
    profile_scope!("kernel");
    profile_value!("flop", 512);
    profile_value!(unit: Unit::Bytes, "read", 4096);
    profile_value!("waited", Duration::from_micros(1500));
    profile_value!(-0.5);
    profile_plot!("latency", Duration::from_millis(250));
    profile_plot!(domain: "fluid", "residual", 1);
    profile_plot!(domain: "solid", "residual", 2);
    profile_frame!("step");
    profile_frame_range!("step").end();
    (0..3).for_each(|_| profile_log!("literal"));
}

/// Stays inside a zone and a range, with another thread inside a zone, until it is signalled.
fn stays_open() {
    profile_scope!("serve");
    let _hung = profile_range!("hung");
    profile_range!("answered").end();
    let (started, has_started) = std::sync::mpsc::channel();
    thread::spawn(move || {
        profile_scope!("worker");
        zones(100_000);
        started.send(()).unwrap();
        loop {
            thread::park();
        }
    });
    has_started.recv().unwrap();
    crate::pause("serving");
}

fn parked_in_their_zone() {
    zones(1000);
    std::mem::forget(Client::start().span(tracy_client::span_location!("theirs"), 0));
}
