//! The two ends of slices, and the arrows between slices.

use std::ops::Range;

use anyprof_host::as_internal;

use super::{Chunk, Place};
use crate::packets::{PACKET_BYTES, packet};
use crate::schema::{clocks, event, legacy, packet};
use crate::sites::TraceSite;
use crate::tracks::TrackId;
use crate::wire::{self, FIELD_BYTES, Fields};

/// Tells a slice from all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SliceId {
    pub track: TrackId,
    /// The time at which it began, or else the number of a frame.
    pub serial: u64,
}

impl SliceId {
    /// The id of the arrow that points to this slice.
    pub fn flow_id(self) -> u64 {
        self.track.0.rotate_left(24) ^ self.serial
    }
}

/// The beginning or the end of a slice whose other end is not in the chunk.
#[derive(Clone, Copy, Debug)]
pub struct LooseEnd {
    pub slice: SliceId,
    pub site: &'static TraceSite,
    pub time: u64,
    pub place: Place,
}

/// What an arrow points to. The serial of each is its time.
#[derive(Clone, Copy, Debug)]
pub enum Head {
    Zone(SliceId),
    Instant(SliceId),
}

/// The arrow from a zone to something that names it as its `parent:`.
#[derive(Clone, Debug)]
pub struct Link {
    pub from: SliceId,
    pub to: Head,
    /// Its packets. The chunk can be read without them.
    pub bytes: Range<usize>,
}

impl Chunk {
    /// Begins a plain zone on `track`, the owner's own, if a stamp is all that it takes.
    #[inline(always)]
    pub(crate) fn try_begin_zone(
        &mut self,
        track: TrackId,
        site: &'static TraceSite,
        time: u64,
    ) -> Option<()> {
        if !self.knows(site) || self.loose_ends.len() == self.loose_ends.capacity() {
            return None;
        }
        let place = self.place_for_stamp(time)?;
        self.loose_ends.push(LooseEnd {
            slice: SliceId { track, serial: time },
            site,
            time,
            place,
        });
        self.stamp(&site.zone_begin, time);
        Some(())
    }

    /// Ends such a zone, if a stamp is all that it takes.
    #[inline(always)]
    pub(crate) fn try_end_zone(
        &mut self,
        zone: SliceId,
        site: &TraceSite,
        time: u64,
    ) -> Option<()> {
        self.loose_ends.last().filter(|latest| latest.slice == zone)?;
        self.place_for_stamp(time)?;
        self.loose_ends.pop();
        self.stamp(&site.zone_end, time);
        Some(())
    }

    /// Notes that the last event, which lies at `place`, is the beginning of `slice`.
    #[inline(always)]
    fn began(&mut self, slice: SliceId, site: &'static TraceSite, place: Place) {
        if self.loose_ends.len() == self.loose_ends.capacity() {
            std::hint::cold_path();
            as_internal(|| self.loose_ends.reserve(8));
        }
        self.loose_ends.push(LooseEnd { slice, site, time: self.last, place });
    }

    /// Notes that the last event, which lies at `place`, is the end of `slice`.
    #[inline(always)]
    fn ended(&mut self, slice: SliceId, site: &'static TraceSite, place: Place) {
        if self.loose_ends.pop_if(|latest| latest.slice == slice).is_none() {
            self.ended_out_of_turn(slice, site, place);
        }
    }

    /// It does no harm to list both ends of a slice, so the search for its beginning is short.
    #[inline(never)]
    fn ended_out_of_turn(&mut self, slice: SliceId, site: &'static TraceSite, place: Place) {
        let recent = self.loose_ends.len().saturating_sub(8);
        match self.loose_ends[recent..].iter().position(|it| it.slice == slice) {
            Some(index) => _ = self.loose_ends.remove(recent + index),
            None => self.began(slice, site, place),
        }
    }

    /// Adds the beginning of `slice`. `track` is its track, unless that is the owner's own, and
    /// `name` has the parts of its name, unless that is the site's.
    #[inline(always)]
    pub(crate) fn begin_slice(
        &mut self,
        slice: SliceId,
        track: Option<TrackId>,
        site: &'static TraceSite,
        name: Option<&[&str]>,
        time: u64,
    ) {
        self.introduce(site);
        if let Some(track) = track {
            self.describe(track, site);
        }
        let name_bytes = name.unwrap_or_default().iter().map(|part| part.len()).sum();
        let place = self.event(
            time,
            name_bytes,
            #[inline(always)]
            |event| {
                match name {
                    Some(parts) => site.begin_named(event, parts),
                    None => event.template(&site.event),
                }
                if let Some(track) = track {
                    event.number(event::TRACK, track.0);
                }
            },
        );
        self.began(slice, site, place);
    }

    /// Adds the end of `slice`, with the `room` bytes of arguments that `arguments` writes.
    #[inline(always)]
    pub(crate) fn end_slice(
        &mut self,
        slice: SliceId,
        track: Option<TrackId>,
        site: &'static TraceSite,
        time: u64,
        room: usize,
        arguments: impl FnOnce(&mut Fields<'_>),
    ) {
        if let Some(track) = track {
            self.describe(track, site);
        }
        let place = self.event(
            time,
            room,
            #[inline(always)]
            |event| {
                event.number(event::TYPE, event::END);
                if let Some(track) = track {
                    event.number(event::TRACK, track.0);
                }
                arguments(event);
            },
        );
        self.ended(slice, site, place);
    }

    /// If the last packet is the beginning of `slice`, lets `write` add `room` bytes to its event.
    #[inline(always)]
    pub(crate) fn add_to_beginning(
        &mut self,
        slice: SliceId,
        room: usize,
        write: impl FnOnce(&mut Fields<'_>),
    ) -> bool {
        let Some(&LooseEnd { place, slice: latest, .. }) = self.loose_ends.last() else {
            return false;
        };
        let end = self.len;
        if latest != slice
            || self.event_at(place).as_ptr_range().end != self.packets().as_ptr_range().end
        {
            return false;
        }
        // Both lengths may need more bytes afterwards.
        let mut fields = self.room(room + FIELD_BYTES);
        write(&mut fields);
        let mut added = fields.len();
        added += wire::lengthen(&mut self.bytes[place.event as usize..], added);
        let moved = wire::lengthen(&mut self.bytes[place.packet as usize..], added);
        self.len = end + added + moved;
        if let Some(latest) = self.loose_ends.last_mut() {
            latest.place.event += moved as u32;
        }
        true
    }

    /// Draws an arrow from the zone `from`.
    ///
    /// The parent's packet was written before its children were known, so it cannot list their
    /// flows. Perfetto's older flow events serve instead, since they attach to whichever slice is
    /// open on a track at a given time.
    pub(crate) fn link(&mut self, from: SliceId, to: Head) {
        // Nothing lies inside an instant, so its arrow ends just before, and attaches to what is next.
        let (head, head_time, is_inside) = match to {
            Head::Zone(zone) => (zone, zone.serial.saturating_add(1), true),
            Head::Instant(instant) => (instant, instant.serial.saturating_sub(1), false),
        };
        let start = self.len;
        for (phase, slice, time) in [
            (legacy::FLOW_START, from, from.serial.saturating_add(1)),
            (legacy::FLOW_END, head, head_time),
        ] {
            let flow = |event: &mut Fields<'_>| {
                event.number(event::TRACK, slice.track.0);
                event.message(event::LEGACY, |flow| {
                    flow.number(legacy::PHASE, phase);
                    flow.number(legacy::ID, head.flow_id());
                    flow.number(legacy::BINDS_TO_ENCLOSING, is_inside.into());
                });
            };
            self.write(PACKET_BYTES, |fields| {
                packet(fields, |packet| {
                    packet.number(packet::CLOCK, clocks::UNIX);
                    packet.number(packet::TIMESTAMP, time);
                    packet.message(packet::EVENT, flow);
                });
            });
        }
        if self.links.len() == self.links.capacity() {
            as_internal(|| self.links.reserve(8));
        }
        self.links.push(Link { from, to, bytes: start..self.len });
    }
}
