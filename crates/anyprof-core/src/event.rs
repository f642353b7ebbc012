use crate::{Color, Site, Value};

/// The start of a zone or a range.
#[derive(Clone, Copy, Debug)]
pub struct Span<'a> {
    /// Where it was opened.
    pub site: &'static Site,
    /// The name of this one instance, where it differs from the site's.
    pub formatted_name: Option<&'a str>,
    /// The `color:` option, or else the colour of the site's event.
    pub color: Option<Color>,
}

impl<'a> Span<'a> {
    /// The name to show.
    pub fn name(&self) -> &'a str {
        self.formatted_name.unwrap_or(self.site.name)
    }
}

/// Tells one range from every other in the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RangeId(pub u64);

/// Something that happens on a thread at one instant.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Text for the thread's innermost zone, which this backend saw begin.
    Text(&'a str),
    /// A number for the thread's innermost zone, which this backend saw begin.
    Value(Value),
    /// A message.
    Log {
        /// Where it was written.
        site: &'static Site,
        /// How serious it is.
        level: Level,
        /// The `color:` option.
        color: Option<Color>,
        /// The message itself.
        text: &'a str,
    },
    /// A sample of the plot named by `site`. It may be NaN or infinite.
    Plot {
        /// The plot's name, unit and domain.
        site: &'static Site,
        /// The sample.
        value: Value,
        /// The `color:` option.
        color: Option<Color>,
    },
    /// A boundary between two frames of the series named by the site.
    Frame(&'static Site),
    /// The thread's name, if it has one: before its first event, and again when it is renamed.
    ThreadName(Option<&'a str>),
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
