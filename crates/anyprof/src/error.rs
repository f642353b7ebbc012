use core::fmt;

use anyprof_core::limits;

/// Why a set-up call had no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// [`configure`](crate::configure) came after the first event.
    AlreadyStarted,
    /// [`set_profiler`](crate::set_profiler) needs the Cargo feature `custom`.
    CustomFeatureOff,
    /// This very profiler has been given to [`set_profiler`](crate::set_profiler) before.
    ProfilerAlreadySet,
    /// There are [`limits::CUSTOM_BACKENDS`] custom profilers already.
    TooManyProfilers,
    /// The program already has a global `tracing` subscriber.
    SubscriberAlreadySet,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AlreadyStarted => "anyprof has started: call `configure` before the first event",
            Self::CustomFeatureOff => "`set_profiler` needs anyprof's Cargo feature `custom`",
            Self::ProfilerAlreadySet => "this profiler is already installed",
            Self::TooManyProfilers => {
                return write!(f, "at most {} custom profilers can run", limits::CUSTOM_BACKENDS);
            }
            Self::SubscriberAlreadySet => {
                "a global tracing subscriber is already set: add `anyprof::bridge::layer()` to it"
            }
        })
    }
}

impl core::error::Error for Error {}
