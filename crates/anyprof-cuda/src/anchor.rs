//! Places one context's events on the CPU's clock.
//!
//! CUDA gives only the time between two events, as an `f32`. So an anchor event, whose CPU time is
//! known, is renewed often enough to keep that precise. The CPU sees an anchor complete a little
//! after it does, never before. Each new anchor therefore takes the earlier of that sighting and
//! what the previous anchor predicts, with an allowance for drift between the two clocks.

use crate::Driver;

const RENEW_NS: u64 = 100_000_000;
/// The most that the GPU's clock is taken to lose: one part in this many.
const DRIFT: i64 = 20_000;
/// How long to watch for an anchor before leaving it to the next collection.
const WATCH_NS: u64 = 200_000;
const FIRST_TRIES: usize = 8;

pub(crate) struct Anchor<D: Driver> {
    stream: usize,
    event: D::Event,
    time: Option<u64>,
    next: D::Event,
    is_next_queued: bool,
}

impl<D: Driver> Anchor<D> {
    pub fn new(driver: &D, context: D::Context) -> Result<Self, D::Error> {
        let (event, next) = (driver.create_event(context)?, driver.create_event(context)?);
        let mut anchor = Self {
            stream: driver.create_stream(context)?,
            event,
            time: None,
            next,
            is_next_queued: false,
        };
        (0..FIRST_TRIES).try_for_each(|_| anchor.renew(driver))?;
        Ok(anchor)
    }

    pub fn renew_if_old(&mut self, driver: &D) -> Result<(), D::Error> {
        let is_fresh = self.time.is_some_and(|time| driver.now().saturating_sub(time) < RENEW_NS);
        if is_fresh { Ok(()) } else { self.renew(driver) }
    }

    fn renew(&mut self, driver: &D) -> Result<(), D::Error> {
        if !std::mem::replace(&mut self.is_next_queued, true) {
            driver.record(self.next, self.stream)?;
        }
        let start = driver.now();
        while !driver.is_complete(self.next)? {
            if driver.now() - start > WATCH_NS {
                return Ok(());
            }
        }
        let seen = driver.now();
        let predicted = match self.time {
            Some(time) => driver
                .elapsed_ns(self.event, self.next)?
                .map(|gap| time.saturating_add_signed(gap + gap / DRIFT)),
            None => None,
        };
        self.time = Some(predicted.map_or(seen, |predicted| predicted.min(seen)));
        std::mem::swap(&mut self.event, &mut self.next);
        self.is_next_queued = false;
        Ok(())
    }

    /// When the GPU reached `event`, or `None` if it has not yet.
    pub fn time_of(&self, driver: &D, event: D::Event) -> Result<Option<u64>, D::Error> {
        let Some(time) = self.time else { return Ok(None) };
        Ok(driver.elapsed_ns(self.event, event)?.map(|gap| time.saturating_add_signed(gap)))
    }
}
