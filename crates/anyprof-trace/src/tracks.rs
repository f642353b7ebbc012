//! The rows of the timeline, and the packets that describe them.
//!
//! Every track belongs to an [`Owner`]: a thread, a GPU track or the process. Its id is made from the
//! owner's number and its own, so no thread has to ask another for one. A random salt keeps the ids
//! of different processes apart, so that their traces can be concatenated.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

use anyprof_host::output::{host, program};
use anyprof_host::{clock, rank};

use crate::packets::{PACKET_BYTES, clock_reading, packet};
use crate::schema::{PACKET, clocks, packet, track};
use crate::wire::{self, Fields};

/// Perfetto mismatches the ends of slices more than 512 deep, so deeper ones go on further tracks.
pub const TRACK_DEPTH: u32 = 500;
/// An owner's first tracks are for its zones, one for each [`TRACK_DEPTH`] levels.
const ZONE_TRACKS: u64 = 16;
/// Above any real process id on Linux.
const FIRST_RANK_PID: u64 = 1 << 22;

struct Process {
    salt: u64,
    pid: u64,
    name: String,
}

static PROCESS: LazyLock<Process> = LazyLock::new(|| {
    let (random, pid) = (RandomState::new().hash_one(()), u64::from(std::process::id()));
    // With its top bit clear, an id takes nine bytes rather than ten.
    let salt = (random >> 1) / ZONE_TRACKS * ZONE_TRACKS;
    match rank() {
        // Ranks on different hosts may have one pid, and the viewer would merge them.
        Some(rank) => Process {
            salt,
            pid: FIRST_RANK_PID + (random >> 34),
            name: format!("{} rank {} ({}, pid {pid})", program(), rank.index, host()),
        },
        None => Process { salt, pid, name: program() },
    }
});

/// How Perfetto shows a track.
#[derive(Clone, Copy)]
pub enum Row<'a> {
    /// In one row with the other tracks of its name. No link can attach to such a track.
    SharedByName,
    Alone,
    Counter {
        unit: &'a str,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TrackId(pub u64);

impl TrackId {
    fn of_owner(number: u32) -> Self {
        Self(PROCESS.salt ^ (u64::from(number) << 32))
    }

    pub fn of_process() -> Self {
        Self::of_owner(0)
    }

    /// The track for this owner's zones at `depth`, which counts from 0.
    #[inline]
    pub fn at_depth(self, depth: u32) -> Self {
        Self(self.0 ^ (u64::from(depth / TRACK_DEPTH) % ZONE_TRACKS))
    }

    /// For a track of zones: its owner's own track, and the depth at which it starts.
    pub fn owner_and_depth(self) -> (Self, u32) {
        let index = self.0 % ZONE_TRACKS;
        (Self(self.0 - index), index as u32 * TRACK_DEPTH)
    }

    /// One of this owner's further tracks, for ranges, frames or a plot.
    #[inline]
    pub fn further(self, index: u32) -> Self {
        Self(self.0 ^ (ZONE_TRACKS + u64::from(index) % ((1 << 32) - ZONE_TRACKS)))
    }

    /// Writes the track's descriptor.
    pub fn describe(self, fields: &mut Fields<'_>, parent: Self, name: &str, row: Row<'_>) {
        self.describe_as(fields, |track| {
            track.text(track::NAME, name);
            track.number(track::PARENT, parent.0);
            match row {
                Row::SharedByName => {}
                Row::Alone => track.number(track::MERGING, track::NEVER_MERGED),
                Row::Counter { unit } => {
                    track.message(track::COUNTER, |it| it.text(track::COUNTER_UNIT, unit));
                }
            }
        });
    }

    fn describe_as(self, fields: &mut Fields<'_>, content: impl FnOnce(&mut Fields<'_>)) {
        packet(fields, |packet| {
            packet.message(packet::TRACK, |track| {
                track.number(track::UUID, self.0);
                content(track);
            });
        });
    }
}

/// A thread, a GPU track or the process: something whose events follow one another.
#[derive(Debug)]
pub struct Owner {
    pub track: TrackId,
    /// The packet that describes `track`.
    pub description: Vec<u8>,
}

impl Owner {
    fn new(track: TrackId, name: &str, describe: impl FnOnce(&mut Fields<'_>)) -> Arc<Self> {
        let mut description = Vec::new();
        wire::append(&mut description, PACKET_BYTES + name.len(), describe);
        Arc::new(Self { track, description })
    }

    pub fn process() -> Arc<Self> {
        let (id, Process { pid, name, .. }) = (TrackId::of_process(), &*PROCESS);
        let process = |process: &mut Fields<'_>| {
            process.number(track::PID, *pid);
            process.text(track::PROCESS_NAME, name);
        };
        Self::new(id, name, |fields| {
            id.describe_as(fields, |it| it.message(track::PROCESS, process))
        })
    }

    pub fn thread(number: u32, os_id: u32, name: &str) -> Arc<Self> {
        let id = TrackId::of_owner(number);
        let thread = |thread: &mut Fields<'_>| {
            thread.number(track::PID, PROCESS.pid);
            thread.number(track::TID, os_id.into());
            thread.text(track::THREAD_NAME, name);
        };
        Self::new(id, name, |fields| id.describe_as(fields, |it| it.message(track::THREAD, thread)))
    }

    /// Threads take the numbers from the bottom, and GPU tracks from the top.
    pub fn gpu_track(number: u32, name: &str) -> Arc<Self> {
        let id = TrackId::of_owner(!number);
        Self::new(id, name, |fields| {
            id.describe(fields, TrackId::of_process(), name, Row::SharedByName)
        })
    }
}

/// The packets with which every trace starts: its clock, and its process.
///
/// Times are Unix time, and are labelled so. That lines up the ranks of different machines, and
/// Perfetto converts it to the clock of a system trace.
pub fn trace_start() -> Vec<u8> {
    // A sequence of its own keeps this snapshot apart from those of other processes.
    let sequence = 1024 + (PROCESS.salt >> 36);
    let snapshot = |snapshot: &mut Fields<'_>| {
        let now = clock::unix_ns();
        snapshot.number(clocks::PRIMARY, clocks::UNIX);
        clock_reading(snapshot, clocks::STEPS, now);
        clock_reading(snapshot, clocks::UNIX, now);
        // The ranks of a job have several boots between them, and a trace can have only one.
        if let Some(boot) = clock::boot_unix_ns().filter(|_| rank().is_none()) {
            clock_reading(snapshot, clocks::BOOT, now - boot);
        }
    };
    let mut bytes = Vec::new();
    wire::append(&mut bytes, 2 * PACKET_BYTES, |fields| {
        fields.message(PACKET, |packet| {
            packet.number(packet::SEQUENCE, sequence);
            packet.message(packet::CLOCK_SNAPSHOT, snapshot);
        });
    });
    bytes.extend(&Owner::process().description);
    bytes
}
