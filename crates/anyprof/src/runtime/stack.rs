//! Each thread's stack of open zones, and positions in that stack.

use std::cell::Cell;

use anyprof_core::limits;
use anyprof_host::as_internal;

use super::backends::{Frame, Set, SiteEntry};

/// Where a thread is: in which recorded zone (the high half, a serial number), and how many muted
/// zones deep inside it (the low half). A guard holds the position that its zone opened.
///
/// A muted zone thus costs one addition, and an end in the right order is one comparison. A zone that
/// opens on a pass counts as muted, until it gets a frame and the position that [`late`](Self::late) gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Position(u64);

/// A bit that only [`Position::late`] sets in a serial number.
const LATE: u32 = 2;

impl Position {
    pub const OUTSIDE: Self = Self(0);
    /// Where no thread ever is.
    pub const NOWHERE: Self = Self(4 << 32);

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

    /// For a zone that opened `self` on a pass: its position once it has a frame.
    pub fn late(self) -> Self {
        Self(u64::from(self.serial() | LATE) << 32)
    }

    pub fn is_late(self) -> bool {
        self.serial() & LATE != 0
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
    /// Of the next zone. Its serial number is always odd, and so never zero, even after it wraps.
    next: Position,
}

impl Stack {
    pub fn new() -> Self {
        let mut stack = Self { frames: Vec::new(), depth: 0, next: Position(1 << 32) };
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

    /// Lets `begin` fill in the next frame. If it agrees, opens the zone and moves `at` into it.
    /// `None` if it does not, or the stack is full.
    #[inline(always)]
    pub fn push_if(
        &mut self,
        entry: Option<&'static SiteEntry>,
        seen_by: Set,
        at: &Cell<Position>,
        begin: impl FnOnce(&mut Frame) -> bool,
    ) -> Option<Position> {
        let depth = self.depth;
        let frame = self.frames.get_mut(depth)?;
        if !begin(frame) {
            return None;
        }
        let position = self.next;
        (frame.entry, frame.seen_by, frame.outer) = (entry, seen_by, at.replace(position).0);
        #[cfg(feature = "tracing")]
        {
            frame.span = 0;
        }
        self.next = Position(position.0.wrapping_add(4 << 32));
        self.depth = depth + 1;
        Some(position)
    }

    /// Shows `end` the innermost frame. If it agrees, closes the zone and moves `at` out of it.
    #[inline(always)]
    pub fn pop_if(&mut self, at: &Cell<Position>, end: impl FnOnce(&mut Frame) -> bool) -> bool {
        let depth = self.depth.wrapping_sub(1);
        let Some(frame) = self.frames.get_mut(depth) else { return false };
        let has_ended = end(frame);
        if has_ended {
            self.depth = depth;
            at.set(Position::before(frame));
        }
        has_ended
    }

    #[inline(always)]
    pub fn innermost(&mut self) -> Option<&mut Frame> {
        self.frames.get_mut(self.depth.wrapping_sub(1))
    }

    /// Whether the thread, which is `at` this position, is in or under the zone with this serial number.
    pub fn is_under(&self, at: Position, serial: u32) -> bool {
        let outer = self.frames[..self.depth].iter().map(Position::before);
        std::iter::once(at).chain(outer).any(|zone| zone.serial() == serial)
    }

    /// The open zones, outermost first.
    #[inline(always)]
    pub fn open(&mut self) -> &mut [Frame] {
        &mut self.frames[..self.depth]
    }
}
