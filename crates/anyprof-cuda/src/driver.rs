use std::fmt::{Debug, Display};

use anyprof_core::Stream;

use crate::stream::StreamRef;

/// The calls that the timeline makes. Tests script them.
///
/// Other crates cannot name this trait, and so cannot call it with a context that has ended.
pub trait Driver: 'static {
    /// A context, whose events can be compared with each other.
    type Context: Copy + Eq + Debug;
    /// An event.
    type Event: Copy;
    /// A failed call.
    type Error: Display;

    /// Whether work on `stream` goes into a graph instead of running.
    fn is_capturing(&self, stream: Stream<'_>) -> Result<bool, Self::Error>;
    /// An id that, unlike the handle, no later stream gets. Asking would invalidate a capture.
    fn stream_id(&self, stream: Stream<'_>) -> Result<u64, Self::Error>;
    /// The context in which to create events for `stream`.
    fn context(&self, stream: Stream<'_>) -> Result<Self::Context, Self::Error>;
    /// Runs `calls` with the context of `stream` current, where its handle does not imply one.
    fn in_context_of<R>(
        &self,
        stream: StreamRef<'_>,
        calls: impl FnOnce() -> Result<R, Self::Error>,
    ) -> Result<R, Self::Error>;
    /// False once the program has destroyed or reset `context`, and with it our events.
    fn exists(&self, context: Self::Context) -> bool;
    /// Keeps a shared context alive after the program lets go of it. Returns its device's ordinal.
    fn retain(&self, context: Self::Context) -> Result<u32, Self::Error>;
    /// A stream of the profiler's own, which waits for no other.
    fn create_stream(&self, context: Self::Context) -> Result<Stream<'static>, Self::Error>;
    /// A new event.
    fn create_event(&self, context: Self::Context) -> Result<Self::Event, Self::Error>;
    /// Queues `event` on `stream`.
    fn record(&self, event: Self::Event, stream: Stream<'_>) -> Result<(), Self::Error>;
    /// Whether the GPU has reached `event`.
    fn is_complete(&self, event: Self::Event) -> Result<bool, Self::Error>;
    /// Nanoseconds from one complete event to another.
    fn elapsed_ns(&self, from: Self::Event, to: Self::Event) -> Result<i64, Self::Error>;
    /// The CPU's clock, in Unix nanoseconds.
    fn now(&self) -> u64;
    /// Runs `calls` so that they cannot invalidate a graph capture that is under way.
    fn beside_captures<R>(&self, calls: impl FnOnce() -> R) -> R;
}

/// Says, the first time, why a zone has no GPU time.
pub fn warn_host_only(cause: &dyn Display) {
    anyprof_host::warn_once!("GPU zones fall back to host time: {cause}");
}
