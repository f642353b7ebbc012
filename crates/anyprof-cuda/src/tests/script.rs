//! A driver whose GPU is a script.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use anyprof_core::Stream;

use crate::StreamRef;
use crate::driver::Driver;

pub const START: u64 = 1_000_000_000_000;
/// How long the CPU takes to see that an event is complete.
const LATENCY: u64 = 2_000;

pub fn handle(number: usize) -> Stream<'static> {
    // SAFETY: only the script sees it.
    unsafe { Stream::from_raw(std::ptr::without_provenance::<()>(number)) }
}

/// A GPU whose streams run scripted work. Streams from 100 up are on a second device.
#[derive(Default)]
pub struct Script {
    pub clock: Cell<u64>,
    pub busy_until: RefCell<HashMap<usize, u64>>,
    /// By event: its device, and the CPU time at which it completes.
    pub events: RefCell<Vec<(u32, u64)>>,
    /// How much faster the GPU's clock runs.
    pub drift: f64,
    pub is_capturing: Cell<bool>,
    pub is_broken: Cell<bool>,
    pub is_destroyed: Cell<bool>,
    pub destroyed_stream: Cell<Option<usize>>,
    /// How many times the program has replaced its streams with new ones at the same addresses.
    pub generation: Cell<u64>,
}

impl Script {
    pub fn queue(&self, stream: usize, ns: u64) -> u64 {
        let mut busy_until = self.busy_until.borrow_mut();
        // Like a program that is built with per-thread default streams.
        let until = busy_until.entry(if stream == 0 { 2 } else { stream }).or_default();
        *until = self.now().max(*until) + ns;
        *until
    }

    pub fn pass(&self, ns: u64) {
        self.clock.set(self.clock.get() + ns);
    }
}

impl Driver for Script {
    type Context = u32;
    type Event = usize;
    type Error = &'static str;

    fn is_capturing(&self, _: Stream<'_>) -> Result<bool, Self::Error> {
        Ok(self.is_capturing.get())
    }

    fn stream_id(&self, stream: Stream<'_>) -> Result<u64, Self::Error> {
        assert!(!self.is_capturing.get(), "the capture was invalidated");
        Ok(self.generation.get() << 32 | stream.as_raw() as u64)
    }

    fn in_context_of<R>(
        &self,
        _: StreamRef<'_>,
        calls: impl FnOnce() -> Result<R, Self::Error>,
    ) -> Result<R, Self::Error> {
        calls()
    }

    fn exists(&self, _: u32) -> bool {
        !self.is_destroyed.get()
    }

    fn context(&self, stream: Stream<'_>) -> Result<u32, Self::Error> {
        Ok(stream.as_raw() as u32 / 100)
    }

    fn retain(&self, context: u32) -> Result<u32, Self::Error> {
        Ok(context)
    }

    fn create_stream(&self, context: u32) -> Result<Stream<'static>, Self::Error> {
        Ok(handle(context as usize * 100 + 99))
    }

    fn create_event(&self, context: u32) -> Result<usize, Self::Error> {
        self.events.borrow_mut().push((context, u64::MAX));
        Ok(self.events.borrow().len() - 1)
    }

    fn record(&self, event: usize, stream: Stream<'_>) -> Result<(), Self::Error> {
        let number = stream.as_raw().addr();
        assert!(number > 1, "an event made the legacy stream a barrier");
        assert_ne!(Some(number), self.destroyed_stream.get(), "a freed stream was used");
        assert!(!self.is_capturing.get() || number % 100 == 99, "the graph got an extra node");
        assert!(!self.is_destroyed.get(), "a freed event was used");
        assert_eq!(self.events.borrow()[event].0, self.context(stream)?);
        self.events.borrow_mut()[event].1 = self.queue(number, 0);
        Ok(())
    }

    fn is_complete(&self, event: usize) -> Result<bool, Self::Error> {
        assert!(!self.is_destroyed.get(), "a freed event was used");
        self.pass(100);
        let is_complete = self.events.borrow()[event].1 + LATENCY <= self.now();
        if self.is_broken.get() { Err("launch failed") } else { Ok(is_complete) }
    }

    fn elapsed_ns(&self, from: usize, to: usize) -> Result<i64, Self::Error> {
        let [start, end] = [from, to].map(|event| self.events.borrow()[event]);
        assert_eq!(start.0, end.0, "events of two devices were compared");
        let ms = ((end.1 as f64 - start.1 as f64) * (1.0 + self.drift) / 1e6) as f32;
        assert!(self.is_complete(from)? && self.is_complete(to)?, "an event was read too early");
        Ok((f64::from(ms) * 1e6) as i64)
    }

    fn now(&self) -> u64 {
        START + self.clock.get()
    }

    fn beside_captures<R>(&self, calls: impl FnOnce() -> R) -> R {
        calls()
    }
}
