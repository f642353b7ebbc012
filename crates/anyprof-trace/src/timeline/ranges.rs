//! Ranges. They may overlap, so each open one has a track to itself, called a lane.

use anyprof_core::{Outcome, Span, Token};
use anyprof_host::as_internal;

use super::{OUTCOME_BYTES, Timeline, after, parent_token, slice_of, write_outcome};
use crate::chunk::{Chunk, Head, SliceId};
use crate::schema::event;
use crate::sites::TraceSite;
use crate::tracks::TrackId;
use crate::wire::FIELD_BYTES;

/// A thread that ends more ranges than it begins forgets the lanes beyond this many.
const MOST_FREE_LANES: usize = 1024;

/// A lane goes to the thread that ends its range. That thread's later events all come after the
/// end, so it can use the lane again without asking any other.
#[derive(Debug, Default)]
pub(super) struct Lanes {
    free: Vec<TrackId>,
    made: u32,
}

impl Lanes {
    /// A track that has never been used.
    pub fn make(&mut self, owner: TrackId) -> TrackId {
        self.made = self.made.wrapping_add(1);
        owner.further(self.made)
    }

    #[inline(always)]
    fn give_back(&mut self, lane: TrackId) {
        if self.free.len() < self.free.capacity() {
            self.free.push(lane);
        } else if self.free.len() < MOST_FREE_LANES {
            as_internal(|| self.free.push(lane));
        }
    }
}

impl Timeline {
    pub(crate) fn begin_range(
        &mut self,
        chunk: &mut Chunk,
        site: &'static TraceSite,
        span: &Span<'_>,
        time: u64,
    ) -> Token {
        let parent = parent_token(span.parent);
        let flow = parent.map(|parent| self.link_by_instant(chunk, parent, span.name(), time));
        let begin = self.next(chunk, time);
        let lane = self.lanes.free.pop().unwrap_or_else(|| self.lanes.make(self.track));
        let slice = SliceId { track: lane, serial: begin };
        match (site.series, span.formatted_name) {
            (Some(series), _) => {
                let (_, number) = self.next_frame(series, begin);
                super::frames::begin(chunk, slice, site, span.name(), number, begin);
            }
            (None, Some(name)) => chunk.begin_slice(slice, Some(lane), site, Some(&[name]), begin),
            (None, None) => chunk.begin_slice(slice, Some(lane), site, None, begin),
        }
        if let Some(flow) = flow {
            chunk.add_to_beginning(slice, FIELD_BYTES, |it| it.fixed(event::ENDING_FLOW, flow));
        }
        Token(lane.0, begin)
    }

    /// No link can attach to a lane. So the parent's arrow leads to an instant on this thread, and a
    /// second one from there to the range. Returns the id of the second.
    #[inline(never)]
    fn link_by_instant(&mut self, chunk: &mut Chunk, parent: Token, name: &str, time: u64) -> u64 {
        let time = self.next(chunk, after(Some(parent), time).saturating_add(1));
        let instant = SliceId { track: self.track, serial: time };
        let onward = !instant.flow_id();
        chunk.link(slice_of(parent), Head::Instant(instant));
        chunk.event(time, name.len(), |event| {
            event.number(event::TYPE, event::INSTANT);
            event.text(event::NAME, name);
            event.fixed(event::FLOW, onward);
        });
        onward
    }

    pub(crate) fn end_range(
        &mut self,
        chunk: &mut Chunk,
        site: &'static TraceSite,
        token: Token,
        outcome: Outcome,
        time: u64,
    ) {
        let (slice, end) = (slice_of(token), self.next(chunk, after(Some(token), time)));
        chunk.end_slice(slice, Some(slice.track), site, end, OUTCOME_BYTES, |event| {
            write_outcome(event, outcome);
        });
        self.lanes.give_back(slice.track);
    }
}
