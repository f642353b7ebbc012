//! Zones, which are slices on their thread's own track.

use anyprof_core::{Outcome, Token};

use super::{OUTCOME_BYTES, Timeline, after, slice_of, write_outcome};
use crate::chunk::{Chunk, Head, LEAST_STEP_NS, SliceId};
use crate::sites::TraceSite;
use crate::tracks::TRACK_DEPTH;

/// What the trace keeps for each open zone.
#[derive(Clone, Copy, Debug, Default)]
pub struct TraceZone {
    pub(super) begin: u64,
}

impl Timeline {
    /// Begins a zone with its site's name and no `parent:`. This is the hottest path, so all that
    /// needs a call is left to [`begin_zone`](Self::begin_zone).
    #[inline]
    pub(crate) fn begin_plain_zone(
        &mut self,
        chunk: &mut Chunk,
        site: &'static TraceSite,
        ticks: u64,
    ) -> TraceZone {
        #[cold]
        #[inline(never)]
        fn slowly(
            own: &mut Timeline,
            chunk: &mut Chunk,
            site: &'static TraceSite,
            ticks: u64,
        ) -> TraceZone {
            let time = own.scale.unix_ns(ticks);
            own.begin_zone(chunk, site, None, None, time)
        }
        if self.depth < TRACK_DEPTH
            && let Some(begin) = self.scale.unix_ns_if_current(ticks)
            && chunk.try_begin_zone(self.track, site, begin).is_some()
        {
            (self.earliest, self.depth) = (begin + LEAST_STEP_NS, self.depth + 1);
            return TraceZone { begin };
        }
        slowly(self, chunk, site, ticks)
    }

    pub(crate) fn begin_zone(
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
            chunk.link(slice_of(parent), Head::Zone(slice));
        }
        chunk.begin_slice(slice, other_track, site, name.as_ref().map(std::slice::from_ref), begin);
        self.depth = self.depth.wrapping_add(1);
        TraceZone { begin }
    }

    /// Ends a zone that finished in the usual way, as quickly as a plain one begins.
    #[inline]
    pub(crate) fn finish_zone(
        &mut self,
        chunk: &mut Chunk,
        site: &'static TraceSite,
        zone: TraceZone,
        ticks: u64,
    ) {
        #[cold]
        #[inline(never)]
        fn slowly(
            own: &mut Timeline,
            chunk: &mut Chunk,
            site: &'static TraceSite,
            zone: TraceZone,
            ticks: u64,
        ) {
            let time = own.scale.unix_ns(ticks);
            own.end_zone(chunk, site, zone, Outcome::Finished, time);
        }
        // A zone on a deeper track is not the one that `try_end_zone` looks for.
        let slice = SliceId { track: self.track, serial: zone.begin };
        if !self.notes.are_on(zone)
            && let Some(end) = self.scale.unix_ns_if_current(ticks)
            && chunk.try_end_zone(slice, site, end).is_some()
        {
            (self.earliest, self.depth) = (end + LEAST_STEP_NS, self.depth.wrapping_sub(1));
            return;
        }
        slowly(self, chunk, site, zone, ticks);
    }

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
