//! Takes the complete events off the tracks, and delivers them with times on the CPU's clock.

use std::collections::VecDeque;
use std::time::Duration;

use anyprof_core::{GpuEvent, GpuTrack};
use anyprof_host::{grown_to, lock_within, warn_once};

use crate::anchor::{Anchor, Moment};
use crate::driver::{Driver, warn_host_only};
use crate::track::{Begin, Pending, Track};

/// Inside a zone, time is stretched by at most one part in this many to follow a new anchor.
const MOST_STRETCH: i64 = 1000;

/// A thread holds its track's lock while it records, which blocks when the driver's queue is full.
/// The track is then left for the next collection.
const TRACK_PATIENCE: Duration = Duration::from_millis(1);

/// How far one track has been delivered.
struct Progress<D: Driver, T> {
    /// Moved here, so that the track's thread is not held up while the driver is asked.
    waiting: VecDeque<Pending<D, T>>,
    /// For the first of those, once they are complete.
    moments: Vec<Option<Moment>>,
    spent: VecDeque<D::Event>,
    latest: Moment,
    depth: u32,
}

impl<D: Driver, T> Default for Progress<D, T> {
    fn default() -> Self {
        let (waiting, moments, spent, latest) = Default::default();
        Self { waiting, moments, spent, latest, depth: 0 }
    }
}

pub(crate) struct Collector<D: Driver, T> {
    pub anchors: Vec<(D::Context, Anchor<D>)>,
    /// By track.
    progress: Vec<Progress<D, T>>,
    /// Set at exit, after which the driver may be gone.
    pub is_closed: bool,
}

impl<D: Driver, T: Copy> Collector<D, T> {
    pub fn new() -> Self {
        Self { anchors: Vec::new(), progress: Vec::new(), is_closed: false }
    }

    /// Delivers the track's complete events, and returns how many are left.
    pub fn collect(
        &mut self,
        driver: &D,
        track: &Track<D, T>,
        deliver: &mut impl FnMut(T, &GpuEvent<'_>),
    ) -> usize {
        let anchor = self.anchors.iter_mut().find(|(context, _)| *context == track.context);
        let Some((_, anchor)) = anchor else { return track.in_flight() };
        let progress = grown_to(&mut self.progress, track.id as usize);
        if let Some(mut queue) = lock_within(&track.queue, TRACK_PATIENCE) {
            progress.waiting.append(&mut queue.pending);
        }
        let before = progress.waiting.len();
        let outcome = progress.read_complete(driver, anchor, track.context);
        progress.deliver_read(GpuTrack::new(track.id, &track.name), deliver);
        track.count_delivered(before - progress.waiting.len());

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
            track.fail();
        } else if let Some(mut queue) = lock_within(&track.queue, TRACK_PATIENCE) {
            queue.spare.append(&mut progress.spent);
        }
        track.in_flight()
    }
}

impl<D: Driver, T: Copy> Progress<D, T> {
    /// Fills `moments`. It does nothing else, because the driver's lock holds up the program.
    fn read_complete(
        &mut self,
        driver: &D,
        anchor: &mut Anchor<D>,
        context: D::Context,
    ) -> Result<(), D::Error> {
        anchor.renew_if_old(driver, context)?;
        let complete = self.count_complete(driver, context)?;
        // Asked before each use of an event, since the program may destroy the context at any time.
        for pending in self.waiting.range(..complete).take_while(|_| driver.exists(context)) {
            match pending.event.map(|event| anchor.moment_of(driver, event)).transpose()? {
                // The first anchor is still queued.
                Some(None) => break,
                moment => self.moments.push(moment.flatten()),
            }
        }
        Ok(())
    }

    /// Events complete in order, so a few queries find the edge. Asking for the time of one beyond
    /// it would be an error that compute-sanitizer holds against the program.
    fn count_complete(&self, driver: &D, context: D::Context) -> Result<usize, D::Error> {
        let (mut complete, mut edge) = (0, self.waiting.len());
        while complete < edge && driver.exists(context) {
            let middle = complete.midpoint(edge);
            let event = self.waiting.range(..=middle).rev().find_map(|pending| pending.event);
            if event.map_or(Ok(true), |event| driver.is_complete(event))? {
                complete = middle + 1;
            } else {
                edge = middle;
            }
        }
        Ok(complete)
    }

    fn deliver_read(&mut self, track: GpuTrack<'_>, deliver: &mut impl FnMut(T, &GpuEvent<'_>)) {
        let read = self.waiting.drain(..self.moments.len()).zip(self.moments.drain(..));
        for (Pending { event, begins, tag }, moment) in read {
            if let Some(moment) = moment {
                self.latest = following(self.latest, moment, self.depth > 0);
            }
            self.depth = if begins.is_some() { self.depth + 1 } else { self.depth - 1 };
            self.spent.extend(event);
            let begins = begins.as_ref().map(Begin::span);
            deliver(tag, &GpuEvent::new(track, self.latest.cpu, begins));
        }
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
