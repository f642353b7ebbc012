//! What zones cost the host. Prints nanoseconds per step for each rival.

use std::time::{Duration, Instant};

use anyprof::{profile_gpu_scope, profile_scope};
use anyprof_gpu_example::Result;
use cudarc::driver::sys::{self, CUevent_flags};

use crate::Gpu;

/// Few enough to fit the driver's queue, so that the host never waits for the GPU.
const STEPS: usize = 200;

type Rival<'a> = (&'a str, &'a dyn Fn(usize) -> Result);

/// The rivals take turns of `bursts` times `STEPS` steps. Each gets the median of its turns' means.
fn compare(gpu: &Gpu, turns: usize, bursts: usize, rivals: &[Rival<'_>]) -> Result {
    let mut means = vec![Vec::new(); rivals.len()];
    for _ in 0..turns {
        for ((_, step), means) in rivals.iter().zip(&mut means) {
            let burst = |_| -> Result<Duration> {
                let start = Instant::now();
                (0..STEPS).try_for_each(step)?;
                let spent = start.elapsed();
                Ok(gpu.stream.synchronize().map(|()| spent)?)
            };
            let spent = (0..bursts).map(burst).sum::<Result<Duration>>()?;
            means.push(spent.as_nanos() / (bursts * STEPS) as u128);
            // So that no rival pays for collecting another's events.
            anyprof::flush();
        }
    }
    for ((name, _), means) in rivals.iter().zip(&mut means) {
        means.sort_unstable();
        println!("{name} {}", means[turns / 2]);
    }
    Ok(())
}

/// Empty zones, against two records on events from a pool, or on one pair of events. A turn is long
/// enough to include the time for which the collector holds the driver's lock.
pub fn zone() -> Result {
    let gpu = Gpu::open()?;
    let stream = gpu.stream.cu_stream();
    let event = |_| gpu.context.new_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
    let events = (0..2 * STEPS).map(event).collect::<std::result::Result<Vec<_>, _>>()?;
    let pooled = |step: usize| {
        for event in &events[2 * step..][..2] {
            // SAFETY: both handles exist.
            unsafe { sys::cuEventRecord(event.cu_event(), stream) }.result()?;
        }
        Ok(())
    };
    let zone = |_| {
        profile_gpu_scope!(&gpu.stream, "empty");
        Ok(())
    };
    compare(&gpu, 21, 50, &[("pooled", &pooled), ("pair", &|_| pooled(0)), ("zone", &zone)])
}

/// A launch-bound loop, with a range around each launch of an empty kernel.
pub fn launches() -> Result {
    let gpu = Gpu::open()?;
    let plain = |_| gpu.spin.launch(&gpu.stream, 0);
    let scope = |step| {
        profile_scope!("scope");
        plain(step)
    };
    let gpu_scope = |step| {
        profile_gpu_scope!(&gpu.stream, "GPU scope");
        plain(step)
    };
    let peer = |step| {
        let _range = nvtx::LocalRange::new(c"peer");
        plain(step)
    };
    profile_scope!("loop");
    let rivals: [Rival<'_>; 4] = [
        ("plain", &plain),
        ("profile_scope", &scope),
        ("profile_gpu_scope", &gpu_scope),
        ("nvtx::LocalRange", &peer),
    ];
    compare(&gpu, 51, 2, &rivals)
}
