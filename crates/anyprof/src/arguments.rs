//! The run-time arguments of a macro call.

use core::fmt::Arguments;

use anyprof_core::{Category, Color, Level};

use crate::handle::ZoneHandle;

/// A name or a message.
#[derive(Clone, Copy, Debug)]
pub enum Text<'a> {
    /// The site's own name.
    Site,
    /// A literal that is known to be fit for the backends.
    Plain(&'static str),
    /// A string expression.
    Str(&'a str),
    /// A format string with its arguments.
    Formatted(Arguments<'a>),
    /// A variant from `profile_events!`. The address tells it from all others.
    Event(&'static fn() -> EventInfo<'static>),
}

/// What may stand in place of a literal. Auto-deref brings `String` and its like here.
pub trait AsText {
    /// The text. The compiler's error for any other type shows this name.
    fn as_str_or_profile_event(&self) -> Text<'_>;
}

impl AsText for str {
    #[inline]
    fn as_str_or_profile_event(&self) -> Text<'_> {
        Text::Str(self)
    }
}

/// What the `category:` option takes.
pub trait AsCategory {
    /// The category.
    fn as_profile_category(&self) -> Category<'_>;
}

impl AsCategory for str {
    #[inline]
    fn as_profile_category(&self) -> Category<'_> {
        Category::named(self)
    }
}

impl<S: AsRef<str>> AsCategory for (u32, S) {
    #[inline]
    fn as_profile_category(&self) -> Category<'_> {
        Category::numbered(self.0, self.1.as_ref())
    }
}

impl AsCategory for Category<'_> {
    #[inline]
    fn as_profile_category(&self) -> Category<'_> {
        *self
    }
}

/// The options that may differ from one event of a site to the next.
#[derive(Clone, Copy, Debug)]
pub struct Style<'a> {
    pub(crate) color: Option<Color>,
    pub(crate) level: Level,
    pub(crate) parent: Option<&'a ZoneHandle>,
}

impl<'a> Style<'a> {
    /// No option.
    pub const NONE: Self = Self { color: None, level: Level::Info, parent: None };

    /// The `color:` option.
    #[inline(always)]
    pub fn color(self, color: impl Into<Color>) -> Self {
        Self { color: Some(color.into()), ..self }
    }

    /// The `level:` option.
    #[inline(always)]
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// The `parent:` option.
    #[inline(always)]
    pub fn parent(self, parent: &'a ZoneHandle) -> Self {
        Self { parent: Some(parent), ..self }
    }
}

/// One row of an event table.
#[derive(Clone, Copy, Debug)]
pub struct EventInfo<'a> {
    pub(crate) name: &'a str,
    pub(crate) color: Option<Color>,
    pub(crate) category: Option<Category<'a>>,
    pub(crate) domain: Option<&'a str>,
}

impl<'a> EventInfo<'a> {
    /// An event with no name or option yet.
    pub const NONE: Self = Self { name: "", color: None, category: None, domain: None };

    /// The name.
    pub fn named(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    /// The `color:` option.
    pub fn color(self, color: impl Into<Color>) -> Self {
        Self { color: Some(color.into()), ..self }
    }

    /// The `category:` option.
    pub fn category(self, category: Category<'a>) -> Self {
        Self { category: Some(category), ..self }
    }

    /// The `domain:` option.
    pub fn domain(self, domain: &'a str) -> Self {
        Self { domain: Some(domain), ..self }
    }
}
