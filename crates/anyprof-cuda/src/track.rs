//! The events of one thread on one stream, on their way from that thread to the collector.

use std::collections::VecDeque;
use std::sync::Mutex;

use anyprof_core::{Color, Site, Span};
use anyprof_host::lock;

use crate::{Driver, warn_host_only};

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
    /// `None` for an end that could not be recorded, which takes the time of the event before it.
    pub event: Option<D::Event>,
    pub begins: Option<Begin>,
    pub tag: T,
}

pub(crate) struct Queue<D: Driver, T> {
    /// The stream that has the track's handle now.
    pub stream_id: u64,
    pub pending: VecDeque<Pending<D, T>>,
    /// Counts those that the collector has taken and not yet delivered, too.
    pub in_flight: usize,
    pub spare: VecDeque<D::Event>,
    pub has_failed: bool,
}

pub(crate) struct Track<D: Driver, T> {
    pub id: u32,
    pub name: String,
    pub context: D::Context,
    pub stream: usize,
    pub queue: Mutex<Queue<D, T>>,
}

impl<D: Driver, T> Track<D, T> {
    pub fn new(id: u32, name: String, context: D::Context, stream: usize, stream_id: u64) -> Self {
        let (pending, spare) = Default::default();
        let queue = Queue { stream_id, pending, in_flight: 0, spare, has_failed: false };
        Self { id, name, context, stream, queue: Mutex::new(queue) }
    }

    /// Takes the track for a stream with its handle, unless an earlier one's events would mix in.
    pub fn try_reuse(&self, stream_id: u64) -> bool {
        let mut queue = lock(&self.queue);
        if queue.in_flight == 0 {
            queue.stream_id = stream_id;
        }
        queue.stream_id == stream_id
    }

    /// Queues a zone's start, and tells whether it did.
    pub fn begin(&self, driver: &D, span: &Span<'_>, tag: T) -> Result<bool, D::Error> {
        let mut queue = lock(&self.queue);
        if queue.has_failed {
            return Ok(false);
        }
        if queue.in_flight >= MOST_IN_FLIGHT {
            warn_host_only(&format_args!("a stream has {MOST_IN_FLIGHT} events in flight"));
            return Ok(false);
        }
        let formatted_name = span.formatted_name.map(Box::from);
        let begins = Some(Begin { site: span.site, formatted_name, color: span.color });
        let event = Some(self.record(driver, &mut queue)?);
        queue.push(Pending { event, begins, tag });
        Ok(true)
    }

    pub fn end(&self, driver: &D, tag: T) {
        let mut queue = lock(&self.queue);
        if queue.has_failed {
            return;
        }
        let mut record = || -> Result<_, D::Error> {
            let can_record = driver.exists(self.context) && !driver.is_capturing(self.stream)?;
            can_record.then(|| self.record(driver, &mut queue)).transpose()
        };
        let event = record().inspect_err(|error| warn_host_only(error)).unwrap_or(None);
        queue.push(Pending { event, begins: None, tag });
    }

    fn record(&self, driver: &D, queue: &mut Queue<D, T>) -> Result<D::Event, D::Error> {
        let event =
            queue.spare.pop_front().map_or_else(|| driver.create_event(self.context), Ok)?;
        driver.record(event, self.stream).inspect_err(|_| queue.spare.push_front(event))?;
        Ok(event)
    }
}

impl<D: Driver, T> Queue<D, T> {
    fn push(&mut self, pending: Pending<D, T>) {
        self.pending.push_back(pending);
        self.in_flight += 1;
    }
}
