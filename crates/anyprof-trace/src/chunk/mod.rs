//! A run of encoded packets from one thread, which needs no other run to be read.
//!
//! A chunk starts by clearing the viewer's state, and repeats each name and track that it uses. So
//! chunks can reach the file in any order, and the flight recorder can drop the old ones. All that
//! ties them together is a slice that begins in one and ends in another. A chunk lists those as its
//! [`LooseEnd`]s.

mod slices;

use std::sync::Arc;

use anyprof_core::Kind;
use anyprof_host::{as_internal, grown_to};

pub use self::slices::{Head, Link, LooseEnd, SliceId};
use crate::packets::{self, PACKET_BYTES};
use crate::sites::TraceSite;
use crate::stamp::Stamp;
use crate::tracks::{Owner, Row, TrackId};
use crate::wire::{self, Fields};

/// A chunk is handed over when it has this many bytes.
pub const FULL_BYTES: usize = 128 << 10;
/// The least time between two events of one thread.
///
/// Perfetto orders events with equal times by their place in the file, where chunks may be swapped.
/// With two nanoseconds there is also one inside each slice, for an arrow to attach to.
pub const LEAST_STEP_NS: u64 = 2;
/// A chunk grows from this size, so that quiet threads hold little.
const FIRST_BYTES: usize = 1 << 10;

/// Where the lengths of an event's packet, and of the event itself, lie in a chunk.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    packet: u32,
    event: u32,
}

/// What a thread has encoded, and has not handed over yet.
#[derive(Debug, Default)]
pub struct Chunk {
    /// Only the first `len` are packets. The rest is room for more.
    bytes: Vec<u8>,
    len: usize,
    /// The times of the first and the last event, in nanoseconds since the Unix epoch.
    pub(crate) first: u64,
    pub(crate) last: u64,
    /// By site.
    is_introduced: Vec<bool>,
    pub(crate) loose_ends: Vec<LooseEnd>,
    pub(crate) links: Vec<Link>,
    pub(crate) owner: Option<Arc<Owner>>,
    /// Some of the tracks that have been described. One that is forgotten is described again.
    described: [TrackId; 32],
}

impl Chunk {
    pub(crate) fn packets(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Whether the chunk has been started, and is not full.
    #[inline(always)]
    pub(crate) fn is_open(&self) -> bool {
        (1..FULL_BYTES).contains(&self.len)
    }

    /// The memory that the chunk holds.
    pub(crate) fn footprint(&self) -> usize {
        size_of::<Self>()
            + self.bytes.capacity()
            + self.is_introduced.capacity()
            + self.loose_ends.capacity() * size_of::<LooseEnd>()
            + self.links.capacity() * size_of::<Link>()
    }

    /// A copy that holds no spare memory.
    pub(crate) fn compacted(&self) -> Self {
        let (loose_ends, links) = (self.loose_ends.clone(), self.links.clone());
        let (bytes, owner) = (self.packets().to_vec(), self.owner.clone());
        Self { bytes, is_introduced: Vec::new(), loose_ends, links, owner, ..*self }
    }

    /// Drops what the chunk has, and starts it again for events of `owner` from `time` on.
    pub(crate) fn start(&mut self, owner: &Arc<Owner>, time: u64) {
        (self.len, self.first, self.last) = (0, time, 0);
        self.is_introduced.fill(false);
        self.loose_ends.clear();
        self.links.clear();
        self.described = Default::default();
        self.write(PACKET_BYTES, |fields| packets::fresh_start(fields, owner.track.0));
        self.set_owner(owner);
    }

    pub(crate) fn set_owner(&mut self, owner: &Arc<Owner>) {
        self.copy(&owner.description);
        self.owner = Some(Arc::clone(owner));
    }

    /// The next `room` bytes.
    #[inline(always)]
    fn room(&mut self, room: usize) -> Fields<'_> {
        if self.bytes.len() < self.len + room {
            self.grow(room);
        }
        Fields::new(&mut self.bytes[self.len..self.len + room])
    }

    #[cold]
    fn grow(&mut self, room: usize) {
        let doubled = match 2 * self.bytes.len() {
            // The event that fills a chunk ends a little past the mark.
            doubled if (FULL_BYTES..2 * FULL_BYTES).contains(&doubled) => FULL_BYTES + FIRST_BYTES,
            doubled => doubled.max(FIRST_BYTES),
        };
        let size = doubled.max(self.len + room);
        as_internal(|| {
            self.bytes.reserve_exact(size - self.bytes.len());
            self.bytes.resize(size, 0);
        });
    }

    #[inline(always)]
    fn write(&mut self, room: usize, packets: impl FnOnce(&mut Fields<'_>)) {
        let mut fields = self.room(room);
        packets(&mut fields);
        self.len += fields.len();
    }

    fn copy(&mut self, encoded: &[u8]) {
        self.write(encoded.len(), |fields| fields.encoded(encoded));
    }

    #[inline(always)]
    fn knows(&self, site: &TraceSite) -> bool {
        self.is_introduced.get(site.index) == Some(&true)
    }

    /// Makes sure that the viewer knows the names, or the plot, of `site`.
    #[inline(always)]
    pub(crate) fn introduce(&mut self, site: &TraceSite) {
        #[cold]
        fn first_time(chunk: &mut Chunk, site: &TraceSite) {
            chunk.copy(&site.introduction);
            *grown_to(&mut chunk.is_introduced, site.index) = true;
        }
        if !self.knows(site) {
            first_time(self, site);
        }
    }

    /// Makes sure that the viewer knows `track`, on which `site` has a slice.
    #[inline(always)]
    pub(crate) fn describe(&mut self, track: TrackId, site: &TraceSite) {
        #[inline(never)]
        fn first_time(chunk: &mut Chunk, track: TrackId, site: &TraceSite) {
            let mut describe = |parent, name: &str, row| {
                let room = PACKET_BYTES + name.len();
                chunk.write(room, |fields| track.describe(fields, parent, name, row));
            };
            match (site.site.kind, track.owner_and_depth()) {
                (Kind::Frame, _) => {
                    describe(TrackId::of_process(), site.site.name, Row::SharedByName)
                }
                (Kind::Range | Kind::FutureRange | Kind::FrameRange, _) => {
                    describe(TrackId::of_process(), "ranges", Row::SharedByName);
                }
                (_, (_, 0)) => {}
                (_, (owner, depth)) => {
                    as_internal(|| describe(owner, &format!("deeper than {depth}"), Row::Alone))
                }
            }
        }
        let slot = track.0 as usize % self.described.len();
        if std::mem::replace(&mut self.described[slot], track) != track {
            first_time(self, track, site);
        }
    }

    /// Adds an event at `time`, which is not before the last. `content` writes at most five fields,
    /// and `text_bytes` more.
    #[inline(always)]
    pub(crate) fn event(
        &mut self,
        time: u64,
        text_bytes: usize,
        content: impl FnOnce(&mut Fields<'_>),
    ) -> Place {
        let (start, step) = (self.len, time - self.last);
        let mut fields = self.room(PACKET_BYTES + text_bytes);
        let (packet, event) = packets::event_packet(&mut fields, step, content);
        (self.len, self.last) = (start + fields.len(), time);
        Place { packet: (start + packet) as u32, event: (start + event) as u32 }
    }

    /// Where a stamp for `time` would go, unless the event needs more than a copy: a fresh chunk,
    /// more memory, or a step that is too long or too short.
    #[inline(always)]
    fn place_for_stamp(&self, time: u64) -> Option<Place> {
        let at = |offset| (self.len + offset) as u32;
        (self.is_open()
            && (LEAST_STEP_NS..Stamp::STEP_LIMIT).contains(&time.wrapping_sub(self.last))
            && self.len + Stamp::BYTES <= self.bytes.len())
        .then(|| Place { packet: at(Stamp::PACKET_AT), event: at(Stamp::EVENT_AT) })
    }

    /// Adds an event for which there is such a place.
    #[inline(always)]
    fn stamp(&mut self, stamp: &Stamp, time: u64) {
        let (start, step) = (self.len, time - self.last);
        let printed = stamp.print(step, &mut self.bytes[start..start + Stamp::BYTES]);
        (self.len, self.last) = (start + printed, time);
    }

    /// The fields of the event at `place`.
    #[inline(always)]
    pub(crate) fn event_at(&self, place: Place) -> &[u8] {
        wire::content(&self.bytes[place.event as usize..])
    }
}
