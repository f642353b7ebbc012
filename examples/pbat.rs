//! What PBAT's `Profiling.h` offers: zones, logs, plots, frames and "is a viewer connected".
//!
//! `cargo run --example pbat --features recorder`

use anyprof::{
    profile_frame_range, profile_log, profile_plot, profile_scope, profile_text, profile_zone,
};

const TIME_STEP: f64 = 0.01;

/// Advances a row of unit springs, each given by its position and velocity.
fn integrate(springs: &mut [(f64, f64)]) {
    profile_scope!(); // named after the function
    profile_text!("{} springs", springs.len()); // on the current zone
    for (position, velocity) in springs {
        *velocity -= *position * TIME_STEP;
        *position += *velocity * TIME_STEP;
    }
}

fn energy(springs: &[(f64, f64)]) -> f64 {
    profile_scope!("total energy");
    springs.iter().map(|(position, velocity)| (position.powi(2) + velocity.powi(2)) / 2.0).sum()
}

fn main() {
    let setup = profile_zone!("setup");
    let mut springs: Vec<_> = (0..10_000).map(|i| (f64::from(i).sin(), 0.0)).collect();
    setup.end();

    for step in 0..100 {
        let frame = profile_frame_range!("physics");
        integrate(&mut springs);
        frame.end();

        // Guards work that only a profiler needs. A macro's own arguments need no guard.
        if anyprof::is_recording() {
            profile_scope!("diagnose step {step}");
            let energy = energy(&springs);
            profile_plot!("energy", energy);
            profile_log!("step {step} has energy {energy:.3}");
        }
    }
    println!("final energy {:.3}", energy(&springs));
}
