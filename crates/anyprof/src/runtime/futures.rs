//! A future is a life, from its first poll until it is ready or dropped, and a zone for each poll.

use std::mem;

use anyprof_core::{Color, Now, Outcome};
use anyprof_host::{as_internal, clock};

use super::backends::{Opening, SiteEntry, Tokens, Under};
use super::ranges::OpenRange;
use super::stack::Position;
use super::{sites, threads, variants, zones};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

/// The life of a future, as the backends know it.
pub(crate) struct Life {
    entry: &'static SiteEntry,
    tokens: Tokens,
}

impl Life {
    pub fn begin(opening: &Opening<'_>, now: &Now) -> Option<Self> {
        let mut thread = threads::enter()?;
        let (recording, mut tokens) = (thread.recording(), Tokens::NONE);
        each_seat!(thread.seats, recording, |seat| seat.future_begin(opening, &mut tokens, now));
        Some(Self { entry: opening.entry, tokens })
    }

    /// What its polls belong under.
    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    pub fn end(self, outcome: Outcome) {
        let Some(mut thread) = threads::enter() else { return };
        let (seen_by, now) = (thread.still_running(self.tokens.given_by), clock::now());
        each_seat!(thread.seats, seen_by, |seat| seat.future_end(
            self.entry,
            &self.tokens,
            outcome,
            &now
        ));
    }
}

/// What a profiled future carries.
#[derive(Default)]
pub(crate) struct Polls {
    /// `None` for a future that is muted for good.
    callsite: Option<&'static Callsite>,
    /// Made only while something records, so that a future grows by two words.
    details: Option<Box<Details>>,
}

#[derive(Default)]
struct Details {
    color: Option<Color>,
    is_formatted: bool,
    name: String,
    parent: Option<Tokens>,
    life: Option<Life>,
    range: Option<OpenRange>,
}

impl Details {
    fn boxed(style: Style<'_>, name: Option<&str>) -> Box<Self> {
        let spare = threads::enter_existing().and_then(|mut thread| thread.spare_boxes.pop());
        let spare = spare.and_then(|spare| spare.downcast().ok());
        let mut details: Box<Self> = spare.unwrap_or_else(|| as_internal(Box::default));
        (details.color, details.is_formatted) = (style.color, name.is_some());
        details.parent = style.parent.map(|parent| parent.tokens);
        details.name.clear();
        match name {
            Some(name) if name.len() <= details.name.capacity() => details.name.push_str(name),
            Some(name) => as_internal(|| details.name.push_str(name)),
            None => {}
        }
        details
    }

    #[cold]
    #[inline(never)]
    fn end(mut self: Box<Self>, outcome: Outcome) {
        if let Some(life) = self.life.take() {
            life.end(outcome);
        }
        if let Some(range) = self.range.take() {
            range.end(outcome);
        }
        let has_room = |spare: &Vec<_>| spare.len() < spare.capacity();
        match threads::enter_existing().filter(|thread| has_room(&thread.spare_boxes)) {
            Some(mut thread) => thread.spare_boxes.push(self),
            None => as_internal(|| drop(self)),
        }
    }
}

impl Polls {
    /// For a future whose arguments have not been evaluated.
    #[inline(always)]
    pub fn at(callsite: &'static Callsite) -> Self {
        Self { callsite: Some(callsite), details: None }
    }

    pub fn named(callsite: &'static Callsite, style: Style<'_>, name: Text<'_>) -> Self {
        let polls = variants::resolve(callsite, name, |callsite, name| {
            let has_arguments = style.color.is_some() || style.parent.is_some() || name.is_some();
            let details = has_arguments.then(|| Details::boxed(style, name));
            Some(Self { callsite: Some(callsite), details })
        });
        polls.unwrap_or_default()
    }

    /// Opens the zone of one poll. The first one also begins the future's life.
    #[cold]
    #[inline(never)]
    pub fn open(&mut self) -> Position {
        let Some((callsite, entry)) =
            self.callsite.and_then(|callsite| Some((callsite, sites::kept(callsite)?)))
        else {
            return zones::open_muted();
        };
        let Details { color, is_formatted, name, parent, life, range } =
            &mut **self.details.get_or_insert_with(|| Details::boxed(Style::NONE, None));
        let opening = Opening {
            entry,
            formatted_name: is_formatted.then_some(name),
            color: color.or(entry.site.color),
            under: parent.as_ref().map_or(Under::Enclosing, Under::Zone),
        };
        if life.is_none() {
            let range_site = callsite.whole_life.then(|| variants::as_future_range(callsite));
            *range = range_site
                .flatten()
                .and_then(|entry| OpenRange::begin(&Opening { entry, ..opening }));
            *life = Life::begin(&opening, &clock::now());
        }
        let under = life.as_ref().map_or(opening.under, |life| Under::Future(life.tokens()));
        zones::open_any(&Opening { under, ..opening })
    }

    #[inline(always)]
    pub fn end(&mut self, outcome: Outcome) {
        if let Some(details) = mem::take(&mut self.details) {
            details.end(outcome);
        }
    }
}

impl Drop for Polls {
    #[inline(always)]
    fn drop(&mut self) {
        self.end(Outcome::Cancelled);
    }
}
