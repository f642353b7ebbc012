//! Programs that make each call, with ordinary and with odd arguments.

use std::thread;

use anyprof::{
    Color, Level, Unit, profile_events, profile_frame, profile_frame_range, profile_log,
    profile_plot, profile_range, profile_scope, profile_text, profile_thread, profile_value,
    profile_zone,
};

use crate::{number, pause};

pub const PROGRAMS: crate::Programs = &[
    ("every_call", every_call),
    ("zones", || zones(number())),
    ("out_of_order", out_of_order),
    ("odd_text", odd_text),
    ("diverges", diverges),
    ("many_names", many_names),
    ("tiny_zones", tiny_zones),
];

profile_events! {
    enum Stage: { domain: "Pipeline" } {
        Load => { color: Color::BLUE, category: (7, "input"), "load" },
        Store => { "store" },
    }
}

struct Solver;

impl Solver {
    fn step(&self, i: u32) {
        profile_scope!();
        profile_scope!(color: Color::RED, category: "math", "row {i}");
        profile_text!("i = {i}");
        profile_value!(40 + i);
    }
}

fn every_call() {
    profile_scope!("outer");
    (0..2).for_each(|i| Solver.step(i));
    profile_zone!(color: Color::BLACK, "guard").end();
    for stage in Stage::ALL {
        profile_scope!(stage);
    }
    profile_zone!(color: Color::GREEN, Stage::Load).end();

    profile_log!("plain");
    profile_log!(level: Level::Warn, color: Color::ORANGE, "{} is {:.1}", "half", 0.5);
    #[cfg(feature = "ufmt")]
    anyprof::profile_ulog!("cell {} of {}", 3, 10);

    for (residual, bytes) in [(0.5, 4096), (1e-12, -1_i64 << 40)] {
        profile_plot!("residual", residual);
        profile_plot!(unit: Unit::Bytes, step: true, "arena", bytes);
        profile_frame!();
        profile_frame!("time step");
        profile_frame_range!("physics").end();
    }
    let level = 2;
    profile_plot!("level {level}", 3);

    let (first, second) = (profile_range!("request {}", 1), profile_range!("100%s"));
    let worker = thread::Builder::new().name("rust name".into()).spawn(|| {
        profile_scope!("on worker");
        first.end();
    });
    worker.unwrap().join().unwrap();
    second.end();
    let renamed = thread::spawn(|| {
        profile_thread!("renamed {}", 1);
        profile_scope!("on renamed");
    });
    renamed.join().unwrap();
}

/// That many zones `work`, one after the other.
pub fn zones(count: u64) {
    for _ in 0..count {
        profile_scope!("work");
    }
}

fn out_of_order() {
    profile_scope!("outer");
    let (a, b) = (profile_zone!("a"), profile_zone!("b"));
    a.end();
    let c = profile_zone!("c");
    b.end();
    profile_scope!("inside c");
    c.end();
}

fn odd_text() {
    let odd = "nul\0 \"quote\" %s%n \\ line\nbreak \x1b[31m é漢🦀";
    let huge = "é".repeat(500_000);
    for text in [odd, &huge, ""] {
        profile_scope!(text);
        profile_text!("{text}");
        profile_log!(level: Level::Warn, "{text}");
        profile_plot!(text, 1);
        profile_range!(text).end();
    }
    profile_scope!("after");
}

fn diverges() {
    profile_scope!("solve");
    for residual in [1.0, 1e300, f64::INFINITY, f64::NAN, f64::NAN, 2.0] {
        profile_plot!("residual", residual);
    }
}

fn many_names() {
    profile_scope!("outer");
    for i in 0..100_000 {
        profile_scope!("formatted {i}");
        profile_scope!(format!("given {i}").as_str());
    }
    for i in 0..10_000 {
        profile_plot!("plot {i}", i);
    }
}

/// A phase whose dependency has far too many zones.
fn tiny_zones() {
    mod dependency {
        pub fn energy(speed: f64) -> f64 {
            anyprof::profile_scope!();
            speed * speed
        }
    }
    profile_scope!("phase");
    let speeds = (0..number()).map(|i| std::hint::black_box(i as f64));
    std::hint::black_box(speeds.map(dependency::energy).sum::<f64>());
    pause("computed");
}
