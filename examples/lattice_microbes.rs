//! What Lattice Microbes' profiler offers: one table of event codes, begin and end by code, and a
//! built-in recorder. For timing on the GPU, see `examples/gpu`.
//!
//! `cargo run --example lattice_microbes --features recorder`

use anyprof::{profile_events, profile_zone};

profile_events! {
    enum Code {
        Simulation = 1 => { "simulation" },
        Diffusion = 10 => { "diffusion" },
        Reaction = 11 => { "reaction" },
    }
}

fn diffuse(lattice: &mut [f64]) {
    for left in 0..lattice.len() - 1 {
        let flow = 0.25 * (lattice[left] - lattice[left + 1]);
        lattice[left] -= flow;
        lattice[left + 1] += flow;
    }
}

fn react(lattice: &mut [f64]) {
    lattice.iter_mut().for_each(|amount| *amount *= 0.999);
}

fn main() {
    let mut lattice = vec![0.0; 10_000];
    lattice[5_000] = 1000.0;

    let simulation = profile_zone!(Code::Simulation);
    for _ in 0..100 {
        // The code is an ordinary value, so it can come from a schedule.
        for (code, stage) in [(Code::Diffusion, diffuse as fn(&mut [f64])), (Code::Reaction, react)]
        {
            let zone = profile_zone!(code);
            stage(&mut lattice);
            zone.end();
        }
    }
    simulation.end();

    println!("{:.1} molecules are left", lattice.iter().sum::<f64>());
    for &code in Code::ALL {
        println!("code {:2} is {}", code as u32, code.name());
    }
}
