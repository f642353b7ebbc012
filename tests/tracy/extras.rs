//! Memory, call stacks, sampling, and other backends beside Tracy.

use std::alloc::System;
use std::hint::black_box;
use std::time::Duration;

use anyprof::ProfiledAllocator;
use testkit::tracy::{Port, Tap};
use testkit::{isolated, or_skip};

use crate::program;

#[global_allocator]
static ALLOCATOR: ProfiledAllocator<System> = ProfiledAllocator::new(System);

#[test]
fn allocations_reach_a_viewer_that_connects_late() {
    let allocates = isolated(|| {
        anyprof::profile_scope!("before the viewer");
        let mut early = black_box(vec![0_u8; 11_111]);
        println!("allocated");
        assert!(anyprof::wait_for_profiler(Duration::from_secs(100)));
        early.reserve_exact(22_222);
        let threads = [(); 4].map(|()| {
            std::thread::spawn(|| (0..1000).for_each(|_| drop(black_box(vec![1_u8; 4321]))))
        });
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
    let port = Port::free();
    let running = port.serve(allocates).start();
    running.wait_for_output("allocated");
    let capture = or_skip!(Tap::on(port.number)).finish();
    running.finish().succeeded();
    let count = |size| capture.allocated_sizes.iter().filter(|&&seen| seen == size).count();
    assert_eq!([11_111, 33_333, 4321].map(count), [0, 1, 4000]);
    // Nothing as large as the profiler's own buffers.
    assert_eq!(capture.allocated_sizes.iter().max(), Some(&33_333));
}

#[test]
fn only_a_zone_that_asks_has_a_call_stack() {
    let capture = or_skip!(crate::capture("call_stacks"));
    assert_eq!((capture.count("with stack/without"), capture.call_stacks), (1, 1));
}

#[test]
fn sampling_needs_both_the_feature_and_the_variable() {
    // Tracy samples only where tracefs is mounted, which a mount namespace of our own provides.
    let unshare = or_skip!(testkit::tool("tracefs"));
    let mounted = ["-m", "sh", "-c", "mount -t tracefs none /sys/kernel/tracing; exec \"$0\" $1"];
    let is_built = cfg!(feature = "tracy-sampling");
    for (value, asks) in [("", false), ("1", true)] {
        let program = program("call_stacks").env("ANYPROF_TRACY_SAMPLING", value);
        let (finished, capture) =
            or_skip!(testkit::tracy::capture(program.under(&unshare, &mounted)));
        assert_eq!(finished.succeeded().stderr.contains("`tracy-sampling`"), asks && !is_built);
        assert_eq!(capture.samples > 0, asks && is_built);
    }
}

#[test]
#[cfg(all(feature = "nvtx", feature = "recorder"))]
fn every_backend_gets_every_event_of_one_run() {
    let (nsys, port) = (or_skip!(testkit::nsys::Nsys::version("2026.1")), Port::free());
    let tap = or_skip!(Tap::on(port.number));
    let launcher = port.serve(nsys.launcher(program("hot_mix"), &[])).env_remove("ANYPROF");
    let finished = launcher.env("ANYPROF_TRACY_WAIT", "100s").run().succeeded();
    let (tracy, nvtx) = (tap.finish(), testkit::nsys::read(&finished));
    assert_eq!(tracy.count("outer/row/work"), 6000);
    assert_eq!((tracy.counts(), &tracy.plots), (nvtx.counts(), &nvtx.plots));
    let report = finished.stdout + &finished.stderr;
    assert!(report.lines().any(|row| row.contains("work") && row.contains(" 6000 ")), "{report}");
}
