//! The gate: the one word that every macro reads, to learn whether anything records.
//!
//! The word also holds all that the answer depends on. So one atomic update changes both, and no
//! lock is needed, which a signal handler or a forked child could not take.

use std::hint::cold_path;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use super::backends::{MOST_BACKENDS, Set};

/// Not a backend. While this is in the open set, events go to their slow paths, which either start
/// the backends or explain why the event is lost.
const SLOW_PATH: Set = Set::of(15);
const _: () = assert!(MOST_BACKENDS < 15);

static GATE: AtomicU64 = AtomicU64::new(Gate::FIRST.to_bits());
static LISTENER: OnceLock<fn()> = OnceLock::new();

/// Where the process is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    /// The backends have not all started.
    Starting,
    Running,
    /// The last flush has begun. A backend that outlives teardown may still record.
    Ending,
    /// The child of a fork. It has copies of the parent's buffers and locks, so it records nothing.
    Forked,
}

#[derive(Clone, Copy)]
pub(crate) struct Gate {
    pub phase: Phase,
    /// The backends that have started, and have not had their last flush.
    pub running: Set,
    /// The backends whose tool is there.
    pub attached: Set,
    pub is_paused: bool,
    /// Whether the program may still install a backend of its own.
    pub expects_custom: bool,
    /// Whether recording has been cut off, and the program has yet to be told of a lost event.
    pub owes_explanation: bool,
}

impl Gate {
    const FIRST: Self = Self {
        phase: Phase::Starting,
        running: Set::EMPTY,
        attached: Set::EMPTY,
        is_paused: false,
        expects_custom: false,
        owes_explanation: false,
    };

    /// The backends that new events go to.
    pub const fn recording(self) -> Set {
        let records = !self.is_paused && !matches!(self.phase, Phase::Starting);
        Set(if records { self.running.0 & self.attached.0 } else { 0 })
    }

    /// Whether something records, or may later.
    pub fn may_record(self) -> bool {
        self.phase == Phase::Starting || self.expects_custom || !self.running.is_empty()
    }

    const fn to_bits(self) -> u64 {
        let is_undecided = matches!(self.phase, Phase::Starting) || self.owes_explanation;
        let slow_path = if is_undecided && !self.is_paused { SLOW_PATH } else { Set::EMPTY };
        (self.recording().0 | slow_path.0) as u64
            | (self.running.0 as u64) << 16
            | (self.attached.0 as u64) << 32
            | (self.phase as u64) << 48
            | (self.is_paused as u64) << 50
            | (self.expects_custom as u64) << 51
            | (self.owes_explanation as u64) << 52
    }

    #[inline]
    fn from_bits(bits: u64) -> Self {
        let phases = [Phase::Starting, Phase::Running, Phase::Ending, Phase::Forked];
        Self {
            running: Set((bits >> 16) as u16),
            attached: Set((bits >> 32) as u16),
            phase: phases[(bits >> 48) as usize % 4],
            is_paused: bits >> 50 & 1 == 1,
            expects_custom: bits >> 51 & 1 == 1,
            owes_explanation: bits >> 52 & 1 == 1,
        }
    }
}

/// Whether an event has anything to do. This is the load and the branch that an idle event costs.
#[inline(always)]
pub(crate) fn is_open() -> bool {
    let is_open = GATE.load(Relaxed) as u16 != 0;
    if is_open {
        cold_path();
    }
    is_open
}

/// The whole word. A thread keeps a copy, and so notices any change with one comparison.
#[inline(always)]
pub(crate) fn word() -> u64 {
    GATE.load(Acquire)
}

#[inline]
pub(crate) fn read() -> Gate {
    Gate::from_bits(word())
}

/// Changes the gate without telling the listener, and returns it as it was. `change` may run twice.
pub(crate) fn update_quietly(change: impl Fn(&mut Gate)) -> Gate {
    Gate::from_bits(GATE.update(AcqRel, Acquire, |bits| {
        let mut gate = Gate::from_bits(bits);
        change(&mut gate);
        gate.to_bits()
    }))
}

/// Like [`update_quietly`], but the listener hears of it.
pub(crate) fn update(change: impl Fn(&mut Gate)) -> Gate {
    let before = update_quietly(change);
    if before.to_bits() != word() {
        notify();
    }
    before
}

/// Has `listener` called whenever the answer to "is this site recorded?" may have changed.
#[cfg_attr(not(feature = "tracing"), expect(dead_code))]
pub(crate) fn listen(listener: fn()) {
    LISTENER.get_or_init(|| listener);
}

pub(crate) fn notify() {
    if let Some(listener) = LISTENER.get().filter(|_| read().phase == Phase::Running) {
        listener();
    }
}
