//! Runs loops of tiny zones, and prints a row for each: what it takes with no zones, and what the
//! report says. With the argument `busy`, other threads keep every core busy meanwhile.

use std::hint::black_box;
use std::thread;
use std::time::{Duration, Instant};

use anyprof::{profile_scope, take_report};

const CALLS: u64 = 8_000_000;

struct Loop {
    name: &'static str,
    /// How much work a call does.
    steps: fn(call: u64) -> u64,
    /// Whether that call is the measured zone, and not its neighbour.
    is_measured: fn(call: u64) -> bool,
}

/// A step takes about half a nanosecond.
#[rustfmt::skip]
const LOOPS: [Loop; 5] = [
    Loop { name: "nearly empty calls", steps: |_| 4, is_measured: |_| true },
    Loop { name: "even calls", steps: |_| 32, is_measured: |_| true },
    Loop { name: "one slow call in 10,000", steps: |call| if call % 10_000 == 0 { 400_000 } else { 32 }, is_measured: |_| true },
    Loop { name: "one very slow call", steps: |call| if call == CALLS / 2 { 30_000_000 } else { 32 }, is_measured: |_| true },
    Loop { name: "a quarter of each millisecond", steps: |_| 32, is_measured: |call| call % 48_000 < 12_000 },
];

fn work(steps: u64) {
    (0..steps).fold(1_u64, |product, _| black_box(product).wrapping_mul(31));
}

impl Loop {
    /// The time of the measured calls alone, and that of the longest.
    fn without_zones(&self) -> (Duration, Duration) {
        let calls = || (0..CALLS).filter(|&call| (self.is_measured)(call)).map(self.steps);
        let time = |run: &dyn Fn()| {
            let start = Instant::now();
            run();
            start.elapsed()
        };
        let most = calls().max().unwrap_or(0);
        (time(&|| calls().for_each(work)), time(&|| work(most)))
    }

    fn with_zones(&self) {
        profile_scope!("loop");
        for call in 0..CALLS {
            let steps = (self.steps)(call);
            if (self.is_measured)(call) {
                profile_scope!("measured");
                work(steps);
            } else {
                profile_scope!("neighbour");
                work(steps);
            }
        }
    }
}

fn main() {
    if std::env::args().any(|argument| argument == "busy") {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            thread::spawn(|| work(u64::MAX));
        }
    }
    let ms = |time: Duration| time.as_secs_f64() * 1e3;
    for each in LOOPS.map(black_box) {
        let (total, longest) = each.without_zones();
        each.with_zones();
        let report = take_report();
        let row = report.zones().find(|row| row.name == "measured").expect("the loop has run");
        let calls = (0..CALLS).filter(|&call| (each.is_measured)(call)).count();
        assert_eq!(row.calls, calls as u64);
        let (name, total, longest) = (each.name, ms(total), ms(longest));
        let (reported, error, max) = (ms(row.total), ms(row.error), ms(row.max));
        let whole = ms(report.zones().next().expect("the loop has run").wall);
        println!("{name}|{whole:.0}|{total:.0}|{reported:.0} ± {error:.0}|{longest:.1}|{max:.1}");
    }
}
