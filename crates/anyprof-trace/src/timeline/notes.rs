//! The texts, values and amounts on zones, which Perfetto shows as a slice's arguments.
//!
//! A note that comes straight after its zone's beginning joins that packet, and so survives even if
//! the zone never ends. A later one waits for the zone's end.

use core::fmt::NumBuffer;

use anyprof_core::Note;
use anyprof_host::as_internal;

use super::{Timeline, TraceZone};
use crate::chunk::{Chunk, SliceId};
use crate::packets::Argument;
use crate::schema::event;
use crate::wire::{self, Fields};

/// The notes that one zone takes as arguments. Further ones become instants inside it.
const MOST_ARGUMENTS: usize = 64;

/// The notes of a thread's open zones, outermost zone first.
#[derive(Debug, Default)]
pub(super) struct Notes {
    /// When the innermost zone that has notes began, or 0.
    latest_zone: u64,
    listed: Vec<Listed>,
    /// Encoded arguments that wait for the ends of their zones.
    waiting: Vec<u8>,
}

#[derive(Debug)]
struct Listed {
    zone: u64,
    name: &'static str,
    /// How much was waiting before this note came.
    waiting_before: usize,
}

impl Notes {
    #[inline(always)]
    pub fn are_on(&self, zone: TraceZone) -> bool {
        self.latest_zone == zone.begin
    }

    /// Where the notes of the innermost zone start in `listed`, and in `waiting`.
    fn start_of(&self, zone: TraceZone) -> (usize, usize) {
        let count = self.listed.iter().rev().take_while(|note| note.zone == zone.begin).count();
        let first = self.listed.len() - count;
        (first, self.listed.get(first).map_or(self.waiting.len(), |note| note.waiting_before))
    }

    pub fn waiting_for(&self, zone: TraceZone) -> &[u8] {
        &self.waiting[self.start_of(zone).1..]
    }

    pub fn forget(&mut self, zone: TraceZone) {
        let (listed, waiting) = self.start_of(zone);
        self.listed.truncate(listed);
        self.waiting.truncate(waiting);
        self.latest_zone = self.listed.last().map_or(0, |note| note.zone);
    }
}

impl Timeline {
    /// Adds `note` to the innermost zone. `time` is asked only if the note needs one.
    pub(crate) fn note(
        &mut self,
        chunk: &mut Chunk,
        zone: TraceZone,
        note: Note<'_>,
        time: impl FnOnce(&mut Self) -> u64,
    ) {
        let (name, argument) = match note {
            Note::Text(text) => ("text", Argument::Text(text)),
            Note::Value(value) => ("value", Argument::Number(value)),
            Note::Amount(site, value) => (site.name, Argument::Number(value)),
            _ => return,
        };
        let Notes { listed, waiting, .. } = &self.notes;
        let earlier = &listed[self.notes.start_of(zone).0..];
        if earlier.len() == MOST_ARGUMENTS {
            let time = time(self);
            let write = |event: &mut Fields<'_>| argument.write(event, &[name]);
            return self.note_as_instant(chunk, time, argument.room(&[name]), write);
        }
        // Arguments need distinct names: `text`, `text 2` and so on.
        let digits = &mut NumBuffer::new();
        let parts = match earlier.iter().filter(|note| note.name == name).count() {
            0 => &[name][..],
            count => &[name, " ", (count + 1).format_into(digits)],
        };
        let room = argument.room(parts);
        let entry = Listed { zone: zone.begin, name, waiting_before: waiting.len() };
        let Notes { latest_zone, listed, waiting } = &mut self.notes;
        if listed.len() == listed.capacity() || waiting.capacity() - waiting.len() < room {
            as_internal(|| (listed.reserve(1), waiting.reserve(room)));
        }
        listed.push(entry);
        *latest_zone = zone.begin;

        let track = self.track.at_depth(self.depth.saturating_sub(1));
        let write = |event: &mut Fields<'_>| argument.write(event, parts);
        if !chunk.add_to_beginning(SliceId { track, serial: zone.begin }, room, write) {
            wire::append(waiting, room, write);
        }
    }

    /// Writes the notes that wait for zones which will never end.
    pub(crate) fn abandon_notes(&mut self, chunk: &mut Chunk) {
        while let Some(&Listed { zone: begin, .. }) = self.notes.listed.last() {
            let notes = self.notes.waiting_for(TraceZone { begin }).to_vec();
            self.notes.forget(TraceZone { begin });
            if !notes.is_empty() {
                self.note_as_instant(chunk, 0, notes.len(), |event| event.encoded(&notes));
            }
        }
    }

    fn note_as_instant(
        &mut self,
        chunk: &mut Chunk,
        time: u64,
        room: usize,
        arguments: impl FnOnce(&mut Fields<'_>),
    ) {
        let time = self.next(chunk, time);
        chunk.event(time, room, |event| {
            event.number(event::TYPE, event::INSTANT);
            event.text(event::NAME, "note");
            arguments(event);
        });
    }
}
