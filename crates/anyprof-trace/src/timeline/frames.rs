//! Frames, which are numbered slices on a track for their series.
//!
//! A frame loop may move from thread to thread, so its threads count together. That would be slow
//! for threads that all mark frames flat out, and their frames would mean nothing. A thread that
//! finds itself in such a crowd goes on with a track and a count of its own.

use core::fmt::NumBuffer;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_host::grown_to;

use super::Timeline;
use crate::chunk::{Chunk, SliceId};
use crate::sites::{Series, TraceSite};
use crate::tracks::TrackId;

/// A thread is in a crowd when others mark frames between two of its own that are this close …
const CROWDED_NS: u64 = 20_000;
/// … and that has happened this often.
const CROWDED_TIMES: u32 = 100;

/// What one thread knows about one series.
#[derive(Debug, Default)]
pub(super) struct Numbering {
    latest_number: u64,
    latest_time: u64,
    times_crowded: u32,
    own_track: Option<TrackId>,
}

impl Timeline {
    /// The track and the number of the frame that begins at `time`. Numbers count from 1.
    #[inline]
    pub(super) fn next_frame(&mut self, series: &Series, time: u64) -> (TrackId, u64) {
        let numbering = grown_to(&mut self.frames, series.index as usize);
        if numbering.times_crowded == CROWDED_TIMES && numbering.own_track.is_none() {
            (numbering.own_track, numbering.latest_number) = (Some(self.lanes.make(self.track)), 0);
        }
        if let Some(track) = numbering.own_track {
            numbering.latest_number += 1;
            return (track, numbering.latest_number);
        }
        let number = series.frames.fetch_add(1, Relaxed) + 1;
        if number != numbering.latest_number + 1 && time - numbering.latest_time < CROWDED_NS {
            numbering.times_crowded += 1;
        }
        (numbering.latest_number, numbering.latest_time) = (number, time);
        (series.track, number)
    }

    /// Ends one frame and begins the next.
    pub(crate) fn frame(&mut self, chunk: &mut Chunk, site: &'static TraceSite, time: u64) {
        let Some(series) = site.series else { return };
        let time = self.next(chunk, time);
        let (track, number) = self.next_frame(series, time);
        if number > 1 {
            let before = SliceId { track, serial: number - 1 };
            chunk.end_slice(before, Some(track), site, time, 0, |_| {});
        }
        // A nanosecond later, so that the order is clear even if the flight recorder parts the two.
        begin(chunk, SliceId { track, serial: number }, site, site.site.name, number, time + 1);
    }
}

/// Adds the beginning of a slice with a name such as `frame #12`.
#[inline]
pub(super) fn begin(
    chunk: &mut Chunk,
    slice: SliceId,
    site: &'static TraceSite,
    name: &str,
    number: u64,
    time: u64,
) {
    let digits = &mut NumBuffer::new();
    let name = [name, " #", number.format_into(digits)];
    chunk.begin_slice(slice, Some(slice.track), site, Some(&name), time);
}
