//! Zones, which are slices on their thread's own track.

use anyprof_core::{Outcome, Span, Token};

use super::{OUTCOME_BYTES, Timeline, after, parent_token, slice_of, write_outcome};
use crate::chunk::{Chunk, SliceId};
use crate::schema::event;
use crate::sites::TraceSite;
use crate::tracks::TRACK_DEPTH;

/// What the trace keeps for each open zone.
#[derive(Clone, Copy, Debug, Default)]
pub struct TraceZone {
    pub(super) begin: u64,
}

impl Timeline {
    #[inline(always)]
    pub(crate) fn begin_zone(
        &mut self,
        chunk: &mut Chunk,
        site: &'static TraceSite,
        span: &Span<'_>,
        time: u64,
    ) -> TraceZone {
        let parent = parent_token(span.parent);
        if span.formatted_name.is_some() || parent.is_some() || self.depth >= TRACK_DEPTH {
            return self.begin_any_zone(chunk, site, span.formatted_name, parent, time);
        }
        let begin = self.next(chunk, time);
        chunk.introduce(site);
        let place = chunk.event(begin, 0, |event| event.template(&site.event));
        chunk.began(SliceId { track: self.track, serial: begin }, site, place);
        self.depth += 1;
        TraceZone { begin }
    }

    #[inline(never)]
    fn begin_any_zone(
        &mut self,
        chunk: &mut Chunk,
        site: &'static TraceSite,
        name: Option<&str>,
        parent: Option<Token>,
        time: u64,
    ) -> TraceZone {
        let begin = self.next(chunk, after(parent, time));
        let slice = SliceId { track: self.track.at_depth(self.depth), serial: begin };
        let other_track = Some(slice.track).filter(|&track| track != self.track);
        if let Some(parent) = parent {
            chunk.link(slice_of(parent), slice);
        }
        chunk.begin_slice(slice, other_track, site, name.as_ref().map(std::slice::from_ref), begin);
        self.depth += 1;
        TraceZone { begin }
    }

    #[inline(always)]
    pub(crate) fn end_zone(
        &mut self,
        chunk: &mut Chunk,
        site: &'static TraceSite,
        zone: TraceZone,
        outcome: Outcome,
        time: u64,
    ) {
        let end = self.next(chunk, time);
        self.depth = self.depth.wrapping_sub(1);
        if outcome != Outcome::Finished || self.notes.are_on(zone) || self.depth >= TRACK_DEPTH {
            return self.end_any_zone(chunk, site, zone, outcome, end);
        }
        let place = chunk.event(end, 0, |event| event.number(event::TYPE, event::END));
        chunk.ended(SliceId { track: self.track, serial: zone.begin }, site, place);
    }

    #[inline(never)]
    fn end_any_zone(
        &mut self,
        chunk: &mut Chunk,
        site: &'static TraceSite,
        zone: TraceZone,
        outcome: Outcome,
        end: u64,
    ) {
        let slice = SliceId { track: self.track.at_depth(self.depth), serial: zone.begin };
        let other_track = Some(slice.track).filter(|&track| track != self.track);
        let notes = self.notes.waiting_for(zone);
        chunk.end_slice(slice, other_track, site, end, notes.len() + OUTCOME_BYTES, |event| {
            event.encoded(notes);
            write_outcome(event, outcome);
        });
        self.notes.forget(zone);
    }

    /// The token for the innermost zone.
    pub(crate) fn zone_token(&self, zone: TraceZone) -> Token {
        Token(self.track.at_depth(self.depth.saturating_sub(1)).0, zone.begin)
    }
}
