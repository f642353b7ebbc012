//! The programs that `scripts/gpu-check` runs. It judges what they print and what tools record.

mod contexts;
mod cost;
mod lifetimes;
mod zones;

use std::sync::Arc;

use anyprof_gpu_example::{Result, compile, first_gpu};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaModule, CudaStream, LaunchConfig, PushKernelArg,
};

struct Gpu {
    context: Arc<CudaContext>,
    module: Arc<CudaModule>,
    stream: Arc<CudaStream>,
    spin: Kernel,
}

struct Kernel(CudaFunction);

impl Gpu {
    fn open() -> Result<Self> {
        Self::within(first_gpu()?)
    }

    fn within(context: Arc<CudaContext>) -> Result<Self> {
        let module = compile(&context, include_str!("kernels.cu"))?;
        let (stream, spin) = (context.new_stream()?, Kernel(module.load_function("spin")?));
        // The first launch is slow.
        spin.launch(&stream, 0)?;
        stream.synchronize()?;
        Ok(Self { context, module, stream, spin })
    }

    fn kernel(&self, name: &str) -> Result<Kernel> {
        Ok(Kernel(self.module.load_function(name)?))
    }

    /// A GPU zone around one kernel of `us` microseconds.
    fn timed(&self, stream: &CudaStream, name: &str, us: u64) -> Result {
        anyprof::profile_gpu_scope!(stream, name);
        self.spin.launch(stream, us)
    }
}

impl Kernel {
    fn launch(&self, stream: &CudaStream, us: u64) -> Result {
        let (ns, one) = (us * 1000, (1, 1, 1));
        let config = LaunchConfig { grid_dim: one, block_dim: one, shared_mem_bytes: 0 };
        // SAFETY: each kernel takes one such number, and touches no memory.
        unsafe { stream.launch_builder(&self.0).arg(&ns).launch(config) }?;
        Ok(())
    }
}

fn main() -> Result {
    match std::env::args().nth(1).unwrap_or_default().as_str() {
        "ranges" => zones::ranges(2000),
        "few-ranges" => zones::ranges(2),
        "durations" => zones::durations(),
        "streams" => zones::streams(),
        "capture" => zones::capture(),
        "busy-stream" => zones::busy_stream(),
        "per-thread" => contexts::per_thread_streams(),
        "legacy" => contexts::legacy_stream(),
        "green" => contexts::green_context(),
        "zone-cost" => cost::zone(),
        "launch-cost" => cost::launches(),
        "no-gpu" => lifetimes::no_gpu(),
        "return-early" => lifetimes::return_early(),
        "exit-early" => lifetimes::exit_early(),
        "short-streams" => lifetimes::short_streams(),
        "destroy-context" => lifetimes::lose_contexts(false),
        "reset-context" => lifetimes::lose_contexts(true),
        "crash" => lifetimes::crash(),
        other => Err(format!("no probe is called {other:?}").into()),
    }
}
