//! Programs that end, or lose a stream or a context, while events are in flight.

use std::time::Duration;

use anyprof::gpu::{self, Stream};
use anyprof::profile_gpu_scope;
use anyprof_gpu_example::{Result, first_gpu};
use cudarc::driver::sys;

use crate::Gpu;

pub fn no_gpu() -> Result {
    first_gpu().err().ok_or("there is a GPU")?;
    for _ in 0..10 {
        profile_gpu_scope!(Stream::DEFAULT, "host only");
    }
    Ok(())
}

/// Drops the stream and the last handle to the context with 200 ms of work queued.
pub fn return_early() -> Result {
    let gpu = Gpu::open()?;
    (0..20).try_for_each(|_| gpu.timed(&gpu.stream, "late", 10_000))
}

pub fn exit_early() -> Result {
    let gpu = Gpu::open()?;
    profile_gpu_scope!(&gpu.stream, "open");
    (0..20).try_for_each(|_| gpu.timed(&gpu.stream, "late", 10_000))?;
    std::process::exit(7)
}

/// Each stream is destroyed with its work queued, and the driver reuses the handles.
pub fn short_streams() -> Result {
    let gpu = Gpu::open()?;
    for round in 0..200 {
        let stream = gpu.context.new_stream()?;
        let is_named = round % 2 == 0;
        if is_named {
            gpu::name_stream(&stream, "named");
        }
        gpu.timed(&stream, if is_named { "on named" } else { "on unnamed" }, 500)?;
    }
    Ok(())
}

/// Ends a context again and again, at all points of the collector's cycle.
pub fn lose_contexts(is_primary: bool) -> Result {
    let device = first_gpu()?.cu_device();
    for round in 0..40 {
        // SAFETY: each handle is used only until its context ends.
        unsafe {
            let mut context = std::ptr::null_mut();
            if is_primary {
                sys::cuDevicePrimaryCtxRetain(&mut context, device).result()?;
                sys::cuCtxSetCurrent(context).result()?;
            } else {
                sys::cuCtxCreate_v2(&mut context, 0, device).result()?;
            }
            {
                profile_gpu_scope!(Stream::DEFAULT, "flushed");
            }
            sys::cuCtxSynchronize().result()?;
            anyprof::flush();

            profile_gpu_scope!(Stream::DEFAULT, "outlives");
            for _ in 0..5000 + 200 * round {
                profile_gpu_scope!(Stream::DEFAULT, "raced");
            }
            let end = if is_primary {
                sys::cuDevicePrimaryCtxReset_v2(device)
            } else {
                sys::cuCtxDestroy_v2(context)
            };
            end.result()?;
        }
    }
    Ok(())
}

/// A kernel fails. The program must still get that error, and its later zones stay on the host.
pub fn crash() -> Result {
    let gpu = Gpu::open()?;
    let crash = gpu.kernel("crash")?;
    {
        profile_gpu_scope!(&gpu.stream, "crashes");
        gpu.spin.launch(&gpu.stream, 10_000)?;
        crash.launch(&gpu.stream, 0)?;
    }
    std::thread::sleep(Duration::from_millis(500));
    for _ in 0..10 {
        profile_gpu_scope!(&gpu.stream, "afterwards");
    }
    println!("failed {}", u8::from(gpu.stream.synchronize().is_err()));
    Ok(())
}
