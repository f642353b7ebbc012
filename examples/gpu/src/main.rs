//! Lets a hot square spread over a plate, by Jacobi sweeps on the GPU. One stream sweeps, while a
//! second measures the residual of a snapshot.
//!
//! `cargo run --release -- [POINTS PER SIDE]`

use std::process::ExitCode;
use std::sync::Arc;

use anyprof::{Color, gpu, profile_gpu_scope, profile_log, profile_plot, profile_scope};
use anyprof_gpu_example::{Result, compile, first_gpu};
use cudarc::driver::{CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg};

const TOLERANCE: f64 = 1e-8;
const SWEEPS_PER_ROUND: usize = 50;
const MOST_ROUNDS: usize = 200;

struct Plate {
    side: u32,
    compute: Arc<CudaStream>,
    monitor: Arc<CudaStream>,
    jacobi: CudaFunction,
    residual: CudaFunction,
    start: CudaSlice<f64>,
}

impl Plate {
    fn new(side: u32, start: &[f64]) -> Result<Self> {
        let context = first_gpu()?;
        profile_scope!();
        let module = compile(&context, include_str!("heat.cu"))?;
        let (compute, monitor) = (context.new_stream()?, context.new_stream()?);
        gpu::name_device(0, &context.name()?);
        gpu::name_stream(&compute, "compute");
        gpu::name_stream(&monitor, "monitor");
        let start = compute.clone_htod(start)?;
        let (jacobi, residual) =
            (module.load_function("jacobi")?, module.load_function("residual")?);
        Ok(Self { side, compute, monitor, jacobi, residual, start })
    }

    fn launch(
        &self,
        stream: &CudaStream,
        kernel: &CudaFunction,
        output: &mut CudaSlice<f64>,
        heat: &CudaSlice<f64>,
    ) -> Result {
        let mut launch = stream.launch_builder(kernel);
        launch.arg(output).arg(heat).arg(&self.start).arg(&self.side);
        // SAFETY: both kernels take these arguments, and stay inside the plate.
        unsafe { launch.launch(LaunchConfig::for_num_elems(self.side * self.side)) }?;
        Ok(())
    }

    fn relax(&self, heat: &mut CudaSlice<f64>, next: &mut CudaSlice<f64>) -> Result {
        profile_gpu_scope!(&self.compute, color: Color::BLUE, "relax");
        for _ in 0..SWEEPS_PER_ROUND {
            profile_gpu_scope!(&self.compute, "sweep");
            self.launch(&self.compute, &self.jacobi, next, heat)?;
            std::mem::swap(heat, next);
        }
        Ok(())
    }

    fn residual_norm(&self, heat: &CudaSlice<f64>) -> Result<f64> {
        let mut sum = self.monitor.alloc_zeros(1)?;
        {
            profile_gpu_scope!(&self.monitor, domain: "Monitor", "measure");
            self.launch(&self.monitor, &self.residual, &mut sum, heat)?;
        }
        Ok(self.monitor.clone_dtoh(&sum)?[0].sqrt())
    }

    /// The temperatures and the number of sweeps.
    fn solve(&self) -> Result<(Vec<f64>, usize)> {
        profile_scope!();
        let initial = self.residual_norm(&self.start)?;
        let (mut heat, mut next) = (self.start.try_clone()?, self.start.try_clone()?);
        let mut snapshot = self.start.try_clone()?;
        for round in 1..=MOST_ROUNDS {
            profile_scope!("round");
            self.compute.memcpy_dtod(&heat, &mut snapshot)?;
            self.monitor.join(&self.compute)?;
            self.relax(&mut heat, &mut next)?;
            let relative = self.residual_norm(&snapshot)? / initial;
            profile_plot!("residual", relative);
            if relative < TOLERANCE {
                profile_log!("converged after {round} rounds at {relative:e}");
                return Ok((self.compute.clone_dtoh(&heat)?, round * SWEEPS_PER_ROUND));
            }
        }
        Err("no convergence".into())
    }
}

fn run() -> Result {
    let argument = std::env::args().nth(1);
    let Ok(side @ 4..=20_000) = argument.map_or(Ok(4096), |side| side.trim().parse::<u32>()) else {
        return Err("usage: heat [POINTS PER SIDE, from 4 to 20000]".into());
    };
    let middle = side / 4..side / 4 * 3;
    let is_hot = |i| middle.contains(&(i % side)) && middle.contains(&(i / side));
    let start: Vec<_> = (0..side * side).map(|i| f64::from(is_hot(i))).collect();

    let (heat, sweeps) = Plate::new(side, &start)?.solve()?;
    let kept = heat.iter().sum::<f64>() / start.iter().sum::<f64>();
    println!("{side} x {side} points: {sweeps} sweeps, {kept:.6} of the heat kept");
    Ok(())
}

fn main() -> ExitCode {
    run()
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
