//! The cheapest steady clock, and its conversion to nanoseconds.
//!
//! The tick rate is not calibrated at start-up. It is measured over the time that has passed when
//! somebody first needs nanoseconds.

use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant, SystemTime};

use anyprof_core::Now;

use crate::os::counter;

/// Over less time than this, the rate would be off by more than about 0.1%.
const SHORTEST_BASELINE: Duration = Duration::from_micros(100);

static USES_COUNTER: AtomicBool = AtomicBool::new(false);

struct Origin {
    instant: Instant,
    ticks: u64,
    unix_ns: u64,
}

static ORIGIN: LazyLock<Origin> = LazyLock::new(|| {
    let uses_counter = counter::is_steady();
    USES_COUNTER.store(uses_counter, Relaxed);
    let (instant, ticks) = if uses_counter { paired_reading() } else { (Instant::now(), 0) };
    let unix_ns = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    Origin { instant, ticks, unix_ns }
});

/// Picks the clock. Call it before the first [`ticks`].
pub fn start() {
    LazyLock::force(&ORIGIN);
}

/// Whether [`ticks`] reads the CPU's own counter.
pub fn uses_counter() -> bool {
    USES_COUNTER.load(Relaxed)
}

/// The time, in units that [`Scale`] converts.
#[inline(always)]
pub fn ticks() -> u64 {
    if USES_COUNTER.load(Relaxed) { counter::read() } else { elapsed_ns() }
}

/// This moment, for which [`ticks`] is read when somebody first asks.
#[inline(always)]
pub fn now() -> Now {
    Now::new(ticks)
}

/// Nanoseconds since [`start`].
#[cold]
pub fn elapsed_ns() -> u64 {
    ORIGIN.instant.elapsed().as_nanos() as u64
}

/// Nanoseconds since the Unix epoch. Unlike the system's time, it never jumps.
pub fn unix_ns() -> u64 {
    ORIGIN.unix_ns + elapsed_ns()
}

/// Both clocks at one moment: the tightest of a few tries, since any one may be interrupted.
fn paired_reading() -> (Instant, u64) {
    let attempt = || {
        let (before, instant, after) = (counter::read(), Instant::now(), counter::read());
        (after.abs_diff(before), instant, before.midpoint(after))
    };
    let (_, instant, ticks) = (0..3).fold(attempt(), |best, _| best.min(attempt()));
    (instant, ticks)
}

/// Converts the ticks that were read before it was made.
#[derive(Clone, Copy, Debug)]
pub struct Scale {
    ns_per_tick: f64,
    origin_ticks: u64,
    origin_unix_ns: u64,
}

impl Scale {
    /// Measures the rate between [`start`] and now.
    pub fn measure() -> Self {
        let origin = &*ORIGIN;
        let ns_per_tick = if uses_counter() {
            std::thread::sleep(SHORTEST_BASELINE.saturating_sub(origin.instant.elapsed()));
            let (instant, ticks) = paired_reading();
            (instant - origin.instant).as_nanos() as f64 / ticks.abs_diff(origin.ticks) as f64
        } else {
            1.0
        };
        Self { ns_per_tick, origin_ticks: origin.ticks, origin_unix_ns: origin.unix_ns }
    }

    /// A length of time in nanoseconds.
    #[inline]
    pub fn ns(self, ticks: u64) -> u64 {
        (ticks as i64 as f64 * self.ns_per_tick) as i64 as u64
    }

    /// A length of time in ticks.
    pub fn ticks(self, duration: Duration) -> u64 {
        (duration.as_nanos() as f64 / self.ns_per_tick) as u64
    }

    /// A reading of [`ticks`], in nanoseconds since [`start`].
    #[inline]
    pub fn since_start(self, ticks: u64) -> u64 {
        self.ns(ticks.saturating_sub(self.origin_ticks))
    }

    /// A reading of [`ticks`], in nanoseconds since the Unix epoch.
    #[inline]
    pub fn unix_ns(self, ticks: u64) -> u64 {
        self.origin_unix_ns + self.since_start(ticks)
    }
}
