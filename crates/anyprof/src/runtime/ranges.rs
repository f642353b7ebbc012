//! Ranges, which may overlap and end on any thread.

use anyprof_core::{Outcome, RangeId};
use anyprof_host::clock;

use super::backends::{Opening, SiteEntry, Tokens};
use super::{threads, variants};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

pub(crate) struct OpenRange {
    entry: &'static SiteEntry,
    tokens: Tokens,
}

impl OpenRange {
    #[inline(always)]
    pub fn at(callsite: &'static Callsite, style: Style<'_>, name: Text<'_>) -> Option<Self> {
        variants::resolve(callsite, name, |callsite, name| {
            Self::begin(&variants::opening(callsite, style, name)?)
        })
    }

    pub(super) fn begin(opening: &Opening<'_>) -> Option<Self> {
        let mut thread = threads::enter()?;
        let recording = thread.recording();
        thread.ranges = thread.ranges.wrapping_add(1);
        let id = RangeId(u64::from(thread.id) << 32 | u64::from(thread.ranges));
        let (mut tokens, now) = (Tokens::NONE, clock::now());
        each_seat!(thread.seats, recording, |seat| seat.range_begin(
            id,
            opening,
            &mut tokens,
            &now
        ));
        Some(Self { entry: opening.entry, tokens })
    }

    #[cold]
    #[inline(never)]
    pub fn end(&self, outcome: Outcome) {
        let Some(mut thread) = threads::enter() else { return };
        let (seen_by, now) = (thread.still_running(self.tokens.given_by), clock::now());
        each_seat!(thread.seats, seen_by, |seat| seat.range_end(
            self.entry,
            &self.tokens,
            outcome,
            &now
        ));
    }
}
