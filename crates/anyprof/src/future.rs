#![allow(unsafe_code)]

use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll};

use crate::arguments::{Style, Text};
use crate::callsite::Callsite;
use crate::guards::Zone;
#[cfg(feature = "_runtime")]
use crate::runtime::{futures::Polls, gate};

/// A future that opens a zone for each poll, from [`profile_future!`](crate::profile_future).
///
/// It is `Send` whenever the inner future is.
#[must_use = "futures do nothing unless polled"]
pub struct Profiled<F> {
    // Dropped first, so that a cancelled future's range covers its clean-up.
    future: F,
    zone: PollZone,
}

impl<F: Future> Future for Profiled<F> {
    type Output = F::Output;

    #[inline]
    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        // SAFETY: `future` is never moved out of a pinned `Profiled`, which has no `Drop` of its
        // own and is `Unpin` only if `F` is.
        let (future, zone) = unsafe {
            let this = self.get_unchecked_mut();
            (Pin::new_unchecked(&mut this.future), &mut this.zone)
        };
        live!(
            {
                let poll_zone = zone.enter();
                let poll = future.poll(context);
                if poll.is_ready() {
                    zone.polls.finish(poll_zone.into_position());
                }
                poll
            },
            future.poll(context)
        )
    }
}

impl<F> fmt::Debug for Profiled<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Profiled").finish_non_exhaustive()
    }
}

/// The zone that a future opens on each poll.
pub struct PollZone {
    #[cfg(feature = "_runtime")]
    polls: Polls,
}

impl PollZone {
    /// No zone.
    #[inline(always)]
    pub fn none() -> Self {
        Self {
            #[cfg(feature = "_runtime")]
            polls: Polls::default(),
        }
    }

    /// For a future made while nothing records: its arguments are unknown, but its site is not.
    #[inline(always)]
    pub fn later(site: &'static Callsite) -> Self {
        live!(Self { polls: Polls::at(site) }, Self {})
    }

    /// For a future made while something records.
    #[inline(never)]
    pub fn named(site: &'static Callsite, style: Style<'_>, name: Text<'_>) -> Self {
        live!(Self { polls: Polls::named(site, style, name) }, Self {})
    }

    /// Opens the zone of one poll.
    #[inline(always)]
    pub fn enter(&mut self) -> Zone {
        live!(if gate::is_open() { Zone::new(self.polls.open()) } else { Zone::NONE }, Zone::NONE)
    }

    /// Puts this zone around each poll of `future`.
    #[inline(always)]
    pub fn around<F: IntoFuture>(self, future: F) -> Profiled<F::IntoFuture> {
        Profiled { future: future.into_future(), zone: self }
    }
}
