//! Gives each thread a track for each of its streams, and has the collector visit them all.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyprof_core::{GpuEvent, Span, Stream};
use anyprof_host::{lock, wait_until, warn_once};

use crate::collector::Collector;
use crate::track::Track;
use crate::{Driver, Names, is_default, warn_host_only};

/// Zones that would need more tracks are timed on the host only.
pub(crate) const MOST_TRACKS: usize = 4096;
/// How long exit waits without a single event completing.
const PATIENCE: Duration = Duration::from_secs(2);

/// `None` stands for a zone that is timed on the host only.
type MaybeTrack<D, T> = Option<Arc<Track<D, T>>>;

/// One thread's tracks and open zones. `T` is a tag that comes back with each zone's events.
pub struct Tracks<D: Driver, T> {
    /// With each, its stream's id.
    own: Vec<(u64, Arc<Track<D, T>>)>,
    open: Vec<(MaybeTrack<D, T>, T)>,
}

impl<D: Driver, T> Default for Tracks<D, T> {
    fn default() -> Self {
        Self { own: Vec::new(), open: Vec::new() }
    }
}

/// The GPU zones of the whole process.
pub struct Timeline<D: Driver, T> {
    pub(crate) driver: D,
    names: &'static Names,
    tracks: Mutex<Vec<Arc<Track<D, T>>>>,
    /// Locked before `tracks`.
    collector: Mutex<Collector<D, T>>,
}

impl<D: Driver, T: Copy> Timeline<D, T> {
    /// A timeline with no zones.
    pub fn new(driver: D, names: &'static Names) -> Self {
        Self { driver, names, tracks: Mutex::default(), collector: Mutex::new(Collector::new()) }
    }

    /// The id for [`Names::name_stream`], if there is one and it is safe to ask for.
    pub fn stream_id(&self, stream: Stream<'_>) -> Option<u64> {
        let stream = stream.as_raw().expose_provenance();
        let can_ask = !is_default(stream) && !self.driver.is_capturing(stream).ok()?;
        can_ask.then(|| self.driver.stream_id(stream).ok())?
    }

    /// Starts a zone on `stream`, and tells whether the GPU times it. Either way, the call must be
    /// matched by one of [`end`](Self::end).
    pub fn begin(
        &self,
        thread: &mut Tracks<D, T>,
        stream: Stream<'_>,
        span: &Span<'_>,
        tag: T,
    ) -> bool {
        let stream = stream.as_raw().expose_provenance();
        let mut begin = || -> Result<_, D::Error> {
            // An event recorded now would become a node of the program's graph.
            if self.driver.is_capturing(stream)? {
                return Ok(None);
            }
            let Some(track) = self.own_track(thread, stream)? else { return Ok(None) };
            Ok(track.begin(&self.driver, span, tag)?.then_some(track))
        };
        let track = begin().inspect_err(|error| warn_host_only(error)).unwrap_or(None);
        let is_timed = track.is_some();
        thread.open.push((track, tag));
        is_timed
    }

    /// Ends the thread's innermost GPU zone.
    pub fn end(&self, thread: &mut Tracks<D, T>) {
        if let Some((Some(track), tag)) = thread.open.pop() {
            track.end(&self.driver, tag);
        }
    }

    fn own_track(
        &self,
        thread: &mut Tracks<D, T>,
        stream: usize,
    ) -> Result<MaybeTrack<D, T>, D::Error> {
        // Asked each time: handles are reused, and the default stream follows the current context.
        let id = self.driver.stream_id(stream)?;
        if let Some((_, track)) = thread.own.iter().find(|(known, _)| *known == id) {
            return Ok(Some(Arc::clone(track)));
        }
        let context = self.driver.context(stream)?;
        thread.own.retain(|(_, track)| (track.stream, track.context) != (stream, context));
        let track = self.free_track(context, stream, id)?;
        thread.own.extend(track.clone().map(|track| (id, track)));
        Ok(track)
    }

    /// A track that an earlier thread or stream has left behind, or else a new one.
    #[cold]
    fn free_track(
        &self,
        context: D::Context,
        stream: usize,
        stream_id: u64,
    ) -> Result<MaybeTrack<D, T>, D::Error> {
        // Held to the end, because a track that is being collected does not look free.
        let mut collector = lock(&self.collector);
        let device = collector.adopt(&self.driver, context)?;
        let mut tracks = lock(&self.tracks);
        let has_handle =
            |track: &Arc<Track<D, T>>| (track.stream, track.context) == (stream, context);
        let number = tracks.iter().position(has_handle).unwrap_or(tracks.len()) + 1;
        let name = self.names.track(device, stream, stream_id, number);
        let mut free = tracks.iter().filter(|track| Arc::strong_count(track) == 1);
        if let Some(track) =
            free.find(|track| has_handle(track) && track.name == name && track.try_reuse(stream_id))
        {
            return Ok(Some(Arc::clone(track)));
        }
        if tracks.len() == MOST_TRACKS {
            warn_host_only(&format_args!("there are {MOST_TRACKS} pairs of thread and stream"));
            return Ok(None);
        }
        let track = Arc::new(Track::new(tracks.len() as u32, name, context, stream, stream_id));
        tracks.push(Arc::clone(&track));
        Ok(Some(track))
    }

    /// Delivers the events that are complete, without waiting for any. Returns how many are left.
    pub fn collect(&self, mut deliver: impl FnMut(T, &GpuEvent<'_>)) -> usize {
        let mut collector = lock(&self.collector);
        let is_busy = |track: &&Arc<Track<D, T>>| lock(&track.queue).in_flight > 0;
        let busy: Vec<_> = lock(&self.tracks).iter().filter(is_busy).cloned().collect();
        if busy.is_empty() || collector.is_closed {
            return 0;
        }
        self.driver.beside_captures(|| {
            busy.iter().map(|track| collector.collect(&self.driver, track, &mut deliver)).sum()
        })
    }

    /// Delivers all events, waiting for as long as the GPU keeps completing some. It is the last
    /// collection.
    pub fn finish(&self, mut deliver: impl FnMut(T, &GpuEvent<'_>)) {
        let mut left = self.collect(&mut deliver);
        while left > 0 {
            let before = left;
            let progresses = || {
                left = self.collect(&mut deliver);
                left < before
            };
            if !wait_until(PATIENCE, progresses) {
                warn_once!("the GPU is still busy at exit, so its last zones are missing");
                break;
            }
        }
        lock(&self.collector).is_closed = true;
    }
}
