//! The values that end zones and ranges.
//!
//! With no backend they have no `Drop`: even an empty one stops rustc from inlining a small
//! function into other crates.

use core::fmt;
use core::marker::PhantomData;

#[cfg(feature = "_runtime")]
use crate::runtime::{ranges::OpenRange, shortcut, stack::Position};

/// An open zone, from [`profile_zone!`](crate::profile_zone). It ends when dropped.
///
/// It belongs to its thread, so it is neither `Send` nor `Sync`.
#[must_use = "the zone ends as soon as this is dropped"]
pub struct Zone {
    #[cfg(feature = "_runtime")]
    position: Position,
    thread_bound: PhantomData<*const ()>,
}

impl Zone {
    pub(crate) const NONE: Self = Self {
        #[cfg(feature = "_runtime")]
        position: Position::OUTSIDE,
        thread_bound: PhantomData,
    };

    #[cfg(feature = "_runtime")]
    #[inline(always)]
    pub(crate) fn new(position: Position) -> Self {
        Self { position, thread_bound: PhantomData }
    }

    /// Gives up the guard, and leaves the zone to the caller.
    #[cfg(feature = "_runtime")]
    #[inline(always)]
    pub(crate) fn into_position(self) -> Position {
        core::mem::ManuallyDrop::new(self).position
    }

    /// Ends the zone. On a timeline, that also ends any that are still open inside it.
    #[inline(always)]
    pub fn end(self) {}
}

#[cfg(feature = "_runtime")]
impl Drop for Zone {
    #[inline(always)]
    fn drop(&mut self) {
        if self.position != Position::OUTSIDE {
            shortcut::close(self.position);
        }
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Zone").finish_non_exhaustive()
    }
}

/// An open range, from [`profile_range!`](crate::profile_range). It ends when dropped, on any
/// thread.
#[must_use = "the range ends as soon as this is dropped"]
#[non_exhaustive]
pub struct Range {
    #[cfg(feature = "_runtime")]
    open: Option<OpenRange>,
}

impl Range {
    pub(crate) const NONE: Self = Self {
        #[cfg(feature = "_runtime")]
        open: None,
    };

    #[cfg(feature = "_runtime")]
    #[inline(always)]
    pub(crate) fn new(open: Option<OpenRange>) -> Self {
        Self { open }
    }

    /// Ends the range.
    #[inline(always)]
    pub fn end(self) {}
}

#[cfg(feature = "_runtime")]
impl Drop for Range {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(open) = &self.open {
            open.finish();
        }
    }
}

impl fmt::Debug for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Range").finish_non_exhaustive()
    }
}
