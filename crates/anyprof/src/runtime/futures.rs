//! A future is a life, from its first poll until it is ready or dropped, and a zone for each poll.

use anyprof_core::{Color, Now, Outcome};
use anyprof_host::{as_internal, clock};

use super::backends::{Opening, SiteEntry, Tokens, Under};
use super::ranges::OpenRange;
use super::stack::Position;
use super::threads::{self, Inside, local};
use super::{shortcut, sites, variants, zones};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

/// The life of a future, as the backends know it.
pub(crate) struct Life {
    entry: &'static SiteEntry,
    tokens: Tokens,
}

impl Life {
    #[inline(always)]
    pub fn begin(thread: &mut Inside, opening: &Opening<'_>, now: &Now) -> Self {
        let (recording, mut tokens) = (thread.recording(), Tokens::NONE);
        each_seat!(thread.seats, recording, |seat| seat.future_begin(opening, &mut tokens, now));
        Self { entry: opening.entry, tokens }
    }

    /// What its polls belong under.
    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    #[inline(always)]
    pub fn end(&self, thread: &mut Inside, outcome: Outcome, now: &Now) {
        let Self { entry, tokens } = self;
        let seen_by = thread.still_running(tokens.given_by);
        each_seat!(thread.seats, seen_by, |seat| seat.future_end(entry, tokens, outcome, now));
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
    /// With no arguments, and no life yet.
    #[inline(always)]
    fn blank(thread: Option<&mut Inside>) -> Box<Self> {
        let spare = thread.and_then(|thread| thread.spare_boxes.pop()?.downcast().ok());
        spare.unwrap_or_else(|| as_internal(Box::default))
    }

    fn with_arguments(style: Style<'_>, name: Option<&str>) -> Box<Self> {
        let mut details = Self::blank(threads::enter_existing().as_mut());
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

    /// Closes the zone of the last poll, if `poll` is that, and ends the life at the same moment.
    #[cold]
    #[inline(never)]
    fn end(mut self: Box<Self>, poll: Position, outcome: Outcome) {
        let is_innermost = poll == local().position.get() && zones::innermost_is_recorded();
        if !is_innermost && poll != Position::OUTSIDE {
            zones::close_any(poll);
        }
        let Some(mut thread) = threads::enter() else { return as_internal(|| drop(self)) };
        let now = clock::now();
        if is_innermost {
            thread.end_zone(Outcome::Finished, &local().position, &now);
        }
        if let Some(life) = &self.life {
            life.end(&mut thread, outcome, &now);
        }
        if let Some(range) = &self.range {
            range.end(&mut thread, outcome, &now);
        }
        (self.color, self.is_formatted) = (None, false);
        (self.parent, self.life, self.range) = (None, None, None);
        if thread.spare_boxes.len() < thread.spare_boxes.capacity() {
            thread.spare_boxes.push(self);
        } else {
            as_internal(|| drop(self));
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
            let details = has_arguments.then(|| Details::with_arguments(style, name));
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
        let is_first = self.details.as_ref().is_none_or(|details| details.life.is_none());
        let range_entry =
            (is_first && callsite.whole_life).then(|| variants::as_future_range(callsite));
        let Some(mut thread) = threads::enter() else { return Position::OUTSIDE };
        let Details { color, is_formatted, name, parent, life, range } =
            &mut **self.details.get_or_insert_with(|| Details::blank(Some(&mut thread)));
        let opening = Opening {
            entry,
            formatted_name: is_formatted.then_some(name),
            color: color.or(entry.site.color),
            under: parent.as_ref().map_or(Under::Enclosing, Under::Zone),
        };
        let now = clock::now();
        if let Some(entry) = range_entry.flatten() {
            *range = Some(OpenRange::begin(&mut thread, &Opening { entry, ..opening }, &now));
        }
        let life = life.get_or_insert_with(|| Life::begin(&mut thread, &opening, &now));
        let poll = Opening { under: Under::Future(life.tokens()), ..opening };
        zones::open_inside(&mut thread, &poll, &now).unwrap_or_else(zones::too_deep)
    }

    /// Ends the future, which has become ready in the poll whose zone opened `poll`.
    #[inline(always)]
    pub fn finish(&mut self, poll: Position) {
        match self.details.take() {
            Some(details) => details.end(poll, Outcome::Finished),
            None if poll != Position::OUTSIDE => shortcut::close(poll),
            None => {}
        }
    }
}

impl Drop for Polls {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(details) = self.details.take() {
            details.end(Position::OUTSIDE, Outcome::Cancelled);
        }
    }
}
