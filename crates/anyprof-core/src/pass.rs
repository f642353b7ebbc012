use core::sync::atomic::AtomicU64;

/// A backend's leave to skip some zones, which it has counted in advance.
///
/// It is good for the next `calls` zones of one site that open directly in the thread's innermost
/// zone, and for as long as `clock` holds `reading`. Such a zone reaches the backend only if an event
/// is raised inside it, or if `clock` changes before it ends. Otherwise it costs a few nanoseconds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pass<Zone> {
    /// How many zones may use it.
    pub calls: u32,
    /// What [`Profiler::zone_begin`](crate::Profiler::zone_begin) would return for each of them.
    pub zone: Zone,
    /// A word that changes now and then, so that no long zone goes unseen.
    pub clock: &'static AtomicU64,
    /// Its present value.
    pub reading: u64,
}

impl<Zone> Pass<Zone> {
    /// A pass with these fields.
    pub const fn new(calls: u32, zone: Zone, clock: &'static AtomicU64, reading: u64) -> Self {
        Self { calls, zone, clock, reading }
    }
}
