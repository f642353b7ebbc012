//! The flight recorder.

use core::fmt;

/// Why [`save_trace`] saved nothing. Its text names the cause.
#[derive(Debug)]
#[non_exhaustive]
pub struct SaveError {
    #[cfg(feature = "recorder")]
    cause: std::io::Error,
}

impl fmt::Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        cfg_select! {
            feature = "recorder" => { self.cause.fmt(f) }
            _ => { f.write_str("cannot save the trace") }
        }
    }
}

impl core::error::Error for SaveError {}

/// Saves the flight recorder's window as a Perfetto trace, and goes on recording.
///
/// The flight recorder runs when `ANYPROF_TRACE_LAST` or [`Config::trace_last`](crate::Config)
/// gives it a window. `path` is anything that `AsRef<Path>` takes. In a build without the feature
/// `recorder` this does nothing, and succeeds.
///
/// ```
/// # let frame_was_slow = false;
/// if frame_was_slow && let Err(error) = anyprof::save_trace("slow-frame.pftrace") {
///     eprintln!("no trace: {error}");
/// }
/// ```
///
/// # Errors
///
/// The flight recorder does not run, or the file cannot be written.
pub fn save_trace(
    #[cfg(feature = "recorder")] path: impl AsRef<std::path::Path>,
    // A `no_std` build cannot name `Path`.
    #[cfg(not(feature = "recorder"))] _path: impl Sized,
) -> Result<(), SaveError> {
    #[cfg(feature = "recorder")]
    {
        crate::runtime::start::ensure_started();
        anyprof_trace::save(path.as_ref()).map_err(|cause| SaveError { cause })?;
    }
    Ok(())
}
