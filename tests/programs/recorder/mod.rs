//! Programs for the recorder's own tests.

#[path = "../../../examples/frame_loop.rs"]
mod frame_loop;
mod parallel;
#[cfg(all(feature = "attributes", feature = "locks"))]
#[path = "../../../examples/service.rs"]
mod service;
mod steps;
mod tasks;
mod tiny;

use std::thread;
use std::time::{Duration, Instant};

use anyprof::{Level, profile_log, profile_plot, profile_scope, profile_zone};

use crate::calls::zones;
use crate::number;

pub const PROGRAMS: crate::Programs = &[
    ("hard_to_print", hard_to_print),
    ("recurses", recurses),
    ("timed", timed),
    ("too_many_rows", too_many_rows),
    ("reports_midway", reports_midway),
    ("only_chatter", || profile_log!("nothing that a report shows")),
    ("takes_reports", takes_reports),
    ("frame_loop", frame_loop::main),
    #[cfg(all(feature = "attributes", feature = "locks"))]
    ("service", || service::main().unwrap()),
    ("one_straggler", parallel::one_straggler),
    ("stragglers_take_turns", parallel::stragglers_take_turns),
    ("overlapping_siblings", parallel::overlapping_siblings),
    ("steals_work", parallel::steals_work),
    ("outlives_its_parent", parallel::outlives_its_parent),
    #[cfg(feature = "locks")]
    ("holds_a_lock", parallel::holds_a_lock),
    ("pauses_a_loop", steps::pauses_a_loop),
    ("spikes_in_plots", steps::spikes_in_plots),
    ("one_slow_step", steps::one_slow_step),
    ("slow_frames", steps::slow_frames),
    ("computes_and_waits", steps::computes_and_waits),
    ("awaits_in_a_zone", tasks::awaits_in_a_zone),
    ("futures_of_all_fates", tasks::futures_of_all_fates),
    #[cfg(feature = "tracing")]
    ("instrumented_futures", tasks::instrumented_futures),
    ("tiny_with_a_slow_call", tiny::with_a_slow_call),
    ("tiny_then_slow", tiny::then_slow),
    ("tiny_in_every_way", tiny::in_every_way),
    #[cfg(unix)]
    ("dies_of_sigpipe", dies_of_sigpipe),
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    ("short_threads", || heap_growth(short_threads)),
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    ("steady_events", || heap_growth(steady_events)),
];

fn nap(ms: u64) {
    thread::sleep(Duration::from_millis(ms));
}

fn rest() {
    nap(5);
}

/// Long names, wide characters, a deep tree, a pool and many siblings.
fn hard_to_print() {
    fn descend(level: u32) {
        profile_scope!(format!("level_{level}").as_str());
        if level < 16 { descend(level + 1) } else { rest() }
    }
    profile_scope!("main");
    for end in ["stiffness", "mass"] {
        profile_scope!(format!("{}::{end}", ["FiniteElementAssembler"; 10].join("::")).as_str());
        rest();
    }
    {
        profile_scope!("行列を組み立てて連立一次方程式を解く❤️❤️❤️❤️❤️❤️🦀");
        rest();
    }
    descend(1);
    {
        profile_scope!("siblings");
        (0..100).for_each(|i| profile_zone!(format!("sibling {i}").as_str()).end());
        rest();
    }
    let task = || {
        profile_scope!("task");
        rest();
    };
    let pool: Vec<_> = (0..4).map(|_| thread::spawn(task)).collect();
    pool.into_iter().for_each(|worker| worker.join().unwrap());
    for step in 0..1000 {
        profile_plot!("relative residual of the pressure solve", 0.98f64.powi(step));
        profile_plot!("step", step + 1);
    }
    for cell in 0..100 {
        profile_log!(level: Level::Warn, "cell {cell} is inverted");
    }
    profile_log!(level: Level::Error, "{}", "収束しません".repeat(30));
}

fn recurses() {
    fn even(depth: u64) {
        profile_scope!("even");
        if depth > 1 { odd(depth - 1) } else { rest() }
    }
    fn odd(depth: u64) {
        profile_scope!("odd");
        if depth > 1 { even(depth - 1) } else { rest() }
    }
    even(number());
}

/// For each of that many zones, prints its nanoseconds by `Instant` from inside and from outside.
fn timed() {
    profile_scope!("outer");
    let time = |i: u64| {
        let before = Instant::now();
        let zone = profile_zone!("spin");
        let start = Instant::now();
        while start.elapsed() < Duration::from_micros(100 + i * 7919 % 900) {}
        let inside = start.elapsed();
        zone.end();
        (inside, before.elapsed())
    };
    for (inside, outside) in (0..number()).map(time).collect::<Vec<_>>() {
        println!("{} {}", inside.as_nanos(), outside.as_nanos());
    }
}

fn too_many_rows() {
    let names: Vec<_> = (0..260).map(|i| i.to_string()).collect();
    for outer in &names {
        profile_scope!(outer.as_str());
        names.iter().for_each(|inner| profile_zone!(inner.as_str()).end());
    }
}

/// Prints a report from inside a zone, as text and then as JSON, and works on.
fn reports_midway() {
    profile_scope!("outer");
    thread::spawn(|| zones(7)).join().unwrap();
    zones(10);
    let report = anyprof::report();
    print!("{report}\0{}", report.json());
    zones(10);
}

/// Takes two reports from inside a zone and a range, and prints each as JSON.
fn takes_reports() {
    profile_scope!("outer");
    let _range = anyprof::profile_range!("connection");
    for (calls, rest_ms) in [(10, 200), (3, 20)] {
        zones(calls);
        nap(rest_ms);
        profile_log!(level: Level::Warn, "after {calls} calls");
        let report = anyprof::take_report();
        let rows: Vec<_> = report.zones().map(|row| (row.name, row.depth, row.calls)).collect();
        assert_eq!(rows, [("outer", 0, 1), ("work", 1, calls)]);
        assert!(report.ranges().map(|row| (row.name, row.open)).eq([("connection", 1)]));
        assert!(report.zones().all(|row| row.wall <= report.elapsed()));
        print!("{}\0", report.json());
    }
    zones(1);
}

/// Takes the default action on `SIGPIPE`, as many command-line tools do.
#[cfg(unix)]
fn dies_of_sigpipe() {
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    zones(1);
}

/// Prints how many bytes of heap that many rounds of `work` keep, after a tenth as many to warm up.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn heap_growth(work: fn(u64)) {
    let heap_after = |rounds| {
        work(rounds);
        anyprof::flush();
        // SAFETY: it has no arguments and cannot fail.
        let heap = unsafe { libc::mallinfo2() };
        heap.uordblks + heap.hblkhd
    };
    let warm = heap_after(number() / 10);
    println!("{}", heap_after(number()).saturating_sub(warm));
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn short_threads(count: u64) {
    (0..count).for_each(|_| thread::spawn(|| steady_events(1)).join().unwrap());
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn steady_events(count: u64) {
    for i in 0..count {
        profile_scope!("event {i}");
        profile_plot!("count", i);
        profile_log!(level: Level::Warn, "warning {i}");
        anyprof::profile_range!("range").end();
    }
}
