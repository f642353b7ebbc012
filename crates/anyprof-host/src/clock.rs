//! The cheapest steady clock, and its conversion to nanoseconds.
//!
//! The tick rate is not calibrated at start-up. It is measured over the time that has passed when
//! somebody needs nanoseconds. A [`Scale`] converts ticks afterwards, and a [`LiveScale`] converts
//! them as they are read.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant, SystemTime};

use anyprof_core::Now;

use crate::as_internal;
use crate::os::counter;

/// Over less time than this, the rate would be off by more than about 0.1%.
const SHORTEST_BASELINE: Duration = Duration::from_micros(100);
/// Over this much time, the rate is right to a few parts in a million.
const GOOD_BASELINE: Duration = Duration::from_millis(10);
/// Two clocks that drift apart by less than this have only been read a little apart.
const SHORTEST_SUSPEND: Duration = Duration::from_millis(100);

static USES_COUNTER: AtomicBool = AtomicBool::new(false);

struct Origin {
    instant: Instant,
    ticks: u64,
    unix_ns: u64,
    boot_ns: Option<u64>,
}

static ORIGIN: LazyLock<Origin> = LazyLock::new(|| {
    let uses_counter = counter::is_steady();
    USES_COUNTER.store(uses_counter, Relaxed);
    let (instant, ticks) = match uses_counter {
        true => paired_reading(Instant::now, counter::read),
        false => (Instant::now(), 0),
    };
    let boot_ns = counter::since_boot_ns();
    let unix_ns = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    Origin { instant, ticks, unix_ns, boot_ns }
});

/// Picks the clock. Call it before the first [`ticks`].
pub fn start() {
    LazyLock::force(&ORIGIN);
}

/// Whether [`ticks`] reads the CPU's own counter.
#[inline]
pub fn uses_counter() -> bool {
    USES_COUNTER.load(Relaxed)
}

/// The time, in units that [`Scale`] converts.
#[inline(always)]
pub fn ticks() -> u64 {
    if USES_COUNTER.load(Relaxed) { counter::read() } else { elapsed_ns() }
}

/// [`ticks`], if reading them takes no call.
#[inline(always)]
pub fn ticks_with_no_call() -> Option<u64> {
    USES_COUNTER.load(Relaxed).then(counter::read)
}

/// This moment, for which [`ticks`] is read when somebody first asks.
#[inline(always)]
pub fn now() -> Now {
    Now::new(ticks)
}

/// Nanoseconds since [`start`], without the time that the machine was suspended.
#[cold]
pub fn elapsed_ns() -> u64 {
    ORIGIN.instant.elapsed().as_nanos() as u64
}

/// Nanoseconds since the Unix epoch. Unlike the system's time, it is never set back or forth.
pub fn unix_ns() -> u64 {
    ORIGIN.unix_ns + elapsed_with_suspends_ns()
}

/// When the machine booted, on the clock of [`unix_ns`], if the system tells.
pub fn boot_unix_ns() -> Option<u64> {
    ORIGIN.unix_ns.checked_sub(ORIGIN.boot_ns?)
}

fn elapsed_with_suspends_ns() -> u64 {
    let since_origin = || counter::since_boot_ns()?.checked_sub(ORIGIN.boot_ns?);
    since_origin().unwrap_or_else(elapsed_ns)
}

/// Another clock and `ticks` at one moment: the tightest of a few tries, since any one may be
/// interrupted.
fn paired_reading<T: Ord>(other: fn() -> T, ticks: fn() -> u64) -> (T, u64) {
    let attempt = || {
        let (before, time, after) = (ticks(), other(), ticks());
        (after.abs_diff(before), time, before.midpoint(after))
    };
    let (_, time, ticks) = (0..3).fold(attempt(), |best, _| best.min(attempt()));
    (time, ticks)
}

/// The counter's rate since an earlier paired reading, and the time over which it was measured.
fn rate_since((then, ticks_then): (Instant, u64), shortest: Duration) -> (f64, Duration) {
    std::thread::sleep(shortest.saturating_sub(then.elapsed()));
    let (now, ticks) = paired_reading(Instant::now, counter::read);
    ((now - then).as_nanos() as f64 / ticks.abs_diff(ticks_then) as f64, now - then)
}

/// The counter's rate, in nanoseconds for each tick.
///
/// While a machine is suspended its counter runs on, stops or starts again from zero. So no rate can
/// be measured across a suspend, and one from before or after it has to serve.
fn counter_rate() -> f64 {
    static LAST_GOOD_RATE: AtomicU64 = AtomicU64::new(0);
    let (rate, baseline) = rate_since((ORIGIN.instant, ORIGIN.ticks), SHORTEST_BASELINE);
    let suspended = Duration::from_nanos(elapsed_with_suspends_ns()).saturating_sub(baseline);
    let rate = match LAST_GOOD_RATE.load(Relaxed) {
        _ if suspended < SHORTEST_SUSPEND && baseline < GOOD_BASELINE => return rate,
        _ if suspended < SHORTEST_SUSPEND => rate,
        0 => rate_since(paired_reading(Instant::now, counter::read), GOOD_BASELINE).0,
        bits => return f64::from_bits(bits),
    };
    LAST_GOOD_RATE.store(rate.to_bits(), Relaxed);
    rate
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
        let ns_per_tick = if uses_counter() { counter_rate() } else { 1.0 };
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

/// Converts ticks to the time of [`unix_ns`] on a hot path, with one integer multiplication.
///
/// Each thread keeps its own. It holds for a short stretch of time and then renews itself, so it
/// never drifts. All threads use the same stretches, so they agree on the order of their events.
/// Where two stretches meet, the time may step back by some tens of nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct LiveScale {
    first_ticks: u64,
    length_ticks: u64,
    first_unix_ns: u64,
    /// With [`Self::FRACTION_BITS`] bits after the point.
    ns_per_tick: u64,
}

impl LiveScale {
    const FRACTION_BITS: u32 = 32;
    const LONGEST_STRETCH: Duration = Duration::from_millis(100);

    /// A recent reading of [`ticks`], in nanoseconds since the Unix epoch.
    #[inline(always)]
    pub fn unix_ns(&mut self, ticks: u64) -> u64 {
        self.unix_ns_if_current(ticks).unwrap_or_else(|| self.renew_for(ticks))
    }

    /// The same, unless the scale would have to be renewed. It makes no call.
    #[inline(always)]
    pub fn unix_ns_if_current(&self, ticks: u64) -> Option<u64> {
        let offset = ticks.wrapping_sub(self.first_ticks);
        (offset < self.length_ticks)
            .then(|| self.first_unix_ns + ((offset * self.ns_per_tick) >> Self::FRACTION_BITS))
    }

    #[cold]
    fn renew_for(&mut self, reading: u64) -> u64 {
        static CURRENT: Mutex<Option<LiveScale>> = Mutex::new(None);
        *self = as_internal(|| {
            // Measuring again is quicker than waiting for a thread that may have lost its core.
            let Ok(mut current) = CURRENT.try_lock() else { return Self::measure() };
            current.take_if(|current| current.unix_ns_if_current(ticks()).is_none());
            *current.get_or_insert_with(Self::measure)
        });
        // The reading was taken first, so it usually lies just before a new stretch.
        let offset = i128::from(reading.wrapping_sub(self.first_ticks).cast_signed());
        let offset_ns = (offset * i128::from(self.ns_per_tick)) >> Self::FRACTION_BITS;
        self.first_unix_ns.saturating_add_signed(offset_ns as i64)
    }

    fn measure() -> Self {
        let scale = Scale::measure();
        let (first_unix_ns, first_ticks) = paired_reading(unix_ns, ticks);
        // A rate is trusted for as long again as it was measured, which keeps its error tiny.
        let length = ORIGIN.instant.elapsed().min(Self::LONGEST_STRETCH);
        let ns_per_tick = (scale.ns_per_tick * (1u64 << Self::FRACTION_BITS) as f64) as u64;
        Self { first_ticks, length_ticks: scale.ticks(length), first_unix_ns, ns_per_tick }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_live_scale_follows_the_clock_across_its_stretches() {
        const SLACK_NS: u64 = 200_000;
        start();
        let mut scale = LiveScale::default();
        for pause_us in [0, 10, 100, 1000, 10_000, 150_000, 10] {
            std::thread::sleep(Duration::from_micros(pause_us));
            let (before, reading, after) = (unix_ns(), ticks(), unix_ns());
            assert!((before - SLACK_NS..after + SLACK_NS).contains(&scale.unix_ns(reading)));
        }
    }
}
