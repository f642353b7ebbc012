//! A clock that costs one load: a word in which a thread stores the time about once a millisecond.
//!
//! A call that reads the same word at both ends is given no time. One that sees it change is given
//! the whole difference. As in a sampling profiler, those add up to a fair estimate of the total.
//!
//! The word is [`STOPPED`] while the thread sleeps, which it does whenever no zone needs it, and
//! also when the thread has fallen far behind. All calls are then timed exactly.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread::{self, Thread};
use std::time::Duration;

use anyprof_host::clock::{self, Scale};
use anyprof_host::{as_internal, spawn};

pub(crate) const STOPPED: u64 = 0;
/// The mean time between two ticks.
pub(crate) const PERIOD: Duration = Duration::from_millis(1);
/// A word that is this many periods old cannot be trusted to place a slow call.
const STALE: u64 = 8;
/// The thread goes back to sleep after this many ticks in which nobody asked for it.
const IDLE_TICKS: u32 = 100;

/// Every hot zone on every core reads this, so it has a pair of cache lines to itself.
#[repr(align(128))]
struct Word(AtomicU64);

static WORD: Word = Word(AtomicU64::new(STOPPED));
static PERIOD_TICKS: AtomicU64 = AtomicU64::new(0);
static IS_WANTED: AtomicBool = AtomicBool::new(false);
static IS_SPAWNED: AtomicBool = AtomicBool::new(false);
static TICKER: OnceLock<Thread> = OnceLock::new();

/// The exact clock's reading at the latest tick, or [`STOPPED`].
#[inline(always)]
pub(crate) fn read() -> u64 {
    WORD.0.load(Relaxed)
}

pub(crate) fn word() -> &'static AtomicU64 {
    &WORD.0
}

/// [`PERIOD`] in ticks of the exact clock, once this one has run.
pub(crate) fn period() -> u64 {
    PERIOD_TICKS.load(Relaxed)
}

/// Keeps the clock going for a while, or starts it.
pub(crate) fn want() {
    if IS_WANTED.load(Relaxed) || IS_WANTED.swap(true, Relaxed) {
        return;
    }
    if !IS_SPAWNED.swap(true, Relaxed) {
        spawn("anyprof-clock", tick_while_wanted);
    } else if let Some(ticker) = TICKER.get() {
        as_internal(|| ticker.unpark());
    }
}

/// Stops the clock until its next tick, if the last one is long overdue. Gives that tick's age.
pub(crate) fn stop_if_stale(now: u64) -> Option<u64> {
    let tick = read();
    let age = now.saturating_sub(tick);
    let is_stale = tick != STOPPED && age > STALE * period();
    (is_stale && WORD.0.compare_exchange(tick, STOPPED, Relaxed, Relaxed).is_ok()).then_some(age)
}

fn tick_while_wanted() {
    TICKER.get_or_init(thread::current);
    PERIOD_TICKS.store(Scale::measure().ticks(PERIOD), Relaxed);
    let mut dice = Dice::default();
    loop {
        while IS_WANTED.swap(false, Relaxed) {
            for _ in 0..IDLE_TICKS {
                WORD.0.store(clock::ticks(), Relaxed);
                // Uneven, so that the ticks cannot fall in step with a rhythm of the program.
                thread::sleep(PERIOD / 2 + PERIOD * dice.below(1000) / 1000);
            }
        }
        WORD.0.store(STOPPED, Relaxed);
        thread::park();
    }
}

/// Random enough to keep samples out of step with a loop.
#[derive(Clone, Default)]
pub(crate) struct Dice(u64);

impl Dice {
    pub fn below(&mut self, bound: u32) -> u32 {
        use std::hash::BuildHasher;
        self.0 = foldhash::quality::FixedState::default().hash_one(self.0.wrapping_add(1));
        (((self.0 >> 32) * u64::from(bound)) >> 32) as u32
    }
}
