//! The streams whose meaning depends on a thread or a context.

use std::ptr::null_mut;

use anyprof::gpu::{self, Stream};
use anyprof::profile_gpu_scope;
use anyprof_gpu_example::Result;
use cudarc::driver::sys::{self, CUdevResourceType, CUgreenCtxCreate_flags, CUstream_flags};

use crate::Gpu;

const ZONES: usize = 20;
const KERNEL_US: u64 = 1000;

/// Works like a program that is built with per-thread default streams, while a blocking stream runs
/// a kernel of two seconds. One event on the legacy stream would put all later work behind that.
pub fn per_thread_streams() -> Result {
    let gpu = Gpu::open()?;
    let mut blocking = null_mut();
    // SAFETY: the new stream belongs to this context, and is never destroyed.
    let blocking = unsafe {
        sys::cuStreamCreate(&mut blocking, CUstream_flags::CU_STREAM_DEFAULT as u32).result()?;
        gpu.context.wrap_borrowed_stream(blocking)
    };
    let own = gpu.context.per_thread_stream();
    gpu.spin.launch(&own, 0)?;
    own.synchronize()?;
    gpu.spin.launch(&blocking, 2_000_000)?;
    let blocker = blocking.record_event(None)?;
    for (stream, name) in [(Stream::DEFAULT, "null"), (Stream::PER_THREAD, "own")] {
        for _ in 0..ZONES {
            profile_gpu_scope!(stream, name);
            gpu.spin.launch(&own, KERNEL_US)?;
        }
    }
    own.synchronize()?;
    println!("waited {}", u8::from(blocker.is_complete()));
    Ok(blocking.synchronize()?)
}

/// Work on the legacy stream, named by null and by cudarc. A new thread has no context current.
pub fn legacy_stream() -> Result {
    let gpu = Gpu::open()?;
    let legacy = gpu.context.default_stream();
    for _ in 0..ZONES {
        profile_gpu_scope!(Stream::DEFAULT, "null");
        gpu.spin.launch(&legacy, KERNEL_US)?;
    }
    let work = || (0..ZONES).try_for_each(|_| gpu.timed(&legacy, "cudarc", KERNEL_US));
    std::thread::scope(|scope| scope.spawn(work).join().expect("it does not panic"))?;
    Ok(gpu.context.synchronize()?)
}

/// Zones on a stream of a green context, which has a part of the GPU.
pub fn green_context() -> Result {
    let gpu = Gpu::open()?;
    let device = gpu.context.cu_device();
    // SAFETY: every pointer is to a local of the type that the call fills in, all zeros are a valid
    // resource, and the stream is never destroyed.
    let stream = unsafe {
        let [mut whole, mut part]: [sys::CUdevResource; 2] = std::mem::zeroed();
        let (mut description, mut green, mut stream) = (null_mut(), null_mut(), null_mut());
        let cores = CUdevResourceType::CU_DEV_RESOURCE_TYPE_SM;
        sys::cuDeviceGetDevResource(device, &mut whole, cores).result()?;
        sys::cuDevSmResourceSplitByCount(&mut part, &mut 1, &whole, null_mut(), 0, 16).result()?;
        sys::cuDevResourceGenerateDesc(&mut description, &mut part, 1).result()?;
        let flags = CUgreenCtxCreate_flags::CU_GREEN_CTX_DEFAULT_STREAM as u32;
        sys::cuGreenCtxCreate(&mut green, description, device, flags).result()?;
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        sys::cuGreenCtxStreamCreate(&mut stream, green, flags, 0).result()?;
        gpu.context.wrap_borrowed_stream(stream)
    };
    gpu::name_stream(&stream, "green");
    (0..ZONES).try_for_each(|_| gpu.timed(&stream, "inside", KERNEL_US))?;
    Ok(stream.synchronize()?)
}
