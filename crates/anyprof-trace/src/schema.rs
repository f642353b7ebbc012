//! The numbers of the few fields and values of Perfetto's trace format that are written here.

/// The one field of `Trace`.
pub const PACKET: u32 = 1;

/// `TracePacket`
pub mod packet {
    pub const CLOCK_SNAPSHOT: u32 = 6;
    pub const TIMESTAMP: u32 = 8;
    pub const SEQUENCE: u32 = 10;
    pub const EVENT: u32 = 11;
    pub const INTERNED: u32 = 12;
    pub const FLAGS: u32 = 13;
    pub const CLOCK: u32 = 58;
    pub const DEFAULTS: u32 = 59;
    pub const TRACK: u32 = 60;

    pub const STATE_CLEARED: u64 = 1;
}

/// `TrackEvent`
pub mod event {
    pub const CATEGORY_ID: u32 = 3;
    pub const ANNOTATION: u32 = 4;
    pub const LEGACY: u32 = 6;
    pub const TYPE: u32 = 9;
    pub const NAME_ID: u32 = 10;
    pub const TRACK: u32 = 11;
    pub const CATEGORY: u32 = 22;
    pub const NAME: u32 = 23;
    pub const INTEGER_SAMPLE: u32 = 30;
    pub const FLOAT_SAMPLE: u32 = 44;
    pub const FLOW: u32 = 47;
    pub const ENDING_FLOW: u32 = 48;

    pub const BEGIN: u64 = 1;
    pub const END: u64 = 2;
    pub const INSTANT: u64 = 3;
    pub const COUNTER: u64 = 4;
}

/// `TrackEvent.LegacyEvent`
pub mod legacy {
    pub const PHASE: u32 = 2;
    pub const ID: u32 = 6;
    pub const BINDS_TO_ENCLOSING: u32 = 12;

    pub const FLOW_START: u64 = b's' as u64;
    pub const FLOW_END: u64 = b'f' as u64;
}

/// `DebugAnnotation`
pub mod annotation {
    pub const UINT: u32 = 3;
    pub const INT: u32 = 4;
    pub const FLOAT: u32 = 5;
    pub const TEXT: u32 = 6;
    pub const NAME: u32 = 10;
}

/// `InternedData`, and its entries.
pub mod interned {
    pub const CATEGORY: u32 = 1;
    pub const EVENT_NAME: u32 = 2;

    pub const ENTRY_ID: u32 = 1;
    pub const ENTRY_TEXT: u32 = 2;
}

/// `ClockSnapshot`, and its clocks.
pub mod clocks {
    pub const CLOCK: u32 = 1;
    pub const PRIMARY: u32 = 2;

    pub const CLOCK_ID: u32 = 1;
    pub const CLOCK_TIME: u32 = 2;
    pub const CLOCK_IS_INCREMENTAL: u32 = 3;

    pub const UNIX: u64 = 1;
    pub const BOOT: u64 = 6;
    /// A sequence may define the ids from 64 to 127 for itself. Perfetto's own SDK takes the first.
    pub const STEPS: u64 = 111;
}

/// `TrackDescriptor`, and the descriptors inside it.
pub mod track {
    pub const UUID: u32 = 1;
    pub const NAME: u32 = 2;
    pub const PROCESS: u32 = 3;
    pub const THREAD: u32 = 4;
    pub const PARENT: u32 = 5;
    pub const COUNTER: u32 = 8;
    pub const MERGING: u32 = 15;

    pub const NEVER_MERGED: u64 = 2;

    pub const PID: u32 = 1;
    pub const TID: u32 = 2;
    pub const THREAD_NAME: u32 = 5;
    pub const PROCESS_NAME: u32 = 6;
    pub const COUNTER_UNIT: u32 = 6;
}
