//! `workload NAME SIZE` does one kind of work, and prints what the process needed for it.

use std::error::Error;
use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

use anyprof::{profile_log, profile_plot, profile_range, profile_scope};

fn zones(count: usize) {
    for i in 0..count {
        profile_scope!("zone");
        black_box(i);
    }
}

fn nested_zones(count: usize) {
    profile_scope!();
    zones(count);
}

/// The same with the tool's own crate.
#[cfg(any(feature = "nvtx", feature = "tracy"))]
fn peer_zones(count: usize) {
    for i in 0..count {
        #[cfg(feature = "nvtx")]
        let _zone = nvtx::LocalRange::new(c"zone");
        #[cfg(feature = "tracy")]
        let _zone = tracy_client::span!("zone");
        black_box(i);
    }
}

fn threads_in_turn(count: usize) {
    for _ in 0..count {
        thread::scope(|scope| drop(scope.spawn(|| zones(10))));
    }
}

fn threads_at_once(count: usize) {
    let all_alive = Barrier::new(count);
    thread::scope(|scope| {
        for _ in 0..count {
            scope.spawn(|| {
                zones(100);
                profile_log!("thread of {count}");
                all_alive.wait();
            });
        }
    });
}

fn names(count: usize) {
    for i in 0..count {
        profile_scope!(format!("name {i}"));
    }
}

/// Every pair of names has a row of its own in the report.
fn rows(count: usize, calls: usize, length: Duration) {
    let names: Vec<String> = (0..count.isqrt()).map(|i| format!("name {i}")).collect();
    for outer in &names {
        profile_scope!(outer);
        for inner in &names {
            for _ in 0..calls {
                profile_scope!(inner);
                let start = Instant::now();
                while start.elapsed() < length {}
            }
        }
    }
}

fn depth(levels: usize) {
    fn descend(levels: usize) {
        profile_scope!();
        if levels > 1 {
            descend(black_box(levels - 1));
        }
    }
    (0..50).for_each(|_| descend(levels));
}

fn text(bytes: usize) {
    let text = "x".repeat(bytes);
    (0..1000).for_each(|_| profile_log!(text));
}

fn samples(count: usize) {
    profile_scope!();
    (0..count).for_each(|i| profile_plot!("plot", i));
}

fn open_ranges(count: usize) {
    black_box((0..count).map(|_| profile_range!("range")).collect::<Vec<_>>());
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, name, size] = &arguments[..] else { return Err("usage: NAME SIZE".into()) };
    let work = match name.as_str() {
        "zones" => zones,
        "nested-zones" => nested_zones,
        #[cfg(any(feature = "nvtx", feature = "tracy"))]
        "peer-zones" => peer_zones,
        "threads-in-turn" => threads_in_turn,
        "threads-at-once" => threads_at_once,
        "names" => names,
        "rows" => |count| rows(count, 1, Duration::ZERO),
        "busy-rows" => |count| rows(count, 5000, Duration::from_micros(1)),
        "depth" => depth,
        "text" => text,
        "samples" => samples,
        "open-ranges" => open_ranges,
        _ => return Err(format!("no workload is named {name}").into()),
    };
    let size = size.parse()?;
    println!("first event: {} ms", milliseconds(|| zones(1)));
    let delivered = || {
        work(size);
        // Delivery to a tool takes a fixed time, which would hide the growth.
        if cfg!(feature = "recorder") {
            anyprof::flush();
            black_box(anyprof::report().to_string());
        }
    };
    println!("work: {} ms", milliseconds(delivered));
    print!("{}", std::fs::read_to_string("/proc/self/status")?);
    Ok(())
}
