//! Turns the events of one thread, or of one GPU track, into packets.
//!
//! A [`Timeline`] is what stays with the thread. Its chunk may be taken away between any two events,
//! so each event starts by making sure that a chunk is open.

mod frames;
mod instants;
mod notes;
mod ranges;
mod zones;

use std::sync::Arc;

use anyprof_core::{Now, Outcome, Parent, Token};
use anyprof_host::as_internal;
use anyprof_host::clock::LiveScale;
use anyprof_host::output::Patience;

pub use self::zones::TraceZone;
use crate::chunk::{Chunk, LEAST_STEP_NS, SliceId};
use crate::outlet::Outlet;
use crate::packets::Argument;
use crate::tracks::{Owner, TrackId};
use crate::wire::Fields;

/// What the trace keeps for each thread.
#[derive(Debug, Default)]
pub struct Timeline {
    scale: LiveScale,
    /// The earliest time that the next event may have.
    earliest: u64,
    /// How many zones are open.
    depth: u32,
    track: TrackId,
    owner: Option<Arc<Owner>>,
    notes: notes::Notes,
    lanes: ranges::Lanes,
    /// By series.
    frames: Vec<frames::Numbering>,
    errors: instants::ErrorBudget,
}

impl Timeline {
    /// Names the timeline, at first or anew.
    pub(crate) fn set_owner(&mut self, chunk: &mut Chunk, owner: Arc<Owner>) {
        if chunk.is_open() {
            chunk.set_owner(&owner);
        }
        (self.track, self.owner) = (owner.track, Some(owner));
    }

    /// The time of an event on this thread, in nanoseconds since the Unix epoch.
    #[inline(always)]
    pub(crate) fn time(&mut self, now: &Now) -> u64 {
        self.scale.unix_ns(now.ticks())
    }

    /// Gets `chunk` ready for an event at about `time`, and returns the event's exact time.
    #[inline(always)]
    fn next(&mut self, chunk: &mut Chunk, time: u64) -> u64 {
        let time = time.max(self.earliest);
        self.earliest = time.saturating_add(LEAST_STEP_NS);
        if !chunk.is_open() {
            self.open_chunk(chunk, time);
        }
        time
    }

    #[cold]
    fn open_chunk(&self, chunk: &mut Chunk, time: u64) {
        as_internal(|| {
            if !chunk.packets().is_empty()
                && let Some(Outlet { queue, .. }) = Outlet::get()
            {
                queue.add(std::mem::take(chunk));
                queue.keep_pace(Patience::while_running());
                *chunk = queue.spare().unwrap_or_default();
            }
            chunk.start(&self.owner.clone().unwrap_or_else(Owner::process), time);
        });
    }
}

/// The slice that a token of ours stands for. Its serial is the time at which it began.
fn slice_of(Token(track, begin): Token) -> SliceId {
    SliceId { track: TrackId(track), serial: begin }
}

/// The token for the zone that `parent` names, if it names one.
#[inline(always)]
pub(crate) fn parent_token(parent: Parent) -> Option<Token> {
    match parent {
        Parent::Zone(token) | Parent::Future(token) => {
            Some(token).filter(|it| *it != Token::default())
        }
        _ => None,
    }
}

/// Moves `time` past the beginning of the slice that `token` stands for, on whichever thread.
#[inline(always)]
fn after(token: Option<Token>, time: u64) -> u64 {
    token.map_or(time, |Token(_, begin)| time.max(begin.saturating_add(LEAST_STEP_NS)))
}

/// The most that [`write_outcome`] takes.
const OUTCOME_BYTES: usize = 64;

/// Adds an argument to the end of a slice that did not end in the usual way.
#[inline(always)]
fn write_outcome(event: &mut Fields<'_>, outcome: Outcome) {
    let text = match outcome {
        Outcome::Cancelled => "cancelled",
        Outcome::CutShort => "cut short",
        _ => return,
    };
    Argument::Text(text).write(event, &["outcome"]);
}
