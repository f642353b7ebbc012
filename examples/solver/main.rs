//! Solves Poisson's equation on a square grid by conjugate gradients, on all cores.
//!
//! `cargo run --release --example solver --features recorder -- [POINTS PER SIDE]`

mod grid;

use std::process::ExitCode;

use anyprof::{Color, Level, profile_log, profile_plot, profile_scope, profile_text};

use crate::grid::Grid;

const TOLERANCE: f64 = 1e-9;

/// The solution and the number of steps, unless it fails to converge.
fn solve(grid: Grid, source: &[f64]) -> Option<(Vec<f64>, usize)> {
    profile_scope!();
    let mut solution = vec![0.0; source.len()];
    let mut image = solution.clone();
    let (mut residual, mut direction) = (source.to_vec(), source.to_vec());
    let initial = grid.dot(source, source);
    let mut squared = initial;

    for i in 1..=10 * grid.side {
        profile_scope!(color: Color::BLUE, "iteration");
        profile_text!("i = {i}");
        grid.laplacian(&direction, &mut image);
        let step = squared / grid.dot(&direction, &image);
        grid.combine(&mut solution, 1.0, step, &direction);
        grid.combine(&mut residual, 1.0, -step, &image);
        let previous = std::mem::replace(&mut squared, grid.dot(&residual, &residual));

        let relative = (squared / initial).sqrt();
        profile_plot!("residual", relative);
        if relative < TOLERANCE {
            profile_log!("converged after {i} steps at {relative:e}");
            return Some((solution, i));
        }
        grid.combine(&mut direction, squared / previous, 1.0, &residual);
    }
    profile_log!(level: Level::Error, "no convergence");
    None
}

fn main() -> ExitCode {
    let side = match std::env::args().nth(1).map_or(Ok(400), |side| side.trim().parse()) {
        Ok(side @ 1..=20_000) => side,
        _ => {
            eprintln!("usage: solver [POINTS PER SIDE, from 1 to 20000]");
            return ExitCode::from(2);
        }
    };
    let pool = rayon::ThreadPoolBuilder::new().thread_name(|index| format!("worker {index}"));
    pool.build_global().expect("the pool is built once");

    let grid = Grid { side };
    let Some((solution, steps)) = solve(grid, &grid.uniform_source()) else {
        eprintln!("no convergence");
        return ExitCode::FAILURE;
    };
    let peak = solution.into_iter().fold(0.0, f64::max);
    println!("{side} x {side} points: peak {peak:.6} after {steps} steps");
    ExitCode::SUCCESS
}
