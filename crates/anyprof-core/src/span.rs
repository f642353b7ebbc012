//! The two ends of things that last: zones, ranges and futures.

use crate::{Color, Site};

/// The start of a zone, a range or a future.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Span<'a> {
    /// Where it was opened.
    pub site: &'static Site,
    /// The name of this one instance, where it differs from the site's.
    pub formatted_name: Option<&'a str>,
    /// The `color:` option, or else the colour of the site's event.
    pub color: Option<Color>,
    /// What it belongs under.
    pub parent: Parent,
}

impl<'a> Span<'a> {
    /// An instance with the name and the colour of its site.
    #[inline(always)]
    pub const fn new(site: &'static Site) -> Self {
        Self { site, formatted_name: None, color: site.color, parent: Parent::Enclosing }
    }

    /// The name to show.
    #[inline]
    pub fn name(&self) -> &'a str {
        self.formatted_name.unwrap_or(self.site.name)
    }
}

/// What a zone, a range or a future belongs under.
///
/// This is about meaning. In time, a zone always nests in the one that was open on its thread, so a
/// backend that only draws timelines can ignore it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Parent {
    /// Whatever is open on this thread.
    Enclosing,
    /// Nothing: `parent:` was given a handle to no zone, or to one that this backend did not see.
    Nothing,
    /// The zone for which [`Profiler::zone_link`](crate::Profiler::zone_link) returned this token.
    /// It may be on another thread, and may have ended.
    Zone(Token),
    /// This zone is one poll of the future for which
    /// [`Profiler::future_begin`](crate::Profiler::future_begin) returned this token.
    Future(Token),
}

/// Two words that the facade carries for a backend, from one thread to another if need be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Token(pub u64, pub u64);

/// Tells one range from every other in the process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RangeId(pub u64);

/// The end of a zone, a range or a future.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct End {
    /// Where it was opened.
    pub site: &'static Site,
    /// How it came to an end.
    pub outcome: Outcome,
}

impl End {
    /// The end of something that was opened at `site`.
    #[inline(always)]
    pub const fn new(site: &'static Site, outcome: Outcome) -> Self {
        Self { site, outcome }
    }
}

/// How a zone, a range or a future came to an end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// In the usual way.
    Finished,
    /// A future, or its range, was dropped before it was ready.
    Cancelled,
    /// A future from another library is gone, and that library does not say whether it was ready.
    Unknown,
    /// A zone's guard is still alive, but a zone around it has ended, and zones must nest.
    /// [`Profiler::zone_outlived`](crate::Profiler::zone_outlived) follows when the guard is dropped.
    CutShort,
}
