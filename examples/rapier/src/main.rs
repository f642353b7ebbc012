//! Shows the zones inside unmodified rapier, which is instrumented with the `profiling` crate.
//!
//! `cargo run --release --features recorder`, in this folder.

use anyprof::{profile_frame, profile_plot, profile_scope};
use rapier3d::prelude::*;

const SIDE: u16 = 10;
const STEPS: usize = 200;

/// A block of balls above a floor.
fn build_world() -> PhysicsWorld {
    profile_scope!();
    let mut world = PhysicsWorld::new();
    world.insert(RigidBodyBuilder::fixed(), ColliderBuilder::cuboid(100.0, 0.1, 100.0));
    for index in 0..SIDE.pow(3) {
        let [x, y, z] = [index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE].map(f32::from);
        // Each layer is shifted a little, so that the columns topple.
        let position = Vector::new(x + 0.1 * y, y + 1.0, z);
        world.insert(RigidBodyBuilder::dynamic().translation(position), ColliderBuilder::ball(0.4));
    }
    world
}

/// rapier opens a zone for each body here, which costs more than the work inside it. The report
/// says so, and prints the filter that mutes it.
fn total_energy(world: &PhysicsWorld) -> f32 {
    profile_scope!();
    world.bodies.iter().map(|(_, body)| body.kinetic_energy()).sum()
}

fn main() -> Result<(), anyprof::Error> {
    anyprof::bridge::install()?;

    let mut world = build_world();
    let mut peak = 0.0;
    for _ in 0..STEPS {
        profile_scope!("time step");
        world.step();
        let energy = total_energy(&world);
        peak = energy.max(peak);
        profile_plot!("kinetic energy", energy);
        profile_frame!();
    }
    println!("peak kinetic energy {peak:.0} J in {STEPS} steps");
    Ok(())
}
