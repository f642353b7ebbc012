//! Relates one context's clock to the CPU's.
//!
//! CUDA gives only the time between two events, as an `f32`. So an anchor event, whose CPU time is
//! known, is renewed often enough to keep that precise. An anchor completes after it is queued and
//! before the CPU sees it. Within those bounds, the previous anchor's prediction is trusted.

use anyprof_core::Stream;

use crate::driver::Driver;

const RENEW_NS: u64 = 100_000_000;
/// Added to a prediction, one part in this many, so that it follows a GPU clock that runs slow.
const DRIFT: i64 = 20_000;
/// How long to watch for an anchor before leaving it to the next collection.
const WATCH_NS: u64 = 200_000;
/// The first sighting after a pause is tens of microseconds late, so each renewal takes several.
const SIGHTINGS: usize = 4;

/// One moment on both clocks, in nanoseconds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Moment {
    /// Since the context's first anchor.
    pub gpu: i64,
    pub cpu: u64,
}

pub(crate) struct Anchor<D: Driver> {
    stream: Stream<'static>,
    event: D::Event,
    moment: Option<Moment>,
    next: D::Event,
    next_queued_at: Option<u64>,
}

impl<D: Driver> Anchor<D> {
    pub fn new(driver: &D, context: D::Context) -> Result<Self, D::Error> {
        let (event, next) = (driver.create_event(context)?, driver.create_event(context)?);
        let stream = driver.create_stream(context)?;
        let mut anchor = Self { stream, event, moment: None, next, next_queued_at: None };
        anchor.renew_if_old(driver, context)?;
        Ok(anchor)
    }

    pub fn renew_if_old(&mut self, driver: &D, context: D::Context) -> Result<(), D::Error> {
        let is_fresh = |moment: Moment| driver.now().saturating_sub(moment.cpu) < RENEW_NS;
        if !self.moment.is_some_and(is_fresh) {
            for _ in 0..SIGHTINGS {
                if !driver.exists(context) || !self.renew(driver, context)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Tells whether the next anchor completed while it watched.
    fn renew(&mut self, driver: &D, context: D::Context) -> Result<bool, D::Error> {
        let start = driver.now();
        if self.next_queued_at.is_none() {
            driver.record(self.next, self.stream)?;
        }
        let queued_at = *self.next_queued_at.get_or_insert(start);
        while !driver.is_complete(self.next)? {
            if driver.now() - start > WATCH_NS || !driver.exists(context) {
                return Ok(false);
            }
        }
        let seen = driver.now();
        self.moment = Some(match self.moment.zip(self.moment_of(driver, self.next)?) {
            Some((previous, Moment { gpu, cpu })) => {
                let predicted = cpu.saturating_add_signed((gpu - previous.gpu) / DRIFT);
                Moment { gpu, cpu: predicted.min(seen).max(queued_at) }
            }
            None => Moment { gpu: 0, cpu: seen },
        });
        std::mem::swap(&mut self.event, &mut self.next);
        self.next_queued_at = None;
        Ok(true)
    }

    /// When the GPU reached a complete event, or `None` before the first anchor is.
    pub fn moment_of(&self, driver: &D, event: D::Event) -> Result<Option<Moment>, D::Error> {
        let Some(Moment { gpu, cpu }) = self.moment else { return Ok(None) };
        let gap = driver.elapsed_ns(self.event, event)?;
        Ok(Some(Moment { gpu: gpu + gap, cpu: cpu.saturating_add_signed(gap) }))
    }
}
