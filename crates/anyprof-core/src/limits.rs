//! The bounds that the facade enforces before a backend sees an event.

/// Bytes in one text, cut marker included. Tracy aborts above 65,534.
pub const TEXT_BYTES: usize = 65_000;

/// Bytes in one name that is kept for the life of the process, cut marker included.
pub const NAME_BYTES: usize = 1024;

/// What ends a text that was cut.
pub const CUT_MARKER: &str = "…[cut]";

/// Zones open at once on one thread. Deeper ones count as time in their parent.
pub const ZONE_DEPTH: usize = 4096;

/// Distinct run-time names, events and categories that one macro call may give its own site.
pub const NAMES_PER_CALL: u32 = 4096;

/// The same, over the whole process.
pub const NAMES: u32 = 65_536;

/// Sites of every kind. Each [`Site::id`](crate::Site::id) is below this.
pub const SITES: usize = 1 << 20;

/// Backends of your own that can run at once.
pub const CUSTOM_BACKENDS: usize = 8;
