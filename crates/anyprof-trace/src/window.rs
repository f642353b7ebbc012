//! The flight recorder's memory: the latest chunks, and the little that they need from older ones.
//!
//! When a chunk is dropped, its [`LooseEnd`]s are kept. Two ends of one slice cancel each other. So
//! what remains are the slices that reach into the window, and a saved window starts with those.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use anyprof_core::Value;
use foldhash::HashMap;

use crate::chunk::{Chunk, FULL_BYTES, Link, LooseEnd, SliceId};
use crate::packets::Argument;
use crate::schema::event;
use crate::tracks::{Owner, TrackId, trace_start};

/// The memory that the chunks of a window may hold.
pub const MOST_BYTES: usize = 64 << 20;
/// The memory for slices that began before the window. Past it, the oldest half is forgotten.
const MOST_CARRIED_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Window {
    length_ns: u64,
    chunks: VecDeque<Arc<Chunk>>,
    bytes: usize,
    /// The time of the latest event that was dropped for lack of memory.
    crowded_out: u64,
    carried: HashMap<SliceId, Carried>,
    carried_bytes: usize,
}

/// One end of a slice, from a chunk that has been dropped.
#[derive(Clone)]
struct Carried {
    end: LooseEnd,
    event: Box<[u8]>,
    owner: Arc<Owner>,
}

impl Carried {
    fn footprint(&self) -> usize {
        size_of::<(SliceId, Self)>() + self.event.len()
    }
}

impl Window {
    pub fn new(length: Duration) -> Self {
        Self { length_ns: length.as_nanos().try_into().unwrap_or(u64::MAX), ..Self::default() }
    }

    /// Adds `chunk`, and gives back one that is no longer needed.
    pub fn add(&mut self, chunk: Chunk, now: u64) -> Option<Chunk> {
        let (kept, spare) = match chunk.packets().len() {
            ..FULL_BYTES => (chunk.compacted(), Some(chunk)),
            _ => (chunk, None),
        };
        self.bytes += kept.footprint();
        self.chunks.push_back(Arc::new(kept));
        self.trim(now).or(spare)
    }

    fn trim(&mut self, now: u64) -> Option<Chunk> {
        let start = now.saturating_sub(self.length_ns);
        let mut spare = None;
        while let Some(oldest) =
            self.chunks.pop_front_if(|oldest| oldest.last < start || self.bytes > MOST_BYTES)
        {
            if oldest.last >= start {
                self.crowded_out = self.crowded_out.max(oldest.last);
            }
            self.bytes -= oldest.footprint();
            self.carry_over(&oldest);
            spare = Arc::into_inner(oldest);
        }
        spare
    }

    fn carry_over(&mut self, chunk: &Chunk) {
        // Most ends that are loose in a busy chunk meet within it, and those are never copied.
        let mut loose = HashMap::default();
        for end in &chunk.loose_ends {
            if loose.remove(&end.slice).is_none() {
                loose.insert(end.slice, *end);
            }
        }
        let Some(owner) = &chunk.owner else { return };
        for (slice, end) in loose {
            match self.carried.entry(slice) {
                Entry::Occupied(other_end) => self.carried_bytes -= other_end.remove().footprint(),
                Entry::Vacant(place) => {
                    let (event, owner) = (chunk.event_at(end.place).into(), Arc::clone(owner));
                    self.carried_bytes += place.insert(Carried { end, event, owner }).footprint();
                }
            }
        }
        while self.carried_bytes > MOST_CARRIED_BYTES {
            let mut times: Vec<_> = self.carried.values().map(|it| it.end.time).collect();
            let (_, &mut median, _) = times.select_nth_unstable(self.carried.len() / 2);
            self.carried.retain(|_, it| it.end.time > median);
            self.carried_bytes = self.carried.values().map(Carried::footprint).sum();
            anyprof_host::warn_once!(
                "too many ranges are open for the flight recorder, so it forgets the oldest"
            );
        }
    }

    /// The window as it is now. It shares the chunks, so recording goes on while it is saved.
    pub fn snapshot(&mut self, now: u64) -> Snapshot {
        self.trim(now);
        let covered_ns = now.saturating_sub(self.crowded_out);
        Snapshot {
            chunks: self.chunks.iter().cloned().collect(),
            carried: self.carried.values().cloned().collect(),
            shortened_to: (self.crowded_out > 0 && covered_ns < self.length_ns)
                .then(|| Duration::from_nanos(covered_ns)),
        }
    }
}

pub struct Snapshot {
    chunks: Vec<Arc<Chunk>>,
    carried: Vec<Carried>,
    /// How much time it covers, if memory ran out before the window was as long as asked for.
    pub shortened_to: Option<Duration>,
}

impl Snapshot {
    /// Calls `save` with the pieces of a trace that opens by itself.
    pub fn with_pieces<R>(mut self, save: impl FnOnce(Vec<&[u8]>) -> R) -> R {
        let (mut opening, carried_times) = self.opening();
        let covered = self.covered_times();
        let is_in_a_chunk = |zone: SliceId| {
            covered.get(&zone.track.owner_and_depth().0).is_some_and(|it| it.contains(&zone.serial))
        };
        let mut pieces = Vec::new();
        for chunk in &self.chunks {
            // An arrow whose parent has moved to the window's edge moves with it. One whose parent
            // ended before the window is left out.
            let (mut kept, mut copied) = (Vec::new(), 0);
            for Link { from, to, bytes } in chunk.links.iter().filter(|it| !is_in_a_chunk(it.from))
            {
                kept.extend(&chunk.packets()[copied..bytes.start]);
                copied = bytes.end;
                if let Some(&serial) = carried_times.get(from) {
                    opening.link(SliceId { serial, ..*from }, *to);
                }
            }
            pieces.extend([Cow::Owned(kept), Cow::Borrowed(&chunk.packets()[copied..])]);
        }
        let start = trace_start();
        save([&start, opening.packets()].into_iter().chain(pieces.iter().map(|it| &**it)).collect())
    }

    /// For each owner, the time that its chunks cover.
    fn covered_times(&self) -> HashMap<TrackId, RangeInclusive<u64>> {
        let mut covered = HashMap::<_, RangeInclusive<u64>>::default();
        for chunk in &self.chunks {
            let owner = chunk.owner.as_ref().map(|owner| owner.track).unwrap_or_default();
            let times = covered.entry(owner).or_insert(chunk.first..=chunk.last);
            *times = chunk.first.min(*times.start())..=chunk.last.max(*times.end());
        }
        covered
    }

    /// A chunk with the slices that reach into the window, and the time that each got there.
    ///
    /// A zone that began hours ago would leave the window a sliver of the timeline. So it starts at
    /// the window's edge, and an argument says how much earlier it really began.
    fn opening(&mut self) -> (Chunk, HashMap<SliceId, u64>) {
        self.carried.sort_unstable_by_key(|carried| carried.end.time);
        let edge = self.chunks.iter().map(|chunk| chunk.first).min().unwrap_or_default();
        let earlier = self.carried.partition_point(|carried| carried.end.time < edge);
        let (mut opening, mut times) = (Chunk::default(), HashMap::default());
        opening.start(&Owner::process(), 0);
        for (index, Carried { end, event, owner }) in self.carried.iter().enumerate() {
            let time = match earlier.checked_sub(index) {
                Some(place @ 1..) => end.time.max(edge.saturating_sub(2 * place as u64)),
                _ => end.time,
            };
            let name = &["began earlier by (s)"];
            let earlier_by = Argument::Number(Value::Nanos(time - end.time));
            if opening.owner.as_ref().is_none_or(|current| !Arc::ptr_eq(current, owner)) {
                opening.set_owner(owner);
            }
            opening.introduce(end.site);
            opening.describe(end.slice.track, end.site);
            opening.event(time, event.len() + earlier_by.room(name), |fields| {
                fields.encoded(event);
                fields.number(event::TRACK, end.slice.track.0);
                if time > end.time {
                    earlier_by.write(fields, name);
                }
            });
            times.insert(end.slice, time);
        }
        (opening, times)
    }
}
