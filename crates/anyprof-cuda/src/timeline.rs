//! Queues events for the zones of each thread and stream, and collects them in order.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyprof_core::{Color, GpuEvent, GpuTrack, Site, Span};
use anyprof_host::{lock, wait_until, warn_once};

use crate::anchor::Anchor;
use crate::{Driver, Names};

/// The events that may be in flight on one track. Zones past this are timed on the host only.
const MOST_PENDING: usize = 65_536;
/// How long exit waits without a single event completing.
const PATIENCE: Duration = Duration::from_secs(2);

struct Begin {
    site: &'static Site,
    formatted_name: Option<Box<str>>,
    color: Option<Color>,
}

struct Pending<D: Driver, T> {
    /// `None` for an end that could not be recorded, which takes the time of the event before it.
    event: Option<D::Event>,
    begins: Option<Begin>,
    tag: T,
}

struct Queue<D: Driver, T> {
    pending: VecDeque<Pending<D, T>>,
    spare: Vec<D::Event>,
}

/// The zones of one thread on one stream. A thread that ends leaves its track to the next one.
struct Track<D: Driver, T> {
    id: u32,
    name: String,
    context: D::Context,
    stream: usize,
    queue: Mutex<Queue<D, T>>,
    has_failed: AtomicBool,
}

struct OpenZone<D: Driver, T> {
    track: Arc<Track<D, T>>,
    tag: T,
}

/// One thread's tracks and open zones. `T` is a tag that comes back with each zone's events.
pub struct Tracks<D: Driver, T> {
    own: Vec<Arc<Track<D, T>>>,
    /// `None` for a zone that is timed on the host only.
    open: Vec<Option<OpenZone<D, T>>>,
}

impl<D: Driver, T> Default for Tracks<D, T> {
    fn default() -> Self {
        Self { own: Vec::new(), open: Vec::new() }
    }
}

/// What only the collector uses.
struct Collector<D: Driver> {
    anchors: Vec<(D::Context, Anchor<D>)>,
    /// By track: the time of its latest event.
    latest: Vec<u64>,
}

/// The GPU zones of the whole process.
pub struct Timeline<D: Driver, T> {
    driver: D,
    names: &'static Names,
    tracks: Mutex<Vec<Arc<Track<D, T>>>>,
    collector: Mutex<Collector<D>>,
}

fn warn_host_only(error: impl std::fmt::Display) {
    warn_once!("some GPU zones are timed on the host only: {error}");
}

impl<D: Driver, T: Copy> Timeline<D, T> {
    /// A timeline with no zones.
    pub fn new(driver: D, names: &'static Names) -> Self {
        let collector = Mutex::new(Collector { anchors: Vec::new(), latest: Vec::new() });
        Self { driver, names, tracks: Mutex::default(), collector }
    }

    /// Starts a zone on `stream`. Each call must be matched by one of [`end`](Self::end).
    pub fn begin(&self, thread: &mut Tracks<D, T>, stream: usize, span: &Span<'_>, tag: T) {
        let track = self.try_begin(thread, stream, span, tag).unwrap_or_else(|error| {
            warn_host_only(error);
            None
        });
        thread.open.push(track.map(|track| OpenZone { track, tag }));
    }

    fn try_begin(
        &self,
        thread: &mut Tracks<D, T>,
        stream: usize,
        span: &Span<'_>,
        tag: T,
    ) -> Result<Option<Arc<Track<D, T>>>, D::Error> {
        // An event recorded now would become a node of the program's graph.
        if self.driver.is_capturing(stream)? {
            return Ok(None);
        }
        let track = self.track(thread, stream)?;
        let mut queue = lock(&track.queue);
        if queue.pending.len() >= MOST_PENDING {
            warn_host_only(format_args!("a stream has {MOST_PENDING} events in flight"));
            return Ok(None);
        }
        if track.has_failed.load(Relaxed) {
            return Ok(None);
        }
        let event = Some(self.record(&track, &mut queue)?);
        let begins = Some(Begin {
            site: span.site,
            formatted_name: span.formatted_name.map(Box::from),
            color: span.color,
        });
        queue.pending.push_back(Pending { event, begins, tag });
        drop(queue);
        Ok(Some(track))
    }

    /// Ends the thread's innermost GPU zone.
    pub fn end(&self, thread: &mut Tracks<D, T>) {
        let Some(Some(OpenZone { track, tag })) = thread.open.pop() else { return };
        let mut queue = lock(&track.queue);
        let event = self.driver.is_capturing(track.stream).and_then(|is_capturing| {
            if is_capturing { Ok(None) } else { self.record(&track, &mut queue).map(Some) }
        });
        let event = event.inspect_err(|error| warn_host_only(error)).unwrap_or(None);
        queue.pending.push_back(Pending { event, begins: None, tag });
    }

    fn record(&self, track: &Track<D, T>, queue: &mut Queue<D, T>) -> Result<D::Event, D::Error> {
        let event =
            queue.spare.pop().map_or_else(|| self.driver.create_event(track.context), Ok)?;
        self.driver.record(event, track.stream).inspect_err(|_| queue.spare.push(event))?;
        Ok(event)
    }

    fn track(
        &self,
        thread: &mut Tracks<D, T>,
        stream: usize,
    ) -> Result<Arc<Track<D, T>>, D::Error> {
        // Asked each time, because the default stream follows the current context.
        let context = self.driver.context(stream)?;
        let matches =
            |track: &&Arc<Track<D, T>>| track.stream == stream && track.context == context;
        if let Some(track) = thread.own.iter().find(matches) {
            return Ok(Arc::clone(track));
        }
        let mut tracks = lock(&self.tracks);
        let is_free = |track: &&Arc<Track<D, T>>| {
            Arc::strong_count(track) == 1 && lock(&track.queue).pending.is_empty()
        };
        let track = match tracks.iter().filter(matches).find(is_free) {
            Some(track) => Arc::clone(track),
            None => {
                let number =
                    tracks.iter().position(|track| matches(&track)).unwrap_or(tracks.len()) + 1;
                let track = Arc::new(Track {
                    id: tracks.len() as u32,
                    name: self.names.track(self.driver.device(context)?, stream, number),
                    context,
                    stream,
                    queue: Mutex::new(Queue { pending: VecDeque::new(), spare: Vec::new() }),
                    has_failed: AtomicBool::new(false),
                });
                tracks.push(Arc::clone(&track));
                track
            }
        };
        thread.own.push(Arc::clone(&track));
        Ok(track)
    }

    /// Delivers the events that are complete, without waiting for any. Returns how many are left.
    pub fn collect(&self, mut deliver: impl FnMut(T, &GpuEvent<'_>)) -> usize {
        let mut collector = lock(&self.collector);
        let is_busy = |track: &&Arc<Track<D, T>>| !lock(&track.queue).pending.is_empty();
        let busy: Vec<_> = lock(&self.tracks).iter().filter(is_busy).cloned().collect();
        if busy.is_empty() {
            return 0;
        }
        self.driver.beside_captures(|| {
            busy.iter().map(|track| self.collect_track(&mut collector, track, &mut deliver)).sum()
        })
    }

    fn collect_track(
        &self,
        collector: &mut Collector<D>,
        track: &Track<D, T>,
        deliver: &mut impl FnMut(T, &GpuEvent<'_>),
    ) -> usize {
        // Taken out, so that the owner is not held up while the driver is asked.
        let mut pending = std::mem::take(&mut lock(&track.queue).pending);
        let mut spare = Vec::new();
        let latest = anyprof_host::grown_to(&mut collector.latest, track.id as usize);
        let anchors = &mut collector.anchors;
        let mut drain = || -> Result<(), D::Error> {
            let anchor = self.anchor(anchors, track.context)?;
            while let Some(Pending { event, begins, tag }) = pending.front() {
                let time =
                    event.map_or(Ok(Some(*latest)), |event| anchor.time_of(&self.driver, event))?;
                let Some(time) = time else { break };
                *latest = time.max(*latest);
                let begins = begins.as_ref().map(|begin| Span {
                    site: begin.site,
                    formatted_name: begin.formatted_name.as_deref(),
                    color: begin.color,
                });
                deliver(
                    *tag,
                    &GpuEvent {
                        track: GpuTrack { id: track.id, name: &track.name },
                        time: *latest,
                        begins,
                    },
                );
                spare.extend(*event);
                pending.pop_front();
            }
            Ok(())
        };
        if track.has_failed.load(Relaxed)
            || drain().inspect_err(|error| warn_host_only(error)).is_err()
        {
            track.has_failed.store(true, Relaxed);
            pending.clear();
        }
        let mut queue = lock(&track.queue);
        pending.append(&mut queue.pending);
        queue.pending = pending;
        queue.spare.append(&mut spare);
        queue.pending.len()
    }

    fn anchor<'a>(
        &self,
        anchors: &'a mut Vec<(D::Context, Anchor<D>)>,
        context: D::Context,
    ) -> Result<&'a Anchor<D>, D::Error> {
        let index =
            anchors.iter().position(|(known, _)| *known == context).unwrap_or(anchors.len());
        if index == anchors.len() {
            anchors.push((context, Anchor::new(&self.driver, context)?));
        }
        anchors[index].1.renew_if_old(&self.driver)?;
        Ok(&anchors[index].1)
    }

    /// Delivers all events, waiting for as long as the GPU keeps completing some.
    pub fn finish(&self, mut deliver: impl FnMut(T, &GpuEvent<'_>)) {
        let mut left = self.collect(&mut deliver);
        while left > 0 {
            let before = left;
            let progresses = || {
                left = self.collect(&mut deliver);
                left < before
            };
            if !wait_until(PATIENCE, progresses) {
                return warn_once!("the GPU is still busy at exit, so its last zones are missing");
            }
        }
    }
}

#[cfg(test)]
mod tests;
