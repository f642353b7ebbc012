//! Loops of frames and steps.

use std::time::Duration;

use anyprof::{
    Unit, current_zone, profile_frame, profile_plot, profile_scope, profile_text, profile_value,
    set_enabled,
};

use super::nap;

pub fn pauses_a_loop() {
    profile_scope!("main");
    for frame in 0..=20 {
        if frame == 10 {
            set_enabled(false);
            nap(500);
            set_enabled(true);
        }
        nap(1);
        profile_frame!();
    }
}

pub fn spikes_in_plots() {
    for step in 0..10_000 {
        profile_plot!("dt", if step == 5003 { 100.0 } else { 1.0 });
        profile_plot!("energy", -1234.5678 + f64::from(step) * 1e-7);
        profile_plot!("latency", Duration::from_micros(1500));
    }
}

pub fn one_slow_step() {
    for step in 1..=30 {
        profile_scope!("step");
        profile_text!("t = {step}");
        profile_scope!("load {}", 10 * step);
        nap(if step == 17 { 400 } else { 0 });
        // Collecting the figures must not restart the numbering.
        anyprof::flush();
    }
}

/// Frame 20 has many more calls, frame 40 a slow worker, and frame 60 time in no zone of its own.
/// Each is cut in two by a flush, and the boundaries are inside a zone.
pub fn slow_frames() {
    profile_scope!("main");
    for frame in 0..=70 {
        for _ in 0..if frame == 20 { 100 } else { 1 } {
            profile_scope!("entity");
            nap(4);
        }
        {
            profile_scope!("physics");
            let parent = current_zone();
            let island = move || {
                profile_scope!(parent: parent, "island");
                nap(if frame == 40 { 400 } else { 0 });
            };
            std::thread::spawn(island).join().unwrap();
        }
        nap(if frame == 60 { 400 } else { 0 });
        anyprof::flush();
        profile_scope!("present");
        profile_frame!();
    }
}

pub fn computes_and_waits() {
    profile_scope!("main");
    for _ in 0..4 {
        profile_scope!("checkpoint");
        profile_value!(unit: Unit::Bytes, "written", 1u64 << 20);
        nap(25);
    }
    profile_scope!("kernel");
    for _ in 0..1000 {
        profile_value!("flop", 2000);
        profile_value!("flop", 0.5);
        profile_value!("flop", f64::NAN);
        (0..1000).for_each(|step| _ = std::hint::black_box(step));
    }
}
