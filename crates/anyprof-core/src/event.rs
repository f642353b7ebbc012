//! Things that happen at an instant.

use core::sync::atomic::AtomicUsize;

use crate::{Color, Site, Value};

/// Something that happens at one site, at one instant.
///
/// Later releases may add variants and fields, so match with `..` and a catch-all arm.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A message.
    #[non_exhaustive]
    Log {
        /// Where it was written.
        site: &'static Site,
        /// How serious it is.
        level: Level,
        /// The `color:` option.
        color: Option<Color>,
        /// The message itself.
        text: &'a str,
        /// Whether `text` is the site's name, which a backend may have registered with its tool.
        is_literal: bool,
    },
    /// A sample of the plot named by `site`. It may be NaN or infinite.
    #[non_exhaustive]
    Plot {
        /// The plot's name, unit and domain.
        site: &'static Site,
        /// The sample.
        value: Value,
        /// The `color:` option.
        color: Option<Color>,
    },
    /// A boundary between two frames.
    #[non_exhaustive]
    Frame {
        /// The name of the series.
        site: &'static Site,
    },
    /// A step in the use of a profiled lock.
    #[non_exhaustive]
    Lock {
        /// The lock's name. Several locks may share it.
        site: &'static Site,
        /// What happens.
        step: LockStep,
        /// Whether this is a reader's use of a `RwLock`.
        is_shared: bool,
        /// This backend's own word in this lock, which is 0 at first. Its address tells the lock
        /// from all others until [`LockStep::Dropped`].
        word: &'a AtomicUsize,
    },
}

impl<'a> Event<'a> {
    /// An [`Event::Log`]. With no `text`, the message is the site's name.
    #[inline(always)]
    pub fn log(
        site: &'static Site,
        level: Level,
        color: Option<Color>,
        text: Option<&'a str>,
    ) -> Self {
        let is_literal = text.is_none();
        Self::Log { site, level, color, text: text.unwrap_or(site.name), is_literal }
    }

    /// An [`Event::Plot`].
    #[inline(always)]
    pub const fn plot(site: &'static Site, value: Value, color: Option<Color>) -> Self {
        Self::Plot { site, value, color }
    }

    /// An [`Event::Frame`].
    #[inline(always)]
    pub const fn frame(site: &'static Site) -> Self {
        Self::Frame { site }
    }

    /// An [`Event::Lock`].
    #[inline(always)]
    pub const fn lock(
        site: &'static Site,
        step: LockStep,
        is_shared: bool,
        word: &'a AtomicUsize,
    ) -> Self {
        Self::Lock { site, step, is_shared, word }
    }
}

/// A step in the use of a profiled lock. A backend that sees the first step of one use sees them
/// all, on one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LockStep {
    /// The thread got the lock at once.
    Taken,
    /// Another thread has the lock, so this one is about to block. The wait is also a zone, of the
    /// kind [`LockWait`](crate::Kind::LockWait), which lies between this step and the next.
    Waiting,
    /// The thread got the lock that it was waiting for.
    TakenAfterWaiting,
    /// The thread is about to let go.
    Released,
    /// The lock is gone. This comes only if the backend's word in it is not 0.
    Dropped,
}

/// Something that is added to an open zone.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Note<'a> {
    /// A text.
    Text(&'a str),
    /// A number with no name.
    Value(Value),
    /// An amount of work, such as 512 `flop`. The site has its name and unit.
    Amount(&'static Site, Value),
}

/// How serious a log message is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Very fine detail.
    Trace,
    /// Detail for an investigation.
    Debug,
    /// Normal progress.
    #[default]
    Info,
    /// Something suspect. The report shows it.
    Warn,
    /// Something wrong. The report shows it.
    Error,
}

impl Level {
    /// The level in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Trace => "trace",
            Self::Debug => "debug",
            Self::Info => "info",
            Self::Warn => "warn",
            Self::Error => "error",
        }
    }
}

/// A call to the global allocator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Memory {
    /// A block was allocated.
    Alloc {
        /// Where it starts.
        address: usize,
        /// Its size.
        bytes: usize,
    },
    /// A block is about to be freed. The backend may not have seen it allocated.
    Free {
        /// Where it starts.
        address: usize,
    },
}
