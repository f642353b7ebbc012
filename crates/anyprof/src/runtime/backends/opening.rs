//! The start of a zone, a range or a future, before it is told to any one backend.

use anyprof_core::{Color, Parent, Span, Token};

use super::layout::MOST_BACKENDS;
use super::set::Set;
use super::stored::SiteEntry;

/// The token that each of some backends has given for one zone, range or future.
#[derive(Clone, Copy)]
pub(crate) struct Tokens {
    pub given_by: Set,
    tokens: [Token; MOST_BACKENDS],
}

impl Tokens {
    pub const NONE: Self = Self { given_by: Set::EMPTY, tokens: [Token(0, 0); _] };

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Token> {
        self.given_by.has(index).then(|| self.tokens[index])
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, token: Token) {
        self.given_by = self.given_by | Set::of(index);
        self.tokens[index] = token;
    }
}

/// A [`Parent`] for all backends at once.
#[derive(Clone, Copy)]
pub(crate) enum Under<'a> {
    Enclosing,
    Zone(&'a Tokens),
    Future(&'a Tokens),
}

/// A [`Span`] for all backends at once.
#[derive(Clone, Copy)]
pub(crate) struct Opening<'a> {
    pub entry: &'static SiteEntry,
    pub formatted_name: Option<&'a str>,
    pub color: Option<Color>,
    pub under: Under<'a>,
}

impl<'a> Opening<'a> {
    /// With no arguments.
    #[inline(always)]
    pub fn plain(entry: &'static SiteEntry) -> Self {
        Self { entry, formatted_name: None, color: None, under: Under::Enclosing }
    }

    /// What the backend with this index gets.
    #[inline(always)]
    pub fn span(&self, index: usize) -> Span<'a> {
        let mut span = Span::new(self.entry.site);
        span.formatted_name = self.formatted_name;
        span.color = self.color;
        span.parent = match self.under {
            Under::Enclosing => Parent::Enclosing,
            Under::Zone(zone) => zone.get(index).map_or(Parent::Nothing, Parent::Zone),
            Under::Future(future) => future.get(index).map_or(Parent::Enclosing, Parent::Future),
        };
        span
    }
}
