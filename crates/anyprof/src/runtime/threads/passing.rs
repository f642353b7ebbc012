//! What a zone that has a [`Pass`](anyprof_core::Pass) needs of its thread.
//!
//! Such a zone ends without taking the thread's lock. A signal handler may raise events between any
//! two of its steps, so the order of those matters.

use std::cell::Cell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::runtime::stack::Position;

pub(crate) struct Passing {
    /// Where the thread's passes are good. It is two deeper while a zone is open on one, and so
    /// equals no position that the thread can have then.
    good_at: Cell<Position>,
    clock: Cell<&'static AtomicU64>,
    reading: Cell<u64>,
}

static NO_CLOCK: AtomicU64 = AtomicU64::new(0);

impl Passing {
    pub const fn new() -> Self {
        Self {
            good_at: Cell::new(Position::NOWHERE),
            clock: Cell::new(&NO_CLOCK),
            reading: Cell::new(1),
        }
    }

    /// Makes passes good at `position`, for as long as `clock` holds `reading`.
    pub fn allow(&self, position: Position, clock: &'static AtomicU64, reading: u64) {
        self.good_at.set(position);
        self.clock.set(clock);
        self.reading.set(reading);
    }

    pub fn forbid(&self) {
        self.allow(Position::NOWHERE, &NO_CLOCK, 1);
    }

    #[inline(always)]
    pub fn is_good_at(&self, position: Position) -> bool {
        self.good_at.get() == position
    }

    /// Whether the clock has not moved, and nothing has forbidden the passes.
    #[inline(always)]
    pub fn is_on_time(&self) -> bool {
        self.clock.get().load(Relaxed) == self.reading.get()
    }

    /// Whether a zone is open on a pass, or is ending on one.
    #[inline(always)]
    pub fn is_under_way(&self) -> bool {
        self.good_at.get().muted_depth() != 0
    }

    /// Whether a thread at `position` is inside that zone, and not on its way out.
    pub fn is_inside(&self, position: Position) -> bool {
        self.good_at.get() == position.deeper_by(1)
    }

    #[inline(always)]
    pub(super) fn begin(&self, outside: Position) {
        self.good_at.set(outside.deeper_by(2));
    }

    #[inline(always)]
    pub(super) fn end(&self, outside: Position) {
        self.good_at.set(outside);
    }
}
