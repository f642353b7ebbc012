//! Zones around kernels of known names and lengths.

use std::time::Duration;

use anyprof::gpu::{self, Stream};
use anyprof::{profile_gpu_scope, profile_scope};
use anyprof_gpu_example::Result;
use cudarc::driver::sys::{self, CUgraphInstantiate_flags, CUstreamCaptureMode};

use crate::Gpu;

/// Each kernel under the range that its name says.
pub fn ranges(hot_zones: u32) -> Result {
    let gpu = Gpu::open()?;
    let stream = &gpu.stream;
    gpu::name_device(0, "card");
    gpu::name_stream(stream, "work");
    for _ in 0..3 {
        {
            profile_gpu_scope!(stream, "global");
            gpu.kernel("in_global")?.launch(stream, 10)?;
        }
        {
            profile_gpu_scope!(stream, domain: "Named", "named");
            gpu.kernel("in_domain")?.launch(stream, 10)?;
        }
        function(&gpu)?;
    }

    let (global, named) = (gpu.kernel("in_hot_global")?, gpu.kernel("in_hot_domain")?);
    let between = gpu.kernel("in_outer")?;
    profile_scope!("outer");
    for _ in 0..hot_zones {
        {
            profile_scope!("hot global");
            global.launch(stream, 0)?;
        }
        between.launch(stream, 0)?;
        profile_scope!(domain: "Named", "hot named");
        named.launch(stream, 0)?;
    }
    Ok(stream.synchronize()?)
}

fn function(gpu: &Gpu) -> Result {
    profile_scope!();
    gpu.kernel("in_function")?.launch(&gpu.stream, 10)
}

/// Zones of one kernel each, behind other work and on an idle stream.
pub fn durations() -> Result {
    let gpu = Gpu::open()?;
    for us in [100, 200, 1000, 10_000] {
        gpu.spin.launch(&gpu.stream, 20_000)?;
        (0..50).try_for_each(|_| gpu.timed(&gpu.stream, &format!("busy {us}"), us))?;
        for _ in 0..50 {
            gpu.stream.synchronize()?;
            gpu.timed(&gpu.stream, &format!("idle {us}"), us)?;
        }
    }
    Ok(gpu.stream.synchronize()?)
}

/// Four threads, each with nested zones on its own stream and more on one that they share.
pub fn streams() -> Result {
    let gpu = Gpu::open()?;
    gpu::name_device(0, "card");
    gpu::name_stream(&gpu.stream, "shared");
    let work = |index| -> Result {
        let own = gpu.context.new_stream()?;
        gpu::name_stream(&own, &format!("worker {index}"));
        for _ in 0..50 {
            profile_gpu_scope!(&own, "outer");
            gpu.timed(&own, "inner", 400)?;
            gpu.timed(&gpu.stream, "common", 10)?;
            gpu.spin.launch(&own, 100)?;
        }
        Ok(own.synchronize()?)
    };
    std::thread::scope(|scope| {
        let threads = [0, 1, 2, 3].map(|index| scope.spawn(move || work(index)));
        threads.into_iter().try_for_each(|thread| thread.join().expect("it does not panic"))
    })?;
    gpu.context.synchronize()?;

    // Each GPU zone must lie inside the host zone that waits for it, for seconds on end.
    for _ in 0..300 {
        std::thread::sleep(Duration::from_millis(10));
        profile_scope!("waits");
        {
            profile_gpu_scope!(Stream::DEFAULT, "awaited");
            gpu.spin.launch(&gpu.context.default_stream(), 100)?;
        }
        gpu.context.synchronize()?;
    }
    Ok(())
}

/// Captures three kernels in the strictest mode, while the profiler does all that it ever does.
pub fn capture() -> Result {
    let gpu = Gpu::open()?;
    let (stream, other) = (&gpu.stream, gpu.context.new_stream()?);
    let graph = {
        stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
        gpu::name_stream(stream, "graph");
        gpu::name_stream(&other, "other");
        for _ in 0..3 {
            gpu.timed(stream, "captured", 1000)?;
            gpu.timed(&other, "beside", 1000)?;
            std::thread::sleep(Duration::from_millis(120));
            gpu.timed(&other, "beside", 1000)?;
            anyprof::flush();
        }
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        stream.end_capture(flags)?.ok_or("the capture gave no graph")?
    };
    let mut nodes = 0;
    // SAFETY: the graph exists, and with no array the call only counts.
    unsafe { sys::cuGraphGetNodes(graph.cu_graph(), std::ptr::null_mut(), &mut nodes) }.result()?;
    println!("nodes {nodes}");
    for _ in 0..10 {
        profile_gpu_scope!(stream, "replay");
        graph.launch()?;
    }
    Ok(stream.synchronize()?)
}

/// The first zones of the process, and a flush, while a kernel of one second runs.
pub fn busy_stream() -> Result {
    let gpu = Gpu::open()?;
    gpu.spin.launch(&gpu.stream, 1_000_000)?;
    let blocker = gpu.stream.record_event(None)?;
    (0..100).try_for_each(|_| gpu.timed(&gpu.stream, "queued", 100))?;
    std::thread::sleep(Duration::from_millis(150));
    anyprof::flush();
    println!("waited {}", u8::from(blocker.is_complete()));
    Ok(gpu.stream.synchronize()?)
}
