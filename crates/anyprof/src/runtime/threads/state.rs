//! One thread, as the facade and all the backends know it.

use std::any::Any;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::{Now, Outcome, limits};
use anyprof_host::{as_internal, clock, os};

use crate::runtime::backends::{Parcel, Passes, Seats, Set, SiteEntry, Taking};
use crate::runtime::stack::{Position, Stack};
use crate::runtime::{clean, gate};

/// Guards can be leaked, so only this many zones that were cut short are remembered.
const MOST_CUT_SHORT: usize = 1 << 16;

#[repr(C)] // what every zone touches comes first
pub(crate) struct ThreadState {
    /// The gate's word when `recording` was worked out.
    pub gate_seen: u64,
    recording: Set,
    /// The backends that have been told of this thread, and have not let go of it.
    joined: Set,
    /// The backends that have let go of this thread, for good.
    retired: Set,
    pub id: u32,
    pub zones: Stack,
    pub seats: Seats,
    pub passes: Passes,
    /// How many ranges it has opened.
    pub ranges: u32,
    name: Option<String>,
    /// The zones that were cut short and whose guards live on, by `tracing` span and serial number.
    cut_short: BTreeMap<(u64, u32), (&'static SiteEntry, Set)>,
    /// For long texts. There are several once formatting an argument has raised an event.
    pub spare_strings: Vec<String>,
    /// The boxes of futures that have ended, so that a steady stream of them allocates nothing.
    pub spare_boxes: Vec<Box<dyn Any + Send>>,
    #[cfg(feature = "cuda")]
    pub gpu: crate::runtime::gpu_timeline::GpuThread,
}

impl ThreadState {
    pub(super) fn new() -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let mut spare_strings = Vec::with_capacity(4);
        spare_strings.push(Self::new_string());
        Self {
            gate_seen: u64::MAX,
            recording: Set::EMPTY,
            joined: Set::EMPTY,
            retired: Set::EMPTY,
            id: NEXT_ID.fetch_add(1, Relaxed),
            zones: Stack::new(),
            seats: Seats::default(),
            passes: Passes::default(),
            ranges: 0,
            name: os::thread_name().map(|name| clean::copy(&name, limits::NAME_BYTES)),
            cut_short: BTreeMap::new(),
            spare_strings,
            spare_boxes: Vec::with_capacity(64),
            #[cfg(feature = "cuda")]
            gpu: Default::default(),
        }
    }

    /// Enough over the limit that a text which is cut on a character boundary is still over it.
    pub fn new_string() -> String {
        String::with_capacity(limits::TEXT_BYTES + char::MAX_LEN_UTF8)
    }

    /// The backends that record now, unless the gate has changed since this thread last looked.
    #[inline(always)]
    pub fn recording_if_unchanged(&self) -> Option<Set> {
        (gate::word() == self.gate_seen).then_some(self.recording)
    }

    /// Looks at the gate again, and introduces the thread to the backends that have attached.
    pub(super) fn follow_gate(&mut self, introduced: impl FnMut(usize)) -> Set {
        self.gate_seen = gate::word();
        self.recording = self.join(gate::read().recording(), introduced);
        self.recording
    }

    #[inline(always)]
    pub fn joined(&self) -> Set {
        self.joined
    }

    /// Introduces the thread to those of `backends` that do not know it, and calls `introduced`
    /// after each. Returns those that now know it.
    pub(super) fn join(&mut self, backends: Set, mut introduced: impl FnMut(usize)) -> Set {
        let new = (backends & gate::read().running) - self.joined - self.retired;
        if !new.is_empty() {
            as_internal(|| {
                #[cfg(feature = "custom")]
                self.seats.outside.add(new);
                each_seat!(self.seats, new, |seat, index| {
                    seat.thread_begin(self.id, os::thread_id(), self.name.as_deref());
                    introduced(index);
                });
            });
            self.joined = self.joined | new;
        }
        backends & self.joined
    }

    pub fn rename(&mut self, name: &str) {
        as_internal(|| {
            let name = self.name.insert(clean::copy(name, limits::NAME_BYTES));
            each_seat!(self.seats, self.joined, |seat| seat.thread_renamed(name));
        });
    }

    /// Ends the innermost zone. `at` is the thread's position, here and below.
    #[inline(always)]
    pub fn end_zone(&mut self, outcome: Outcome, at: &Cell<Position>, now: &Now) {
        self.zones.pop_if(
            at,
            #[inline(always)]
            |frame| {
                if let Some(entry) = frame.entry {
                    each_seat!(self.seats, frame.seen_by, |seat| seat
                        .zone_end(frame, entry, outcome, now));
                }
                true
            },
        );
    }

    /// Gives the calls that are left in a pocket back to their backend.
    pub fn return_pass(&mut self, pocket: usize) {
        let unused = std::mem::take(&mut self.passes.pockets[pocket].calls);
        let backend = self.passes.backend & self.joined;
        each_seat!(self.seats, backend, |seat| seat.pass_returned(pocket, unused));
    }

    /// Gives a frame to the zone that is open on the pass in this pocket.
    pub(super) fn begin_late(&mut self, pocket: usize, at: &Cell<Position>) {
        self.return_pass(pocket);
        let (entry, backend) =
            (self.passes.pockets[pocket].entry, self.passes.backend & self.joined);
        let late = at.get().late();
        at.set(at.get().deeper_by(-1));
        self.zones.push_if(entry, backend, at, |frame| {
            each_seat!(self.seats, backend, |seat| seat.zone_begin_late(frame, pocket));
            true
        });
        at.set(late);
    }

    /// Whether the zone that opened `position` did so on a pass, and has got a frame since.
    pub fn has_begun_late(&self, position: Position, at: Position) -> bool {
        let late = position.late().serial();
        position.muted_depth() == 1
            && !position.is_late()
            && (self.zones.is_under(at, late) || self.cut_short.contains_key(&(0, late)))
    }

    /// Ends the zones above the first `depth`, whose guards are still alive.
    #[cold]
    pub fn cut_short_above(&mut self, depth: usize, at: &Cell<Position>) {
        while let Some(frame) = self.zones.open().get_mut(depth..).and_then(<[_]>::last_mut) {
            let Some(entry) = frame.entry.filter(|_| self.cut_short.len() < MOST_CUT_SHORT) else {
                self.end_any_zone(Outcome::Finished, at);
                continue;
            };
            let serial = at.get().serial();
            let span = cfg_select! { feature = "tracing" => { frame.span } _ => { 0 } };
            as_internal(|| self.cut_short.insert((span, serial), (entry, frame.seen_by)));
            each_seat!(self.seats, frame.seen_by, |seat| seat.keep_cut_short(frame, serial));
            self.end_any_zone(Outcome::CutShort, at);
        }
    }

    /// Tells the backends that the guard of a zone which was cut short is gone. A zone of ours has
    /// the `span` 0 and one serial number. For a `tracing` span, any serial number will do.
    #[cold]
    pub fn end_outlived(&mut self, span: u64, serial: Option<u32>) {
        let keys = (span, serial.unwrap_or(0))..=(span, serial.unwrap_or(u32::MAX));
        let Some((&key, &(entry, seen_by))) = self.cut_short.range(keys).next_back() else {
            return;
        };
        as_internal(|| self.cut_short.remove(&key));
        let now = clock::now();
        each_seat!(self.seats, seen_by & self.joined, |seat| seat
            .zone_outlived(key.1, entry, &now));
    }

    /// [`end_zone`](Self::end_zone) as a call, for the paths that are not hot.
    #[inline(never)]
    pub fn end_any_zone(&mut self, outcome: Outcome, at: &Cell<Position>) {
        self.end_zone(outcome, at, &clock::now());
    }

    pub(super) fn end_all_zones(&mut self, at: &Cell<Position>) {
        while self.zones.innermost().is_some() {
            self.end_any_zone(Outcome::Finished, at);
        }
    }

    /// Takes what `backends` keep here, and adds it to `parcels` with each one's index.
    pub fn take(&mut self, backends: Set, taking: Taking, parcels: &mut Vec<(usize, Parcel)>) {
        let open = self.zones.open();
        each_seat!(self.seats, backends & self.joined, |seat, index| {
            parcels.push((index, seat.take(taking, open, &mut self.passes)));
        });
        if taking != Taking::Buffer {
            open.iter_mut().for_each(|frame| frame.seen_by = frame.seen_by - backends);
            self.retired = self.retired | backends;
            self.joined = self.joined - backends;
            self.recording = self.recording - backends;
        }
    }
}
