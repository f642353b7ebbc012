//! Run-time control. Every call here exists, and does nothing, with no backend.

use core::time::Duration;

use anyprof_core::Profiler;

use crate::config::Config;
use crate::error::Error;
use crate::handle::ZoneHandle;
#[cfg(feature = "_runtime")]
use crate::runtime::{delivery, gate, registry, start, zones};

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
    live!(start::configure(defaults), Ok(()))
}

/// Sends every later event to `profiler`, beside the built-in backends and your other ones.
///
/// It starts with the other backends, at the first event, or at once if they have started.
///
/// # Errors
///
/// [`Error::CustomFeatureOff`], [`Error::ProfilerAlreadySet`] or [`Error::TooManyProfilers`].
pub fn set_profiler<P: Profiler>(profiler: &'static P) -> Result<(), Error> {
    cfg_select! {
        feature = "custom" => {
            anyprof_host::as_internal(|| crate::runtime::backends::outside::install(profiler))?;
            crate::runtime::shortcut::add_way_for::<P>();
            start::start_outside();
            Ok(())
        }
        _ => {
            let _ = profiler;
            Err(Error::CustomFeatureOff)
        }
    }
}

/// A handle to the thread's innermost zone, for the option `parent:`.
///
/// Work that another thread does for this zone then lies under it in the report, and Perfetto links
/// the two.
///
/// ```
/// # use anyprof::profile_scope;
/// profile_scope!("assemble");
/// let parent = anyprof::current_zone();
/// std::thread::scope(|scope| {
///     scope.spawn(|| {
///         profile_scope!(parent: parent, "rows");
///     });
/// });
/// ```
#[inline(always)]
#[must_use]
pub fn current_zone() -> ZoneHandle {
    #[cfg(feature = "_runtime")]
    if gate::is_open() {
        return ZoneHandle { tokens: zones::link() };
    }
    ZoneHandle::NONE
}

/// Pauses or resumes recording, for all threads. Zones that are open still end properly.
pub fn set_enabled(enabled: bool) {
    live!(delivery::set_paused(!enabled));
}

/// Whether an event raised now would be recorded. Like an event, this starts the backends.
#[inline]
#[must_use]
pub fn is_recording() -> bool {
    live!(gate::is_open() && start::ensure_started() && !gate::read().recording().is_empty(), false)
}

/// Waits until something records, for at most `timeout`, and tells whether something does.
///
/// It returns at once if no backend could ever start recording.
pub fn wait_for_profiler(timeout: Duration) -> bool {
    live!(
        {
            start::ensure_started();
            anyprof_host::wait_until(timeout, || is_recording() || !gate::read().may_record());
            is_recording()
        },
        false
    )
}

/// Delivers what has been recorded so far: to the viewer, the NVTX tool and the trace file.
///
/// Exit does this by itself.
pub fn flush() {
    live!(delivery::flush());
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
    live!(if start::ensure_started() {
        registry::set_filter(filter);
    });
}
