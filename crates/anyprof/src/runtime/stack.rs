//! Each thread's stack of open zones, and its place in that stack.

use std::cell::Cell;

use anyprof_core::limits;
use anyprof_host::as_internal;

use super::backends::{Frame, Set, SiteEntry};

// One variable, since finding each takes a call in a shared library.
thread_local!(static LOCAL: Local = const { Local::new() });

struct Local {
    position: Cell<Position>,
    /// Whether a guard has outlived its muted zone, and so holds a position that must not recur.
    has_stale_guards: Cell<bool>,
}

impl Local {
    const fn new() -> Self {
        Self { position: Cell::new(Position::OUTSIDE), has_stale_guards: Cell::new(false) }
    }
}

#[inline(always)]
pub(crate) fn has_stale_guards() -> bool {
    LOCAL.with(|local| local.has_stale_guards.get())
}

pub(crate) fn note_stale_guards() {
    LOCAL.with(|local| local.has_stale_guards.set(true));
}

/// Where a thread is: in which recorded zone (the high half, a serial number), and how many muted
/// zones deep inside it (the low half). A guard holds the position that its zone opened.
///
/// A muted zone thus costs one addition, and an end in the right order is one comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position(u64);

impl Position {
    pub const OUTSIDE: Self = Self(0);

    #[inline(always)]
    pub fn current() -> Self {
        LOCAL.with(|local| local.position.get())
    }

    /// Moves the thread here, and returns where it was.
    #[inline(always)]
    pub fn go(self) -> Self {
        LOCAL.with(|local| local.position.replace(self))
    }

    /// Where the thread was before the zone in `frame` opened.
    #[inline(always)]
    pub fn before(frame: &Frame) -> Self {
        Self(frame.outer)
    }

    #[inline(always)]
    pub fn serial(self) -> u32 {
        (self.0 >> 32) as u32
    }

    #[inline(always)]
    pub fn muted_depth(self) -> u32 {
        self.0 as u32
    }

    /// With this many more muted zones open.
    #[inline(always)]
    pub fn deeper_by(self, zones: i64) -> Self {
        Self(self.0.wrapping_add_signed(zones))
    }

    /// Whether the zone that opened `self` is open at `position`, with no recorded zone inside it.
    pub fn is_open_at(self, position: Self) -> bool {
        position.serial() == self.serial() && position.muted_depth() >= self.muted_depth()
    }
}

pub(crate) struct Stack {
    /// The first `depth` are open. The rest are kept, so that each one is always a valid frame,
    /// even for a signal handler that calls `exit` in the middle of a push.
    frames: Vec<Frame>,
    depth: usize,
    /// Always odd, so that it is never zero, even after it wraps.
    serial: u32,
}

impl Stack {
    pub fn new() -> Self {
        let mut stack = Self { frames: Vec::new(), depth: 0, serial: 1 };
        stack.grow();
        stack
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.depth >= self.frames.len()
    }

    /// Makes room for more zones, unless the limit is reached.
    #[cold]
    pub fn grow(&mut self) {
        let depths = self.frames.len()..(2 * self.frames.len()).clamp(32, limits::ZONE_DEPTH);
        let frame = |depth| Frame { depth: depth as u16, ..Frame::default() };
        as_internal(|| self.frames.extend(depths.map(frame)));
    }

    /// Opens a zone and moves the thread into it. `None` if the stack is full.
    #[inline(always)]
    pub fn push(
        &mut self,
        entry: Option<&'static SiteEntry>,
        seen_by: Set,
    ) -> Option<(&mut Frame, Position)> {
        let frame = self.frames.get_mut(self.depth)?;
        let position = Position(u64::from(self.serial) << 32);
        (frame.entry, frame.seen_by, frame.outer) = (entry, seen_by, position.go().0);
        #[cfg(feature = "tracing")]
        {
            frame.span = 0;
        }
        self.serial = self.serial.wrapping_add(2);
        self.depth += 1;
        Some((frame, position))
    }

    /// Closes the innermost zone, and moves the thread out of it.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<&mut Frame> {
        let depth = self.depth.wrapping_sub(1);
        let frame = self.frames.get_mut(depth)?;
        self.depth = depth;
        Position::before(frame).go();
        Some(frame)
    }

    #[inline(always)]
    pub fn innermost(&mut self) -> Option<&mut Frame> {
        self.frames.get_mut(self.depth.wrapping_sub(1))
    }

    /// The open zones, outermost first.
    #[inline(always)]
    pub fn open(&mut self) -> &mut [Frame] {
        &mut self.frames[..self.depth]
    }
}
