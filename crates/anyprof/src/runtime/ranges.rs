//! Ranges, which may overlap and end on any thread.

use anyprof_core::{Now, Outcome, RangeId};
use anyprof_host::clock;

use super::backends::{Opening, SiteEntry, Tokens};
use super::threads::{self, Inside};
use super::variants;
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
            let opening = variants::opening(callsite, style, name)?;
            Some(Self::begin(&mut threads::enter()?, &opening, &clock::now()))
        })
    }

    #[inline(always)]
    pub(super) fn begin(thread: &mut Inside, opening: &Opening<'_>, now: &Now) -> Self {
        let recording = thread.recording();
        thread.ranges = thread.ranges.wrapping_add(1);
        let id = RangeId(u64::from(thread.id) << 32 | u64::from(thread.ranges));
        let mut tokens = Tokens::NONE;
        each_seat!(thread.seats, recording, |seat| seat.range_begin(id, opening, &mut tokens, now));
        Self { entry: opening.entry, tokens }
    }

    #[cold]
    #[inline(never)]
    pub fn finish(&self) {
        if let Some(mut thread) = threads::enter() {
            self.end(&mut thread, Outcome::Finished, &clock::now());
        }
    }

    #[inline(always)]
    pub(super) fn end(&self, thread: &mut Inside, outcome: Outcome, now: &Now) {
        let Self { entry, tokens } = self;
        let seen_by = thread.still_running(tokens.given_by);
        each_seat!(thread.seats, seen_by, |seat| seat.range_end(entry, tokens, outcome, now));
    }
}
