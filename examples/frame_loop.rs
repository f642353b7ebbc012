//! A game's frame loop with two planted hitches, which the report's slowest frames name.
//!
//! `cargo run --release --example frame_loop --features recorder`

use std::hint::black_box;
use std::time::Duration;

use anyprof::{profile_frame, profile_plot, profile_scope, profile_text, profile_value};

const FRAMES: u32 = 600;
const PARTICLES: usize = 20_000;

#[derive(Clone, Copy)]
struct Particle {
    height: f32,
    speed: f32,
}

fn physics(particles: &mut [Particle], frame: u32) {
    profile_scope!();
    // The first hitch: one explosion makes the solver take many small steps.
    let substeps = if frame == 350 { 800 } else { 8 };
    (0..substeps).for_each(|_| integrate(particles, 1.0 / 60.0 / substeps as f32));
}

fn integrate(particles: &mut [Particle], seconds: f32) {
    profile_scope!();
    profile_value!("steps", particles.len());
    for Particle { height, speed } in particles {
        *speed = if *height < 0.0 { speed.abs() } else { *speed - 9.81 * seconds };
        *height += *speed * seconds;
    }
}

fn draw(particles: &[Particle]) {
    profile_scope!();
    let mut column = [0u32; 64];
    for particle in particles {
        column[(particle.height as usize).min(column.len() - 1)] += 1;
    }
    profile_plot!("on the ground", black_box(column)[0]);
}

/// The second hitch: the frame waits for the disk, for which a sleep stands in.
fn autosave(slot: u32) {
    profile_scope!();
    profile_text!("slot {slot}");
    std::thread::sleep(Duration::from_millis(25));
}

/// Runs the loop.
pub fn main() {
    let particle = |index| Particle { height: (index % 50) as f32, speed: 0.0 };
    let mut particles: Vec<_> = (0..PARTICLES).map(particle).collect();
    for frame in 1..=FRAMES {
        profile_frame!();
        physics(&mut particles, frame);
        draw(&particles);
        if frame % 222 == 0 {
            autosave(frame / 222);
        }
    }
    profile_frame!();
}
