//! Gives each thread a track for each of its streams, and has the collector visit them all.

use std::marker::PhantomData;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyprof_core::{GpuEvent, Span};
use anyprof_host::{PATIENCE, lasting, lock, lock_within, wait_until, warn_once};

use crate::anchor::Anchor;
use crate::collector::Collector;
use crate::driver::{Driver, warn_host_only};
use crate::names::Names;
use crate::stream::{Handle, StreamRef};
use crate::track::Track;

/// Zones that would need more tracks are timed on the host only.
pub(crate) const MOST_TRACKS: usize = 4096;

/// A track that one thread has taken, for the stream with this id. Dropping it sets the track free.
struct Lease<D: Driver, T: 'static> {
    stream_id: u64,
    track: &'static Track<D, T>,
}

impl<D: Driver, T: 'static> Drop for Lease<D, T> {
    fn drop(&mut self) {
        self.track.is_taken.store(false, Relaxed);
    }
}

/// One thread's tracks. `T` is a tag that comes back with each zone's events.
pub struct ThreadTracks<D: Driver, T: 'static>(Vec<Lease<D, T>>);

impl<D: Driver, T: 'static> Default for ThreadTracks<D, T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// An open zone that the GPU times.
///
/// Nothing else holds the stream. So if this is forgotten, the stream is never touched again, and
/// the zone ends with the one around it.
pub struct TimedZone<'a, D: Driver, T: 'static> {
    stream: StreamRef<'a>,
    track: &'static Track<D, T>,
    number: u64,
    /// On another thread, a default stream's handle would mean another stream.
    not_send: PhantomData<*const ()>,
}

/// What threads add to at their first zone on a stream. No backend runs while it is locked.
struct Registry<D: Driver, T: 'static> {
    tracks: Vec<&'static Track<D, T>>,
    /// Each known context, with its device's ordinal.
    devices: Vec<(D::Context, u32)>,
    /// For the collector to take.
    new_anchors: Vec<(D::Context, Anchor<D>)>,
}

impl<D: Driver, T: 'static> Registry<D, T> {
    /// The ordinal of the context's device. A new context gets its first anchor here, before the
    /// zone's own work can delay it.
    fn device_of(&mut self, driver: &D, context: D::Context) -> Result<u32, D::Error> {
        if let Some(&(_, device)) = self.devices.iter().find(|(known, _)| *known == context) {
            return Ok(device);
        }
        let device = driver.retain(context)?;
        self.new_anchors.push((context, driver.beside_captures(|| Anchor::new(driver, context))?));
        self.devices.push((context, device));
        Ok(device)
    }
}

/// The GPU zones of the whole process.
pub struct Timeline<D: Driver, T: 'static> {
    pub(crate) driver: D,
    names: &'static Names,
    registry: Mutex<Registry<D, T>>,
    /// Locked before `registry`.
    collector: Mutex<Collector<D, T>>,
}

impl<D: Driver, T: Copy + 'static> Timeline<D, T> {
    /// A timeline with no zones.
    pub fn new(driver: D, names: &'static Names) -> Self {
        let (tracks, devices, new_anchors) = Default::default();
        let registry = Mutex::new(Registry { tracks, devices, new_anchors });
        Self { driver, names, registry, collector: Mutex::new(Collector::new()) }
    }

    /// The id for [`Names::name_stream`], if there is one and it is safe to ask for.
    pub fn stream_id(&self, stream: StreamRef<'_>) -> Option<u64> {
        let stream = stream.stream();
        let can_ask = matches!(Handle::of(stream), Handle::Created(_))
            && !self.driver.is_capturing(stream).ok()?;
        can_ask.then(|| self.driver.stream_id(stream).ok())?
    }

    /// Starts a zone on `stream`. `None` if the GPU cannot time it.
    pub fn begin<'a>(
        &self,
        thread: &mut ThreadTracks<D, T>,
        stream: StreamRef<'a>,
        span: &Span<'_>,
        tag: T,
    ) -> Option<TimedZone<'a, D, T>> {
        let begin = || {
            // An event recorded now would become a node of the program's graph.
            if self.driver.is_capturing(stream.for_events())? {
                return Ok(None);
            }
            let Some(track) = self.own_track(thread, stream)? else { return Ok(None) };
            let number = track.begin(&self.driver, stream.for_events(), span, tag)?;
            Ok(number.map(|number| TimedZone { stream, track, number, not_send: PhantomData }))
        };
        self.driver.in_context_of(stream, begin).inspect_err(|error| warn_host_only(error)).ok()?
    }

    /// Ends `zone`, and any that are still open inside it on its track.
    pub fn end(&self, zone: TimedZone<'_, D, T>) {
        zone.track.end(&self.driver, zone.stream, zone.number);
    }

    fn own_track(
        &self,
        ThreadTracks(leases): &mut ThreadTracks<D, T>,
        stream: StreamRef<'_>,
    ) -> Result<Option<&'static Track<D, T>>, D::Error> {
        // Asked each time: handles are reused, and the default stream follows the current context.
        let stream_id = self.driver.stream_id(stream.for_events())?;
        let handle = Handle::of(stream.stream());
        let is_it =
            |lease: &&Lease<D, T>| (lease.stream_id, lease.track.handle) == (stream_id, handle);
        if let Some(lease) = leases.iter().find(is_it) {
            return Ok(Some(lease.track));
        }
        let context = self.driver.context(stream.for_events())?;
        leases.retain(|lease| (lease.track.handle, lease.track.context) != (handle, context));
        let track = self.take_track(context, handle, stream_id)?;
        leases.extend(track.map(|track| Lease { stream_id, track }));
        Ok(track)
    }

    /// A track that an earlier thread or stream has left behind, or else a new one.
    #[cold]
    fn take_track(
        &self,
        context: D::Context,
        handle: Handle,
        stream_id: u64,
    ) -> Result<Option<&'static Track<D, T>>, D::Error> {
        let mut registry = lock(&self.registry);
        let device = registry.device_of(&self.driver, context)?;
        let tracks = &mut registry.tracks;
        let has_handle = |track: &&Track<D, T>| (track.handle, track.context) == (handle, context);
        let number = tracks.iter().position(has_handle).unwrap_or(tracks.len()) + 1;
        let name = self.names.track(device, handle, stream_id, number);
        let mut alike = tracks.iter().filter(|track| has_handle(track) && track.name == name);
        if let Some(track) = alike.find(|track| track.try_take(stream_id)) {
            return Ok(Some(track));
        }
        if tracks.len() == MOST_TRACKS {
            warn_host_only(&format_args!("there are {MOST_TRACKS} pairs of thread and stream"));
            return Ok(None);
        }
        let track = Track::new(tracks.len() as u32, name, context, handle, stream_id);
        Ok(Some(tracks.push_mut(lasting(track))))
    }

    /// Delivers the events that are complete, without waiting for any. Returns how many are left, or
    /// `None` if another thread stood in the way.
    pub fn collect(&self, mut deliver: impl FnMut(T, &GpuEvent<'_>)) -> Option<usize> {
        let mut collector = lock_within(&self.collector, PATIENCE)?;
        let busy: Vec<_> = {
            let mut registry = lock_within(&self.registry, PATIENCE)?;
            collector.anchors.append(&mut registry.new_anchors);
            registry.tracks.iter().filter(|track| track.in_flight() > 0).copied().collect()
        };
        if busy.is_empty() || collector.is_closed {
            return Some(0);
        }
        Some(self.driver.beside_captures(|| {
            busy.iter().map(|track| collector.collect(&self.driver, track, &mut deliver)).sum()
        }))
    }

    /// The last collection. It waits for the remaining events while the GPU keeps completing some,
    /// but no longer than `timeout` in all.
    pub fn finish(&self, timeout: Duration, mut deliver: impl FnMut(T, &GpuEvent<'_>)) {
        let (mut fewest, mut progressed_at) = (usize::MAX, Instant::now());
        wait_until(timeout, || {
            let Some(left) = self.collect(&mut deliver) else { return true };
            if left < fewest {
                (fewest, progressed_at) = (left, Instant::now());
            }
            left == 0 || progressed_at.elapsed() > PATIENCE
        });
        if fewest > 0 {
            warn_once!("the GPU is still busy at exit, so its last zones are missing");
        }
        if let Some(mut collector) = lock_within(&self.collector, PATIENCE / 20) {
            collector.is_closed = true;
        }
    }
}
