use crate::{Category, Color};

/// One macro call in the source, or one of the names, events or categories that it was given.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Site {
    /// Dense, from 0, in order of first use.
    pub id: u32,
    /// Which macro it is.
    pub kind: Kind,
    /// The name. Where each instance formats its own, this is the template.
    pub name: &'static str,
    /// The enclosing function, as `function` or `Type::method`.
    pub function: &'static str,
    /// The enclosing module's path.
    pub module: &'static str,
    /// The source file.
    pub file: &'static str,
    /// The line in it.
    pub line: u32,
    /// The NVTX domain, or `None` for the global one.
    pub domain: Option<&'static str>,
    /// The category.
    pub category: Option<Category<'static>>,
    /// The colour of the site's event.
    pub color: Option<Color>,
    /// The unit of a plot or an amount.
    pub unit: Unit,
    /// Whether a plot holds each value until the next, instead of joining them with lines.
    pub step: bool,
    /// How many frames of call stack each zone asks for.
    pub callstack: u8,
}

impl Site {
    /// A site with no id, function or options.
    pub const fn new(
        kind: Kind,
        name: &'static str,
        module: &'static str,
        file: &'static str,
        line: u32,
    ) -> Self {
        Self {
            id: 0,
            kind,
            name,
            function: "",
            module,
            file,
            line,
            domain: None,
            category: None,
            color: None,
            unit: Unit::Number,
            step: false,
            callstack: 0,
        }
    }

    /// Whether this marks the program's main frames, as `profile_frame!()` with no name does.
    pub fn is_main_series(&self) -> bool {
        self.kind == Kind::Frame && self.name == "frame"
    }
}

/// What a [`Site`] records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// A zone.
    Zone,
    /// A zone around GPU work.
    GpuZone,
    /// A zone in which a thread waits for a profiled lock.
    LockWait,
    /// A range.
    Range,
    /// The range that `range: true` puts around the whole life of a future.
    FutureRange,
    /// A frame boundary.
    Frame,
    /// A frame with a start and an end. It reaches backends as a range.
    FrameRange,
    /// A message.
    Log,
    /// A plot.
    Plot,
    /// A named amount on a zone.
    Amount,
    /// A profiled `Mutex`.
    Mutex,
    /// A profiled `RwLock`.
    RwLock,
}

/// What the numbers of a plot or an amount measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A plain number.
    Number,
    /// An amount of memory.
    Bytes,
    /// A percentage, from 0 to 100.
    Percent,
    /// Power.
    Watts,
    /// A length of time. A site has this unit by itself when its values are `Duration`s.
    Seconds,
}

impl Unit {
    /// What follows a value, if anything does.
    pub const fn symbol(self) -> Option<&'static str> {
        match self {
            Self::Number => None,
            Self::Bytes => Some("bytes"),
            Self::Percent => Some("%"),
            Self::Watts => Some("W"),
            Self::Seconds => Some("s"),
        }
    }
}
