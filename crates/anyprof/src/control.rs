//! Run-time control. Every call here exists, and does nothing, with no backend.

use core::fmt;
use core::time::Duration;

use anyprof_core::{Config, Profiler};

#[cfg(feature = "_runtime")]
use crate::runtime::{gate, lifecycle, sites};

/// Why a set-up call had no effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// [`configure`] came after the first event.
    AlreadyStarted,
    /// [`set_profiler`] needs the Cargo feature `custom`.
    CustomFeatureOff,
    /// [`set_profiler`] has been called before.
    ProfilerAlreadySet,
    /// The program already has a global `tracing` subscriber.
    SubscriberAlreadySet,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AlreadyStarted => "anyprof has started: call `configure` before the first event",
            Self::CustomFeatureOff => "`set_profiler` needs anyprof's Cargo feature `custom`",
            Self::ProfilerAlreadySet => "a custom profiler is already installed",
            Self::SubscriberAlreadySet => {
                "a global tracing subscriber is already set: add `anyprof::bridge::layer()` to it"
            }
        })
    }
}

impl core::error::Error for Error {}

/// Sets the application's defaults. The `ANYPROF*` variables override them.
///
/// ```
/// // One shipped binary with every backend, which starts none until `ANYPROF` names it.
/// anyprof::configure(anyprof::Config::new().backends(&[]))?;
/// # Ok::<(), anyprof::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::AlreadyStarted`] after the first event.
pub fn configure(defaults: Config<'_>) -> Result<(), Error> {
    live!(lifecycle::configure(defaults), Ok(()))
}

/// Sends every later event to `profiler`, beside the built-in backends.
///
/// # Errors
///
/// [`Error::CustomFeatureOff`] or [`Error::ProfilerAlreadySet`].
pub fn set_profiler(profiler: &'static dyn Profiler) -> Result<(), Error> {
    #[cfg(feature = "custom")]
    return crate::runtime::custom::install(profiler);
    #[cfg(not(feature = "custom"))]
    {
        let _ = profiler;
        Err(Error::CustomFeatureOff)
    }
}

/// Pauses or resumes recording, for all threads. Zones that are open still end properly.
pub fn set_enabled(enabled: bool) {
    live!(lifecycle::set_enabled(enabled));
}

/// Whether an event raised now would be recorded. Like an event, this starts the backends.
#[inline]
#[must_use]
pub fn is_recording() -> bool {
    live!(gate::is_open() && lifecycle::ensure_started() && gate::is_open(), false)
}

/// Waits until something records, for at most `timeout`, and tells whether something does.
///
/// It returns at once if no backend could ever start recording.
pub fn wait_for_profiler(timeout: Duration) -> bool {
    live!(
        {
            lifecycle::ensure_started();
            anyprof_host::wait_until(timeout, || is_recording() || !gate::may_open());
            is_recording()
        },
        false
    )
}

/// Delivers what has been recorded so far: to the viewer, the NVTX tool and the trace file.
///
/// Exit does this by itself.
pub fn flush() {
    live!(lifecycle::flush());
}

/// Replaces the filter, which has the syntax of `ANYPROF_FILTER`.
///
/// Rules are globs, separated by commas, that match a site's name, category, module or
/// `module::name`. A rule with a leading `-` mutes, any other keeps, and the last match wins. If
/// the first rule keeps, sites that match no rule are muted. `*` stands for any text and `?` for
/// any one character, such as a comma. Case does not matter.
///
/// ```
/// anyprof::set_filter("-rapier3d::*::kinetic_energy, -io");
/// ```
pub fn set_filter(filter: &str) {
    live!(if lifecycle::ensure_started() {
        sites::set_filter(filter);
    });
}
