//! What the clocks cost on this machine, and the lengths of time that follow from that.
//!
//! Thresholds are multiples of those costs. They then suit any machine, and need no wait for the
//! tick rate to be measured.

use std::hint::black_box;
use std::sync::LazyLock;

use anyprof_host::clock::{self, Scale};

/// So many clock reads take a few ticks even on a slow counter.
const READS: u64 = 64;

/// All in ticks.
pub(crate) struct Costs {
    many_clock_reads: u64,
    /// From this length on, asking for the CPU time at both ends costs under 1% of a call.
    pub long_call: u64,
}

pub(crate) static COSTS: LazyLock<Costs> = LazyLock::new(|| {
    let many_clock_reads = best_of(3, || (0..READS).for_each(|_| _ = black_box(clock::ticks())));
    let cpu_read = best_of(3, || _ = black_box(thread_cpu_ns()));
    Costs { many_clock_reads, long_call: (1000 * cpu_read).max(100 * many_clock_reads) }
});

impl Costs {
    /// The ticks that this many reads of the clock take.
    #[inline]
    pub fn clock_reads(&self, reads: u64) -> u64 {
        reads.saturating_mul(self.many_clock_reads) / READS
    }
}

/// The ticks that `work` takes when nothing disturbs it, and at least 1.
pub(crate) fn best_of(trials: u32, mut work: impl FnMut()) -> u64 {
    let trial = |_| {
        let start = clock::ticks();
        work();
        clock::ticks().saturating_sub(start)
    };
    (0..trials).map(trial).min().unwrap_or(0).max(1)
}

/// How long this thread has been on the CPU. Windows counts that too coarsely to be of use.
pub(crate) fn thread_cpu_ns() -> Option<u64> {
    cfg_select! {
        unix => {
            let mut time = std::mem::MaybeUninit::uninit();
            #[expect(unsafe_code, reason = "std has no clock for CPU time")]
            // SAFETY: `time` is a valid place, which the call fills when it returns 0.
            let time = unsafe {
                let status = libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, time.as_mut_ptr());
                (status == 0).then(|| time.assume_init())?
            };
            Some(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
        }
        _ => None,
    }
}

/// The stretch of time that a report covers, and the conversion of its ticks.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    /// 0 for the first report.
    pub since: u64,
    pub now: u64,
    scale: Scale,
    ns_per_tick: f64,
}

impl Window {
    pub fn new(since: u64, now: u64) -> Self {
        const MANY_TICKS: u64 = 1 << 48;
        let scale = Scale::measure();
        Self { since, now, scale, ns_per_tick: scale.ns(MANY_TICKS) as f64 / MANY_TICKS as f64 }
    }

    /// The same for times that are in nanoseconds already.
    pub fn in_nanoseconds(self) -> Self {
        Self { since: 0, now: u64::MAX, ns_per_tick: 1.0, ..self }
    }

    /// A length in nanoseconds. Sums can exceed 64 bits of ticks, and differences can be negative.
    pub fn ns(self, ticks: impl Into<i128>) -> u64 {
        (ticks.into() as f64 * self.ns_per_tick) as u64
    }

    /// A reading of the clock, in nanoseconds since the first event.
    pub fn at_ns(self, ticks: u64) -> u64 {
        self.scale.since_start(ticks)
    }

    pub fn elapsed_ns(self) -> u64 {
        self.at_ns(self.now).saturating_sub(self.at_ns(self.since))
    }
}
