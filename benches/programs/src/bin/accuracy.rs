//! Times zones of 10 µs to 1 ms with `Instant`, and prints the exact figures and then the report.

use std::time::{Duration, Instant};

const ZONES: usize = 2000;

fn spin(length: Duration) -> u128 {
    anyprof::profile_scope!();
    let start = Instant::now();
    while start.elapsed() < length {}
    start.elapsed().as_nanos()
}

fn main() {
    let length = |i| Duration::from_secs_f64(1e-5 * 100f64.powf(i as f64 / ZONES as f64));
    let mut exact: Vec<u128> = (0..ZONES).map(length).map(spin).collect();
    exact.sort_unstable();
    println!("exact total: {}", exact.iter().sum::<u128>());
    for percent in [50, 95, 99] {
        println!("exact p{percent}: {}", exact[ZONES * percent / 100 - 1]);
    }
    println!("{}", anyprof::report().json());
}
