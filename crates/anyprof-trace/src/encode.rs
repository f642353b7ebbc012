//! Turns records into Perfetto packets.
//!
//! Ids of tracks and sequences are salted for each process, so that traces can be concatenated.

use std::hash::{BuildHasher, Hash, RandomState};

use anyprof_core::{Site, Value};
use anyprof_host::clock::Scale;
use anyprof_host::{Rank, grown_to};
use foldhash::{HashMap, HashSet};
use prost::Message;

use super::proto::{self, Annotation, Packet, Track, TrackEvent};
use super::{Chunk, Record};
use crate::output;

/// The texts and values that wait for the end of one zone. More become instant events.
const MOST_LATE_NOTES: usize = 64;
/// Perfetto mismatches the ends of slices more than 512 deep, so deeper ones go on further tracks.
const TRACK_DEPTH: usize = 500;
/// Above any real process id on Linux.
const FIRST_RANK_PID: u32 = 1 << 22;

#[derive(Default)]
struct OpenZone {
    texts: u32,
    values: u32,
    late_notes: Vec<Annotation>,
}

/// What the reader of the trace remembers about one thread or GPU track.
#[derive(Default)]
struct Sequence {
    id: u32,
    track: u64,
    time: u64,
    /// By site.
    is_interned: Vec<bool>,
    open: Vec<OpenZone>,
}

pub(super) struct Encoder {
    salt: RandomState,
    pid: u32,
    process_name: Option<String>,
    sequences: HashMap<u32, Sequence>,
    /// The plot and frame tracks that have been described.
    described: HashSet<u64>,
    /// By site: the track of its plot or frames.
    tracks: Vec<u64>,
    bytes: Vec<u8>,
}

impl Encoder {
    pub fn new(rank: Option<Rank>) -> Self {
        let (salt, program, pid) = (RandomState::new(), output::program(), std::process::id());
        // Ranks on different hosts may have one pid, and the viewer would merge them.
        let (pid, name) = match rank.filter(|rank| !rank.alone) {
            Some(Rank { index, .. }) => (
                FIRST_RANK_PID + (salt.hash_one("pid") >> 34) as u32,
                format!("{program} rank {index} ({}, pid {pid})", output::host()),
            ),
            None => (pid, program),
        };
        let (sequences, described, tracks, bytes) = Default::default();
        Self { salt, pid, process_name: Some(name), sequences, described, tracks, bytes }
    }

    pub fn encode(&mut self, chunk: &Chunk) -> &[u8] {
        self.bytes.clear();
        let scale = Scale::measure();
        let ns = |time| if chunk.is_in_ns { time } else { scale.unix_ns(time) };
        let mut sequence = match (self.sequences.remove(&chunk.sequence), chunk.records.first()) {
            (Some(sequence), _) => sequence,
            (None, Some(&(time, _))) => self.start_sequence(chunk.sequence, ns(time)),
            (None, None) => return &[],
        };
        let mut rest = &chunk.records[..];
        while let [(time, record), later @ ..] = rest {
            // Notes straight after a zone's start go with it, and so survive if it never ends.
            let is_note =
                |(_, record): &&(u64, Record)| matches!(record, Record::Text(_) | Record::Value(_));
            let notes =
                if record.is_begin() { later.iter().take_while(is_note).count() } else { 0 };
            self.record(&mut sequence, chunk, ns(*time), record, &later[..notes]);
            rest = &later[notes..];
        }
        if chunk.is_last {
            let now = anyprof_host::clock::unix_ns();
            while !sequence.open.is_empty() {
                self.end(&mut sequence, now);
            }
        } else {
            self.sequences.insert(chunk.sequence, sequence);
        }
        &self.bytes
    }

    #[inline]
    fn write(&mut self, packet: &impl Message) {
        prost::encoding::message::encode(proto::PACKET_FIELD, packet, &mut self.bytes);
    }

    fn uuid(&self, key: impl Hash) -> u64 {
        self.salt.hash_one(key)
    }

    fn describe(&mut self, sequence: &Sequence, track: Track) {
        self.write(&Packet { sequence: sequence.id, track: Some(track), ..Packet::default() });
    }

    fn describe_child(
        &mut self,
        sequence: &Sequence,
        uuid: u64,
        name: &str,
        counter: Option<proto::Counter>,
    ) {
        let (name, parent) = (Some(name.to_owned()), self.uuid("process"));
        self.describe(sequence, Track { uuid, name, parent, counter, ..Track::default() });
    }

    fn start_sequence(&mut self, index: u32, time: u64) -> Sequence {
        // Four bytes as a varint, and clear of the small ids that Perfetto reserves.
        let id = 1024 + (self.uuid("sequences") as u32).wrapping_add(index) % ((1 << 28) - 1024);
        let sequence =
            Sequence { id, track: self.uuid(("track", index)), time, ..Sequence::default() };
        let clock = |id, is_incremental| proto::Clock { id, timestamp: time, is_incremental };
        let clocks = vec![clock(proto::BOOT_CLOCK, false), clock(proto::DELTA_CLOCK, true)];
        self.write(&Packet {
            sequence: id,
            flags: proto::STATE_CLEARED,
            clock_snapshot: Some(proto::ClockSnapshot { clocks }),
            defaults: Some(proto::Defaults::on(sequence.track)),
            ..Packet::default()
        });
        if let Some(name) = self.process_name.take() {
            let process = Some(proto::Process { pid: self.pid, name });
            self.describe(
                &sequence,
                Track { uuid: self.uuid("process"), process, ..Track::default() },
            );
        }
        sequence
    }

    #[inline]
    fn record(
        &mut self,
        sequence: &mut Sequence,
        chunk: &Chunk,
        time: u64,
        record: &Record,
        notes: &[(u64, Record)],
    ) {
        match record {
            Record::Begin(site) if notes.is_empty() => {
                let (name_id, category_id) = self.intern(sequence, site);
                sequence.open.push(OpenZone::default());
                self.zone_event(
                    sequence,
                    time,
                    proto::ZoneEvent { category_id, kind: proto::SLICE_BEGIN, name_id },
                );
            }
            Record::End => self.end(sequence, time),
            _ => {
                if let Some(event) = self.rare_event(sequence, chunk, record, notes) {
                    self.event(sequence, time, event);
                }
            }
        }
        if record.is_begin() && sequence.open.len().is_multiple_of(TRACK_DEPTH) {
            self.use_track_below(sequence, sequence.open.len());
        }
    }

    #[cold]
    fn use_track_below(&mut self, sequence: &Sequence, depth: usize) {
        let mut track = sequence.track;
        if depth > 0 {
            track = self.uuid((sequence.track, depth));
            let (name, parent) = (Some(format!("deeper than {depth}")), sequence.track);
            self.describe(sequence, Track { uuid: track, name, parent, ..Track::default() });
        }
        let defaults = Some(proto::Defaults::on(track));
        self.write(&Packet { sequence: sequence.id, defaults, ..Packet::default() });
    }

    #[inline(never)]
    fn rare_event(
        &mut self,
        sequence: &mut Sequence,
        chunk: &Chunk,
        record: &Record,
        notes: &[(u64, Record)],
    ) -> Option<TrackEvent> {
        let named = |kind, name: &str| TrackEvent {
            kind,
            name: Some(name.to_owned()),
            ..TrackEvent::default()
        };
        Some(match record {
            Record::Begin(site) | Record::BeginNamed(site, _) => {
                let (name_id, category_id) = self.intern(sequence, site);
                let mut zone = OpenZone::default();
                let annotations =
                    notes.iter().filter_map(|(_, note)| zone.annotation(chunk, note)).collect();
                sequence.open.push(zone);
                let begin = TrackEvent {
                    kind: proto::SLICE_BEGIN,
                    category_id,
                    annotations,
                    ..TrackEvent::default()
                };
                match record {
                    Record::BeginNamed(_, name) => {
                        TrackEvent { name: Some(chunk.text(name).to_owned()), ..begin }
                    }
                    _ => TrackEvent { name_id, ..begin },
                }
            }
            Record::Text(_) | Record::Value(_) | Record::End => {
                let zone = sequence.open.last_mut()?;
                let note = zone.annotation(chunk, record)?;
                if zone.late_notes.len() < MOST_LATE_NOTES {
                    zone.late_notes.push(note);
                    return None;
                }
                let instant = named(proto::INSTANT, "note");
                TrackEvent { annotations: vec![note], ..instant }
            }
            Record::Log(level, text) => TrackEvent {
                category: Some(level.name().to_owned()),
                ..named(proto::INSTANT, chunk.text(text))
            },
            Record::Plot(site, value) => {
                let track = self.series_track(sequence, site, true);
                TrackEvent {
                    kind: proto::COUNTER,
                    track,
                    counter_value: Some(*value),
                    ..TrackEvent::default()
                }
            }
            Record::Frame(site) => TrackEvent {
                track: self.series_track(sequence, site, false),
                ..named(proto::INSTANT, site.name)
            },
            Record::RangeBegin(id, name) => {
                let track = self.uuid(id);
                self.describe_child(sequence, track, "ranges", None);
                TrackEvent { track, ..named(proto::SLICE_BEGIN, chunk.text(name)) }
            }
            Record::RangeEnd(id) => {
                // Again, since the chunk with the start may be written later than this one.
                let track = self.uuid(id);
                self.describe_child(sequence, track, "ranges", None);
                TrackEvent { kind: proto::SLICE_END, track, ..TrackEvent::default() }
            }
            Record::Thread(tid, name) => {
                let thread = Some(proto::Thread {
                    pid: self.pid,
                    tid: *tid,
                    name: chunk.text(name).to_owned(),
                });
                self.describe(sequence, Track { uuid: sequence.track, thread, ..Track::default() });
                return None;
            }
            Record::Stream(name) => {
                self.describe_child(sequence, sequence.track, chunk.text(name), None);
                return None;
            }
        })
    }

    /// The ids of the site's name and category. The second is 0 if it has none.
    #[inline]
    fn intern(&mut self, sequence: &mut Sequence, site: &Site) -> (u64, u64) {
        let id = u64::from(site.id) + 1;
        if !std::mem::replace(grown_to(&mut sequence.is_interned, site.id as usize), true) {
            let entry = |name: &str| proto::InternedName { id, name: name.to_owned() };
            let category = site.category.map(|category| entry(category.name));
            let interned = Some(proto::Interned { category, name: Some(entry(site.name)) });
            self.write(&Packet { sequence: sequence.id, interned, ..Packet::default() });
        }
        (id, if site.category.is_some() { id } else { 0 })
    }

    fn series_track(&mut self, sequence: &Sequence, site: &Site, is_plot: bool) -> u64 {
        if *grown_to(&mut self.tracks, site.id as usize) == 0 {
            let uuid = self.uuid((is_plot, site.domain, site.name));
            self.tracks[site.id as usize] = uuid;
            if self.described.insert(uuid) {
                let unit = site.unit.symbol().unwrap_or("").to_owned();
                self.describe_child(
                    sequence,
                    uuid,
                    site.name,
                    is_plot.then_some(proto::Counter { unit }),
                );
            }
        }
        self.tracks[site.id as usize]
    }

    #[inline]
    fn end(&mut self, sequence: &mut Sequence, time: u64) {
        let depth = sequence.open.len();
        if depth > 0 && depth.is_multiple_of(TRACK_DEPTH) {
            self.use_track_below(sequence, depth - TRACK_DEPTH);
        }
        let annotations = sequence.open.pop().map(|zone| zone.late_notes).unwrap_or_default();
        if annotations.is_empty() {
            self.zone_event(
                sequence,
                time,
                proto::ZoneEvent { category_id: 0, kind: proto::SLICE_END, name_id: 0 },
            );
        } else {
            self.event(
                sequence,
                time,
                TrackEvent { kind: proto::SLICE_END, annotations, ..TrackEvent::default() },
            );
        }
    }

    #[inline]
    fn zone_event(&mut self, sequence: &mut Sequence, time: u64, event: proto::ZoneEvent) {
        self.write(&proto::ZonePacket {
            timestamp: sequence.advance(time),
            sequence: sequence.id,
            event,
        });
    }

    fn event(&mut self, sequence: &mut Sequence, time: u64, event: TrackEvent) {
        let timestamp = Some(sequence.advance(time));
        self.write(&Packet {
            timestamp,
            sequence: sequence.id,
            event: Some(event),
            ..Packet::default()
        });
    }
}

impl Sequence {
    /// The step from the previous packet's time, which cannot be negative.
    #[inline]
    fn advance(&mut self, time: u64) -> u64 {
        let step = time.saturating_sub(self.time);
        self.time += step;
        step
    }
}

impl OpenZone {
    /// Arguments need distinct names: `text`, `text 2` and so on.
    fn annotation(&mut self, chunk: &Chunk, note: &Record) -> Option<Annotation> {
        let mut annotation = Annotation::default();
        match note {
            Record::Text(text) => annotation.text = Some(chunk.text(text).to_owned()),
            Record::Value(Value::Int(value)) => annotation.int = Some(*value),
            Record::Value(Value::Uint(value)) => annotation.uint = Some(*value),
            Record::Value(Value::Float(value)) => annotation.float = Some(*value),
            _ => return None,
        }
        let (name, count) = if annotation.text.is_some() {
            ("text", &mut self.texts)
        } else {
            ("value", &mut self.values)
        };
        *count = count.wrapping_add(1);
        annotation.name = if *count == 1 { name.to_owned() } else { format!("{name} {count}") };
        Some(annotation)
    }
}
