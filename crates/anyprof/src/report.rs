use core::fmt;

/// What the recorder has seen up to one moment. It prints as the report does at exit.
///
/// It is empty, and prints as nothing, unless the `recorder` backend runs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    #[cfg(feature = "recorder")]
    recorded: Option<anyprof_recorder::Report>,
}

/// Takes a report now, over all threads. Zones that are still open count their time so far.
///
/// ```
/// eprint!("{}", anyprof::report());
/// ```
#[must_use]
pub fn report() -> Report {
    Report {
        #[cfg(feature = "recorder")]
        recorded: anyprof_recorder::report().filter(|report| !report.is_empty()),
    }
}

impl Report {
    /// Whether nothing was recorded.
    pub fn is_empty(&self) -> bool {
        #[cfg(feature = "recorder")]
        return self.recorded.is_none();
        #[cfg(not(feature = "recorder"))]
        true
    }

    /// The whole report in the format that `ANYPROF_REPORT` saves, or nothing if it is empty.
    pub fn json(&self) -> impl fmt::Display + '_ {
        #[cfg(feature = "recorder")]
        return self.recorded.as_ref().map(anyprof_recorder::Report::to_json).unwrap_or_default();
        #[cfg(not(feature = "recorder"))]
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(feature = "recorder")]
        if let Some(report) = &self.recorded {
            return report.fmt(f);
        }
        f.write_str("")
    }
}
