//! Work that is spread over threads. It sleeps, so that it overlaps on any number of cores.

use std::sync::Barrier;
use std::thread;
use std::time::Instant;

use anyprof::{current_zone, profile_range, profile_scope};

use super::nap;

/// Runs `work` on four new threads, named "worker 0" to "worker 3".
fn on_workers(work: impl Fn(u64) + Sync) {
    thread::scope(|scope| {
        for index in 0..4 {
            let (worker, work) = (thread::Builder::new().name(format!("worker {index}")), &work);
            worker.spawn_scoped(scope, move || work(index)).unwrap();
        }
    });
}

pub fn one_straggler() {
    profile_scope!("solve");
    for _ in 0..3 {
        let parent = current_zone();
        on_workers(|index| {
            profile_scope!(parent: parent, "chunk");
            nap(if index == 2 { 150 } else { 10 });
        });
    }
}

/// Each worker is the slow one in one round of four, and none names a parent.
pub fn stragglers_take_turns() {
    let barrier = Barrier::new(4);
    on_workers(|index| {
        for round in 0..4 {
            barrier.wait();
            profile_scope!("chunk");
            nap(if index == round { 100 } else { 1 });
        }
    });
}

pub fn overlapping_siblings() {
    profile_scope!("solve");
    let (parent, barrier) = (current_zone(), Barrier::new(4));
    on_workers(|index| {
        profile_scope!(parent: parent, ["a", "b", "c", "d"][index as usize]);
        barrier.wait();
        nap(100);
    });
}

/// Two regions share a pool. Each of their tasks waits for others, and steals meanwhile.
pub fn steals_work() {
    use rayon::prelude::*;
    let region = |name: &str| {
        profile_scope!(name);
        let parent = current_zone();
        (0..32).into_par_iter().with_max_len(1).for_each(|_| {
            profile_scope!(parent: parent, "task");
            rayon::yield_now();
            rayon::join(|| nap(1), || nap(2));
        });
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let start = Instant::now();
    pool.scope(|scope| {
        let root = anyprof::ZoneHandle::NONE;
        for name in ["left", "right"] {
            scope.spawn(move |_| {
                profile_scope!(parent: root, "job");
                region(name);
            });
        }
    });
    println!("{}", start.elapsed().as_nanos());
}

pub fn outlives_its_parent() {
    let parent = {
        profile_scope!("submit");
        nap(30);
        current_zone()
    };
    let _upload = profile_range!(parent: parent, "upload");
    profile_scope!(parent: parent, "background job");
    nap(100);
}

#[cfg(feature = "locks")]
pub fn holds_a_lock() {
    use std::time::Duration;
    static CACHE: anyprof::sync::Mutex<u32> = anyprof::sync::Mutex::named("cache", 0);
    let look_up = || {
        profile_scope!("look up");
        *CACHE.lock().unwrap() += 1;
    };
    (0..1000).for_each(|_| look_up());
    thread::scope(|scope| {
        profile_scope!("refresh");
        let _held = CACHE.lock().unwrap();
        scope.spawn(look_up);
        while anyprof::report().zones().all(|zone| zone.name != "wait for cache") {
            thread::sleep(Duration::from_millis(1));
        }
        nap(100);
    });
}
