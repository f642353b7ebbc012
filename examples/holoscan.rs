//! What Holoscan's profiler offers: a domain, numbered categories, predefined events and a switch.
//!
//! `cargo run --example holoscan --features recorder`

use anyprof::{Category, Color, profile_events, profile_scope};

const LIFECYCLE: Category = Category::numbered(1, "lifecycle");
const DATA: Category = Category::numbered(2, "data");

profile_events! {
    enum Event: { domain: "Holoscan", category: DATA } {
        Start => { color: Color::rgb(120, 120, 120), category: LIFECYCLE, "start" },
        Receive => { color: Color::rgb(0, 120, 255), "receive" },
        Compute => { color: Color::rgb(118, 185, 0), "compute" },
    }
}

fn receive(tick: u64) -> Vec<u64> {
    profile_scope!(Event::Receive);
    (tick..tick + 10_000).collect()
}

fn compute(samples: &[u64]) -> u64 {
    profile_scope!(Event::Compute);
    samples.iter().map(|sample| sample % 7).sum()
}

fn main() {
    let mut checksum = {
        profile_scope!(Event::Start);
        compute(&receive(0))
    };
    for tick in 0..20 {
        // Skips the warm-up. A zone reads the switch once, at its start.
        anyprof::set_enabled(tick >= 5);
        // A category can also be chosen at run time, such as one for each operator.
        let operator = if tick % 2 == 0 { (10, "left camera") } else { (11, "right camera") };
        profile_scope!(domain: "Holoscan", category: operator, "tick");
        checksum += compute(&receive(tick));
    }
    println!("checksum {checksum}");
}
