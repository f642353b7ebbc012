//! The few messages and fields of Perfetto's trace format that are written here.

use prost::Message;

pub const SLICE_BEGIN: u32 = 1;
pub const SLICE_END: u32 = 2;
pub const INSTANT: u32 = 3;
pub const COUNTER: u32 = 4;
/// The trace's own clock, to which we give Unix time so that hosts line up.
pub const BOOT_CLOCK: u32 = 6;
/// The first clock id that a sequence may define for itself.
pub const DELTA_CLOCK: u32 = 64;
pub const STATE_CLEARED: u32 = 1;
/// The field of `Trace` that holds its packets.
pub const PACKET_FIELD: u32 = 1;

#[derive(Message)]
pub struct Packet {
    #[prost(message, optional, tag = "6")]
    pub clock_snapshot: Option<ClockSnapshot>,
    #[prost(uint64, optional, tag = "8")]
    pub timestamp: Option<u64>,
    #[prost(uint32, tag = "10")]
    pub sequence: u32,
    #[prost(message, optional, tag = "11")]
    pub event: Option<TrackEvent>,
    #[prost(message, optional, tag = "12")]
    pub interned: Option<Interned>,
    #[prost(uint32, tag = "13")]
    pub flags: u32,
    #[prost(message, optional, tag = "59")]
    pub defaults: Option<Defaults>,
    #[prost(message, optional, tag = "60")]
    pub track: Option<Track>,
}

/// A [`Packet`] with only what a plain zone needs, which encodes several times faster.
#[derive(Message)]
pub struct ZonePacket {
    #[prost(uint64, required, tag = "8")]
    pub timestamp: u64,
    #[prost(uint32, required, tag = "10")]
    pub sequence: u32,
    #[prost(message, required, tag = "11")]
    pub event: ZoneEvent,
}

#[derive(Message)]
pub struct ZoneEvent {
    #[prost(uint64, tag = "3")]
    pub category_id: u64,
    #[prost(uint32, required, tag = "9")]
    pub kind: u32,
    #[prost(uint64, tag = "10")]
    pub name_id: u64,
}

#[derive(Message)]
pub struct TrackEvent {
    #[prost(uint64, tag = "3")]
    pub category_id: u64,
    #[prost(message, repeated, tag = "4")]
    pub annotations: Vec<Annotation>,
    #[prost(uint32, tag = "9")]
    pub kind: u32,
    #[prost(uint64, tag = "10")]
    pub name_id: u64,
    #[prost(uint64, tag = "11")]
    pub track: u64,
    #[prost(string, optional, tag = "22")]
    pub category: Option<String>,
    #[prost(string, optional, tag = "23")]
    pub name: Option<String>,
    #[prost(double, optional, tag = "44")]
    pub counter_value: Option<f64>,
}

#[derive(Message)]
pub struct Annotation {
    #[prost(uint64, optional, tag = "3")]
    pub uint: Option<u64>,
    #[prost(int64, optional, tag = "4")]
    pub int: Option<i64>,
    #[prost(double, optional, tag = "5")]
    pub float: Option<f64>,
    #[prost(string, optional, tag = "6")]
    pub text: Option<String>,
    #[prost(string, tag = "10")]
    pub name: String,
}

#[derive(Message)]
pub struct Interned {
    #[prost(message, optional, tag = "1")]
    pub category: Option<InternedName>,
    #[prost(message, optional, tag = "2")]
    pub name: Option<InternedName>,
}

#[derive(Message)]
pub struct InternedName {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(string, required, tag = "2")]
    pub name: String,
}

#[derive(Message)]
pub struct Defaults {
    #[prost(message, required, tag = "11")]
    pub event: EventDefaults,
    #[prost(uint32, tag = "58")]
    pub clock: u32,
}

impl Defaults {
    /// Events go on `track`, and their times are steps.
    pub fn on(track: u64) -> Self {
        Self { event: EventDefaults { track }, clock: DELTA_CLOCK }
    }
}

#[derive(Message)]
pub struct EventDefaults {
    #[prost(uint64, tag = "11")]
    pub track: u64,
}

#[derive(Message)]
pub struct ClockSnapshot {
    #[prost(message, repeated, tag = "1")]
    pub clocks: Vec<Clock>,
}

#[derive(Message)]
pub struct Clock {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(uint64, tag = "2")]
    pub timestamp: u64,
    #[prost(bool, tag = "3")]
    pub is_incremental: bool,
}

#[derive(Message)]
pub struct Track {
    #[prost(uint64, tag = "1")]
    pub uuid: u64,
    #[prost(string, optional, tag = "2")]
    pub name: Option<String>,
    #[prost(message, optional, tag = "3")]
    pub process: Option<Process>,
    #[prost(message, optional, tag = "4")]
    pub thread: Option<Thread>,
    #[prost(uint64, tag = "5")]
    pub parent: u64,
    #[prost(message, optional, tag = "8")]
    pub counter: Option<Counter>,
}

#[derive(Message)]
pub struct Process {
    #[prost(uint32, tag = "1")]
    pub pid: u32,
    #[prost(string, tag = "6")]
    pub name: String,
}

#[derive(Message)]
pub struct Thread {
    #[prost(uint32, tag = "1")]
    pub pid: u32,
    #[prost(uint32, tag = "2")]
    pub tid: u32,
    #[prost(string, tag = "5")]
    pub name: String,
}

#[derive(Message)]
pub struct Counter {
    #[prost(string, tag = "6")]
    pub unit: String,
}
