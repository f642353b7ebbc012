//! Takes the complete events off the tracks, and delivers them with times on the CPU's clock.

use std::collections::VecDeque;

use anyprof_core::{GpuEvent, GpuTrack};
use anyprof_host::{grown_to, lock, warn_once};

use crate::anchor::{Anchor, Moment};
use crate::track::{Begin, Pending, Track};
use crate::{Driver, warn_host_only};

/// Inside a zone, time is stretched by at most one part in this many to follow a new anchor.
const MOST_STRETCH: i64 = 1000;

struct Context<D: Driver> {
    handle: D::Context,
    device: u32,
    anchor: Anchor<D>,
}

/// How far one track has been delivered.
struct Progress<D: Driver, T> {
    /// Moved here, so that the track's thread is not held up while the driver is asked.
    waiting: VecDeque<Pending<D, T>>,
    spent: Vec<D::Event>,
    latest: Moment,
    depth: u32,
}

impl<D: Driver, T> Default for Progress<D, T> {
    fn default() -> Self {
        Self { waiting: VecDeque::new(), spent: Vec::new(), latest: Moment::default(), depth: 0 }
    }
}

pub(crate) struct Collector<D: Driver, T> {
    contexts: Vec<Context<D>>,
    /// By track.
    progress: Vec<Progress<D, T>>,
    /// Set at exit, after which the driver may be gone.
    pub is_closed: bool,
}

impl<D: Driver, T: Copy> Collector<D, T> {
    pub fn new() -> Self {
        Self { contexts: Vec::new(), progress: Vec::new(), is_closed: false }
    }

    /// Prepares for the events of a context, and returns its device's ordinal.
    ///
    /// The first anchor is taken here, before the zone's own work can delay it.
    pub fn adopt(&mut self, driver: &D, handle: D::Context) -> Result<u32, D::Error> {
        if let Some(known) = self.contexts.iter().find(|known| known.handle == handle) {
            return Ok(known.device);
        }
        let device = driver.retain(handle)?;
        let anchor = driver.beside_captures(|| Anchor::new(driver, handle))?;
        self.contexts.push(Context { handle, device, anchor });
        Ok(device)
    }

    /// Delivers the track's complete events, and returns how many are left.
    pub fn collect(
        &mut self,
        driver: &D,
        track: &Track<D, T>,
        deliver: &mut impl FnMut(T, &GpuEvent<'_>),
    ) -> usize {
        let context = self.contexts.iter_mut().find(|known| known.handle == track.context);
        let Some(Context { anchor, .. }) = context else { return 0 };
        let progress = grown_to(&mut self.progress, track.id as usize);
        progress.waiting.append(&mut lock(&track.queue).pending);
        let outcome = progress.deliver_complete(driver, anchor, track, deliver);

        let mut queue = lock(&track.queue);
        let is_destroyed = !progress.waiting.is_empty() && !driver.exists(track.context);
        if is_destroyed {
            warn_once!(
                "a CUDA context was destroyed with its last GPU zones: call anyprof::flush() first"
            );
        } else if let Err(error) = &outcome {
            warn_host_only(error);
        }
        if is_destroyed || outcome.is_err() {
            *progress = Progress::default();
            (queue.pending, queue.spare) = Default::default();
            queue.has_failed = true;
        }
        queue.spare.append(&mut progress.spent);
        queue.in_flight = queue.pending.len() + progress.waiting.len();
        queue.in_flight
    }
}

impl<D: Driver, T: Copy> Progress<D, T> {
    fn deliver_complete(
        &mut self,
        driver: &D,
        anchor: &mut Anchor<D>,
        track: &Track<D, T>,
        deliver: &mut impl FnMut(T, &GpuEvent<'_>),
    ) -> Result<(), D::Error> {
        // Asked before each use of an event, since the program may destroy the context at any time.
        let exists = || driver.exists(track.context);
        if exists() {
            anchor.renew_if_old(driver, track.context)?;
        }
        while let Some(Pending { event, begins, tag }) = self.waiting.front().filter(|_| exists()) {
            if let Some(event) = *event {
                let Some(moment) = anchor.moment_of(driver, event)? else {
                    // Only this call is sure to report a kernel that has crashed.
                    return driver.is_complete(event).map(drop);
                };
                self.latest = following(self.latest, moment, self.depth > 0);
                self.spent.push(event);
            }
            self.depth = if begins.is_some() { self.depth + 1 } else { self.depth - 1 };
            let (time, begins) = (self.latest.cpu, begins.as_ref().map(Begin::span));
            let track = GpuTrack { id: track.id, name: &track.name };
            deliver(*tag, &GpuEvent { track, time, begins });
            self.waiting.pop_front();
        }
        Ok(())
    }
}

/// `next`, moved so that a change of anchor neither turns time back nor alters a zone's length.
fn following(latest: Moment, next: Moment, is_in_zone: bool) -> Moment {
    let gap = (next.gpu - latest.gpu).max(0);
    let after = |ns| latest.cpu.saturating_add_signed(ns);
    let cpu = if is_in_zone {
        next.cpu.clamp(after(gap - gap / MOST_STRETCH), after(gap + gap / MOST_STRETCH))
    } else {
        next.cpu.max(latest.cpu)
    };
    Moment { cpu, ..next }
}
