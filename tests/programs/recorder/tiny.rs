//! Zones that are hot and tiny, and so move to the coarse clock.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyprof::{current_zone, profile_scope};

use super::nap;

fn term(slow_ms: u64) {
    profile_scope!("term");
    if black_box(slow_ms) > 0 {
        nap(slow_ms);
    }
}

/// Calls `term` until the report says that some calls were not timed, and gives their number.
fn until_coarse() -> u64 {
    let (start, mut calls) = (Instant::now(), 0);
    let is_exact =
        std::env::var_os("ANYPROF_EXACT").or(std::env::var_os("ANYPROF_TRACE")).is_some();
    loop {
        (0..100_000).for_each(|_| term(0));
        calls += 100_000;
        let is_coarse = anyprof::report().zones().any(|zone| !zone.error.is_zero());
        if is_coarse || is_exact || start.elapsed() > Duration::from_secs(30) {
            return calls;
        }
    }
}

/// Prints the number of calls, and then that of the slow one.
pub fn with_a_slow_call() {
    profile_scope!("sum");
    let before = until_coarse();
    for call in 1..=200_000 {
        term(if call == 150_001 { 700 } else { 0 });
        profile_scope!("neighbour");
    }
    println!("{} {}", before + 200_000, before + 150_001);
}

/// Waits until the coarse clock's thread has stopped waking, and then makes slow calls.
pub fn then_slow() {
    let wakes = || {
        let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let mut statuses = threads.flat_map(|it| std::fs::read_to_string(it.path().join("status")));
        let status = statuses.find(|status| status.contains("anyprof-clock")).unwrap_or_default();
        status.lines().find(|line| line.starts_with("voluntary_ctxt")).map(str::to_owned)
    };
    until_coarse();
    (0..50_000).for_each(|_| term(0));
    let start = Instant::now();
    while {
        let before = wakes();
        nap(300);
        before != wakes()
    } {
        assert!(start.elapsed() < Duration::from_secs(60), "the coarse clock never rests");
    }
    drop(anyprof::take_report());
    (0..20).for_each(|_| term(2));
}

/// Tiny zones with two callers, a text, recursion, and a parent on another thread.
pub fn in_every_way() {
    fn descend(depth: u32) {
        profile_scope!("descend");
        if depth > 0 {
            descend(depth - 1);
        }
    }
    profile_scope!("main");
    let parent = current_zone();
    let round = move |round: u32| {
        {
            profile_scope!(parent: parent, "first");
            term(0);
        }
        profile_scope!(parent: parent, "second {round}");
        term(0);
        descend(round % 3);
    };
    let worker = std::thread::spawn(move || (0..90_000).for_each(round));
    for part in 0..9 {
        (part * 10_000..(part + 1) * 10_000).for_each(round);
        if part % 4 == 3 {
            anyprof::flush();
        }
    }
    worker.join().unwrap();
}
