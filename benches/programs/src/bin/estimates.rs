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

/// A step takes four cycles.
#[rustfmt::skip]
const LOOPS: [Loop; 5] = [
    Loop { name: "nearly empty calls", steps: |_| 2, is_measured: |_| true },
    Loop { name: "even calls", steps: |_| 16, is_measured: |_| true },
    Loop { name: "one slow call in 10,000", steps: |call| if call % 10_000 == 0 { 200_000 } else { 16 }, is_measured: |_| true },
    Loop { name: "one very slow call", steps: |call| if call == CALLS / 2 { 16_000_000 } else { 16 }, is_measured: |_| true },
    Loop { name: "a quarter of each millisecond", steps: |_| 16, is_measured: |call| call % 48_000 < 12_000 },
];

/// One chain of multiplications that goes on from call to call. Unlike work that goes through
/// memory, its speed does not depend on where the code lies.
#[inline(never)]
fn work(state: u64, steps: u64) -> u64 {
    (0..steps).fold(state, |state, _| state.rotate_left(5).wrapping_mul(0x9e37_79b9))
}

impl Loop {
    /// The time of the measured calls alone, and that of the longest. Each is the median of three.
    fn without_zones(&self) -> (Duration, Duration) {
        // Chosen in advance, since the choice is not inside the zones either.
        let calls: Vec<_> =
            (0..CALLS).filter(|&call| (self.is_measured)(call)).map(self.steps).collect();
        let calls = || calls.iter().copied();
        let time = |run: &dyn Fn() -> u64| {
            let mut times = [(); 3].map(|()| {
                let start = Instant::now();
                black_box(run());
                start.elapsed()
            });
            times.sort();
            times[1]
        };
        let most = calls().max().unwrap_or(0);
        (time(&|| calls().fold(1, work)), time(&|| work(black_box(1), most)))
    }

    fn with_zones(&self) {
        profile_scope!("loop");
        let mut state = black_box(1);
        for call in 0..CALLS {
            let steps = (self.steps)(call);
            if (self.is_measured)(call) {
                profile_scope!("measured");
                state = work(state, steps);
            } else {
                profile_scope!("neighbour");
                state = work(state, steps);
            }
        }
        black_box(state);
    }
}

fn main() {
    if std::env::args().any(|argument| argument == "busy") {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            thread::spawn(|| work(1, black_box(u64::MAX)));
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
