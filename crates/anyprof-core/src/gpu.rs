use crate::Span;

/// The GPU zones that one thread queues on one stream. They nest.
#[derive(Clone, Copy, Debug)]
pub struct GpuTrack<'a> {
    /// Dense, from 0.
    pub id: u32,
    /// The device's and the stream's names. Tracks of one stream share it.
    pub name: &'a str,
}

/// The moment a GPU reached the start or the end of a zone.
#[derive(Clone, Copy, Debug)]
pub struct GpuEvent<'a> {
    /// Where it ran. A track's events arrive in order.
    pub track: GpuTrack<'a>,
    /// When, in nanoseconds since the Unix epoch on the CPU's clock.
    pub time: u64,
    /// The zone that begins, or `None` where the track's innermost zone ends.
    pub begins: Option<Span<'a>>,
}
