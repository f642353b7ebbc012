//! Decides which of a thread's events are batched, and when a batch goes out.
//!
//! Only the thread itself can submit its batch without the tool putting it on another thread. So an
//! event is held back only when the thread is sure to come by again: inside a live zone, whose end
//! submits the batch. The thread must also be hot, and a zone's site must have proved short.

mod lanes;
mod policy;

use std::mem;

use anyprof_core::{Color, Now, Span, Value};
use anyprof_host::clock;

use self::lanes::Lanes;
use self::policy::Policy;
pub(crate) use self::policy::choose_policy;
use crate::extension::events::{Row, Shape};
use crate::live::{Attributes, DomainHandle, Message};
use crate::sites::{Counter, NvtxSite};

/// At this many events in a window, live calls would take over 1% of the thread's time.
const HOT_EVENTS: usize = 32;

/// How a zone reaches the tool.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(u32)] // so that a zone has no padding to copy
enum Route {
    /// Batched, with no colour and no category.
    Plain,
    /// Batched, with one of those.
    Styled,
    /// Batched for a tool that needs its zones in order, and so takes none with another inside.
    Leaf,
    /// Live, and timed to learn whether its site is short.
    Observed,
    /// Live, and could not have been batched.
    #[default]
    Live,
}

/// What the backend keeps for each open zone.
#[derive(Clone, Copy, Default)]
pub struct NvtxZone {
    begin: u64,
    color: Option<Color>,
    route: Route,
    /// Only for a zone that began by the shortcut, which gets no site at its end.
    site: Option<&'static NvtxSite>,
}

/// What the backend keeps for each thread.
#[derive(Default)]
pub struct NvtxThread {
    policy: Policy,
    lanes: Lanes,
    /// How many live zones are open.
    live_depth: u32,
    /// The main thread comes by again even outside a zone, since it is the one that exits.
    is_main: bool,
    is_hot: bool,
    /// Whether any zone of a warm site can be batched now. It sums up the fields above.
    batches_zones: bool,
    window_end: u64,
    /// This window's live events that could have been batched.
    live_events: usize,
    /// For a tool that needs order: the innermost zone's site, until a zone opens inside it.
    childless: Option<&'static NvtxSite>,
    /// Holds a text while it gets its final NUL.
    scratch: Vec<u8>,
}

impl NvtxThread {
    pub(crate) fn start(&mut self, os_id: u32) {
        self.policy = Policy::current();
        self.lanes.keeps_order = !self.policy.takes_any_batch;
        self.is_main = cfg!(target_os = "linux") && os_id == std::process::id();
    }

    #[inline(always)]
    pub(crate) fn begin_zone(
        &mut self,
        site: &'static NvtxSite,
        span: &Span<'_>,
        now: &Now,
    ) -> NvtxZone {
        let color = span.color;
        // A batch holds no text.
        let route = if self.batches_zones && site.warmth.is_warm() && span.formatted_name.is_none()
        {
            if color.is_none() && site.category == 0 { Route::Plain } else { Route::Styled }
        } else {
            std::hint::cold_path();
            match self.begin_with_care(site, span.formatted_name, color) {
                Route::Live => return NvtxZone::default(),
                route => route,
            }
        };
        NvtxZone { begin: now.ticks(), color, route, site: None }
    }

    /// Begins a zone with no arguments, if it is batched in the plainest way.
    #[inline(always)]
    pub(crate) fn try_begin_zone(&self, site: &'static NvtxSite) -> Option<NvtxZone> {
        if !(self.batches_zones && site.warmth.is_warm() && site.category == 0) {
            return None;
        }
        let begin = clock::ticks_with_no_call()?;
        Some(NvtxZone { begin, color: None, route: Route::Plain, site: Some(site) })
    }

    /// Ends such a zone, if it was short and fits the batch. Tells whether it did.
    #[inline(always)]
    pub(crate) fn try_end_zone(&mut self, NvtxZone { begin, site, .. }: NvtxZone) -> bool {
        let Some(site) = site else { return false };
        let Some(end) = clock::ticks_with_no_call() else { return false };
        end.wrapping_sub(begin) <= self.policy.long_zone_ticks
            && end < self.window_end
            && self.lanes.try_add_plain_zone(site, begin, end)
    }

    #[inline(never)]
    fn begin_with_care(
        &mut self,
        site: &'static NvtxSite,
        formatted_name: Option<&str>,
        color: Option<Color>,
    ) -> Route {
        let is_eligible = self.live_depth > 0
            && formatted_name.is_none()
            && site.warmth.can_warm_up()
            && self.tool_takes(site, color);
        if self.policy.batches && !self.policy.takes_any_batch {
            self.childless.replace(site).inspect(|parent| parent.warmth.stay_cold());
            if is_eligible && self.is_hot && site.warmth.is_warm() {
                return Route::Leaf;
            }
            self.lanes.submit();
        }
        self.policy.call(|| {
            site.domain.handle.push(&site.attributes(
                formatted_name,
                color,
                None,
                &mut self.scratch,
            ));
        });
        self.live_depth += 1;
        self.refresh();
        if is_eligible { Route::Observed } else { Route::Live }
    }

    #[inline(always)]
    pub(crate) fn end_zone(&mut self, site: &'static NvtxSite, zone: NvtxZone, now: &Now) {
        if zone.route == Route::Plain {
            let end = now.ticks();
            self.lanes.add_plain_zone(site, zone.begin, end);
            self.after_batched_zone(site, zone.begin, end);
        } else {
            std::hint::cold_path();
            // Field by field, or the hot path would first copy the zone to the stack.
            self.end_with_care(site, (zone.begin, zone.route), zone.color, now.ticks_if_read());
        }
    }

    #[inline(never)]
    fn end_with_care(
        &mut self,
        site: &'static NvtxSite,
        (begin, route): (u64, Route),
        color: Option<Color>,
        now: Option<u64>,
    ) {
        let had_child = self.childless.take().is_none();
        let now = || now.unwrap_or_else(clock::ticks);
        if let Route::Live | Route::Observed = route {
            self.lanes.submit();
            self.policy.call(|| site.domain.handle.pop());
            self.live_depth = self.live_depth.saturating_sub(1);
            self.refresh();
            if route == Route::Observed {
                let end = now();
                site.warmth.observe(end.wrapping_sub(begin) <= self.policy.long_zone_ticks);
                self.count_live_event(end);
            }
        } else {
            // The tool has seen the child already, so this one zone cannot claim to nest.
            let row = if route == Route::Leaf && had_child { Row::Range } else { Row::Zone };
            let end = now();
            self.lanes.add_range(row, site, color, [begin, end]);
            self.after_batched_zone(site, begin, end);
        }
    }

    #[inline(always)]
    fn after_batched_zone(&mut self, site: &NvtxSite, begin: u64, end: u64) {
        if end.wrapping_sub(begin) > self.policy.long_zone_ticks {
            std::hint::cold_path();
            site.warmth.observe(false);
        }
        self.check_window(end);
    }

    pub(crate) fn begin_range(&mut self, site: &NvtxSite, span: &Span<'_>) -> u64 {
        let Span { formatted_name, color, .. } = *span;
        self.policy.call(|| {
            site.domain.handle.start(&site.attributes(
                formatted_name,
                color,
                None,
                &mut self.scratch,
            ))
        })
    }

    pub(crate) fn end_range(&mut self, site: &NvtxSite, id: u64) {
        self.policy.call(|| site.domain.handle.end(id));
    }

    /// A mark whose text is its site's name.
    #[inline(always)]
    pub(crate) fn mark(&mut self, site: &'static NvtxSite, color: Option<Color>, now: &Now) {
        let is_eligible = (self.live_depth > 0 || self.is_main) && self.policy.takes_any_batch;
        if is_eligible && self.is_hot {
            let time = now.ticks();
            self.lanes.add_mark(site, color, time);
            return self.check_window(time);
        }
        self.live_mark(site, None, color, None);
        if is_eligible {
            self.count_live_event(now.ticks());
        }
    }

    /// A mark with this `text`, or else with its site's name.
    #[inline(never)]
    pub(crate) fn live_mark(
        &mut self,
        site: &NvtxSite,
        text: Option<&str>,
        color: Option<Color>,
        value: Option<Value>,
    ) {
        self.policy.call(|| {
            site.domain.handle.mark(&site.attributes(text, color, value, &mut self.scratch));
        });
    }

    #[inline(always)]
    pub(crate) fn sample(&mut self, counter: &'static Counter, value: Value, now: &Now) {
        let is_eligible = (self.live_depth > 0 || self.is_main) && self.policy.takes_samples;
        if is_eligible && self.is_hot {
            let bits = value.to_i64().map_or_else(|| value.to_f64().to_bits(), i64::cast_unsigned);
            let time = now.ticks();
            self.lanes.add_sample(counter, time, bits);
            return self.check_window(time);
        }
        self.policy.call(|| counter.id.sample(value));
        if is_eligible {
            self.count_live_event(now.ticks());
        }
    }

    fn tool_takes(&self, site: &NvtxSite, color: Option<Color>) -> bool {
        self.policy.takes_any_batch
            || (self.policy.batches && color.is_none() && site.category == 0)
    }

    #[inline(always)]
    fn refresh(&mut self) {
        self.batches_zones = self.is_hot && self.live_depth > 0 && self.policy.takes_any_batch;
    }

    fn count_live_event(&mut self, now: u64) {
        self.check_window(now);
        self.live_events += 1;
        self.is_hot |= self.live_events >= HOT_EVENTS;
        self.refresh();
    }

    #[inline(always)]
    fn check_window(&mut self, now: u64) {
        if now >= self.window_end {
            self.start_window(now);
        }
    }

    #[cold]
    #[inline(never)]
    fn start_window(&mut self, now: u64) {
        self.lanes.submit();
        let events = mem::take(&mut self.live_events) + mem::take(&mut self.lanes.submitted);
        self.is_hot = events >= HOT_EVENTS && now - self.window_end < self.policy.window_ticks;
        self.window_end = now.saturating_add(self.policy.window_ticks);
        self.refresh();
    }

    pub(crate) fn submit(&mut self) {
        self.lanes.submit();
    }

    /// At the end of the process, for a thread that is still running or parked. Its events land on
    /// the calling thread, so its zones go as start/end ranges, which do not claim to nest there.
    pub(crate) fn submit_for_absent_owner(
        mut self,
        os_id: u32,
        open: impl Iterator<Item = (&'static NvtxSite, NvtxZone)>,
    ) {
        self.lanes.submitted = 0;
        self.lanes.submit_zones_as(Row::Range);
        let (mut moved, now) = (self.lanes.submitted, clock::ticks());
        for (site, zone) in open {
            let name = format!("{} (open)", site.name);
            if let Route::Live | Route::Observed = zone.route {
                // The tool has the zone, but will show it as if it had ended with the session.
                self.live_mark(site, Some(&name), None, None);
            } else if let Some(schema) = site.domain.schema(Shape::plain(Row::Range))
                && let Some(name) = site.domain.handle.register(&name)
            {
                schema.submit(&[zone.begin, now, name.bits()]);
                moved += 1;
            }
        }
        if moved > 0 {
            let text =
                format!("anyprof: this thread shows the last {moved} events of thread {os_id}");
            let message = Message::copy(&text, &mut self.scratch);
            DomainHandle::new(None).mark(&Attributes::new(message, None, 0, None));
        }
    }
}
