//! The events of one thread on one stream, on their way from that thread to the collector.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};

use anyprof_core::{Color, Site, Span, Stream};
use anyprof_host::{lock, warn_once};

use crate::driver::{Driver, warn_host_only};
use crate::stream::{Handle, StreamRef};

/// The events that may be in flight on one track. Zones past this are timed on the host only.
pub(crate) const MOST_IN_FLIGHT: usize = 65_536;

pub(crate) struct Begin {
    site: &'static Site,
    formatted_name: Option<Box<str>>,
    color: Option<Color>,
}

impl Begin {
    pub fn span(&self) -> Span<'_> {
        let mut span = Span::new(self.site);
        (span.formatted_name, span.color) = (self.formatted_name.as_deref(), self.color);
        span
    }
}

pub(crate) struct Pending<D: Driver, T> {
    /// `None` for an end with no event of its own, which takes the time of the event before it.
    pub event: Option<D::Event>,
    pub begins: Option<Begin>,
    pub tag: T,
}

pub(crate) struct Queue<D: Driver, T> {
    pub pending: VecDeque<Pending<D, T>>,
    pub spare: VecDeque<D::Event>,
    /// The stream that has the track's handle now.
    stream_id: u64,
    /// The number and the tag of each open zone, outermost first.
    open: Vec<(u64, T)>,
    zones_begun: u64,
}

pub(crate) struct Track<D: Driver, T> {
    pub id: u32,
    pub name: String,
    pub context: D::Context,
    pub handle: Handle,
    pub queue: Mutex<Queue<D, T>>,
    /// Whether a thread has it.
    pub is_taken: AtomicBool,
    /// Counts of events. Each has one writer at a time, and so needs no locked instruction.
    queued: AtomicUsize,
    delivered: AtomicUsize,
    has_failed: AtomicBool,
}

impl<D: Driver, T> Track<D, T> {
    /// A track that the calling thread has taken.
    pub fn new(id: u32, name: String, context: D::Context, handle: Handle, stream_id: u64) -> Self {
        let (pending, spare, open, queued, delivered, has_failed) = Default::default();
        let queue = Mutex::new(Queue { pending, spare, stream_id, open, zones_begun: 0 });
        Self {
            id,
            name,
            context,
            handle,
            queue,
            is_taken: true.into(),
            queued,
            delivered,
            has_failed,
        }
    }

    /// Takes the track for a stream with its handle, unless an earlier one's events would mix in.
    pub fn try_take(&self, stream_id: u64) -> bool {
        if self.is_taken.load(Relaxed) {
            return false;
        }
        let mut queue = lock(&self.queue);
        let fits = queue.open.is_empty() && (queue.stream_id == stream_id || self.in_flight() == 0);
        if fits {
            queue.stream_id = stream_id;
            self.is_taken.store(true, Relaxed);
        }
        fits
    }

    /// The events that are not yet delivered, wherever they wait.
    pub fn in_flight(&self) -> usize {
        // This is read first, so that it cannot be ahead of the other count.
        let delivered = self.delivered.load(Acquire);
        if self.has_failed.load(Relaxed) {
            0
        } else {
            self.queued.load(Relaxed).wrapping_sub(delivered)
        }
    }

    pub fn count_delivered(&self, events: usize) {
        self.delivered.store(self.delivered.load(Relaxed).wrapping_add(events), Release);
    }

    /// After this, none of the track's events is touched again.
    pub fn fail(&self) {
        self.has_failed.store(true, Relaxed);
    }

    /// Queues a zone's start. If it did, returns the zone's number.
    pub fn begin(
        &self,
        driver: &D,
        stream: Stream<'_>,
        span: &Span<'_>,
        tag: T,
    ) -> Result<Option<u64>, D::Error>
    where
        T: Copy,
    {
        if self.has_failed.load(Relaxed) {
            return Ok(None);
        }
        if self.in_flight() >= MOST_IN_FLIGHT {
            warn_host_only(&format_args!("a stream has {MOST_IN_FLIGHT} events in flight"));
            return Ok(None);
        }
        let formatted_name = span.formatted_name.map(Box::from);
        let begins = Some(Begin { site: span.site, formatted_name, color: span.color });
        let queue = &mut *lock(&self.queue);
        let event = Some(self.record(driver, stream, queue)?);
        self.push(queue, Pending { event, begins, tag });
        queue.zones_begun += 1;
        queue.open.push((queue.zones_begun, tag));
        Ok(Some(queue.zones_begun))
    }

    /// Queues the end of the zone with this number, and of those that are still open inside it.
    pub fn end(&self, driver: &D, stream: StreamRef<'_>, zone: u64) {
        let queue = &mut *lock(&self.queue);
        let Some(depth) = queue.open.iter().rposition(|(open, _)| *open == zone) else { return };
        if self.has_failed.load(Relaxed) {
            return queue.open.truncate(depth);
        }
        let record = || {
            if driver.is_capturing(stream.for_events())? {
                warn_once!("a GPU zone ends inside a graph capture, so its GPU time is cut short");
                return Ok(None);
            }
            self.record(driver, stream.for_events(), queue).map(Some)
        };
        let recorded = driver.exists(self.context).then(|| driver.in_context_of(stream, record));
        let mut event =
            recorded.and_then(|event| event.inspect_err(|error| warn_host_only(error)).ok()?);
        while queue.open.len() > depth
            && let Some((_, tag)) = queue.open.pop()
        {
            self.push(queue, Pending { event: event.take(), begins: None, tag });
        }
    }

    fn record(
        &self,
        driver: &D,
        stream: Stream<'_>,
        queue: &mut Queue<D, T>,
    ) -> Result<D::Event, D::Error> {
        let event =
            queue.spare.pop_front().map_or_else(|| driver.create_event(self.context), Ok)?;
        driver.record(event, stream).inspect_err(|_| queue.spare.push_front(event))?;
        Ok(event)
    }

    fn push(&self, queue: &mut Queue<D, T>, pending: Pending<D, T>) {
        self.queued.store(self.queued.load(Relaxed).wrapping_add(1), Relaxed);
        queue.pending.push_back(pending);
    }
}
