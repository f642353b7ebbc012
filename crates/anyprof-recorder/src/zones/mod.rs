//! Opens and closes zones. This is the recorder's hot path.
//!
//! A zone takes one of two ways. An *untimed* one, of a hot and tiny row, counts down that row's
//! grant and loads the coarse clock at each end. A *timed* one reads the exact clock and updates its
//! row's figures. [`pace`] decides which it is.
//!
//! Once a row has had many calls, most of its timed ones are *routine*: they set no record and need
//! nothing to grow. Those and the untimed ones are inlined, and make no call.

pub(crate) mod calls;
mod coarse;
mod details;
mod open;
pub(crate) mod pace;

use std::hint::{black_box, cold_path};
use std::sync::LazyLock;

use anyprof_core::{Now, Parent, Pass, Site, Span};
use anyprof_host::{clock, grown_to};

use self::calls::{CallTable, Calls};
use self::details::Details;
pub use self::open::Zone;
use self::pace::Sample;
use crate::clocks::{COSTS, best_of, thread_cpu_ns};
use crate::frames::FrameWatch;
use crate::pauses;
use crate::places::{PlaceId, Routes};

/// Where a thread is. This stays with the thread when its figures are collected.
#[derive(Default)]
pub struct Position {
    pub(crate) innermost: PlaceId,
    pub(crate) routes: Routes,
    pub(crate) frames: FrameWatch,
    /// When the thread began to wait for a lock.
    pub(crate) waiting_since: u64,
    pub(crate) details: Details,
}

/// Where a site's latest call came from and went to.
#[derive(Clone, Copy)]
struct Recent {
    parent: PlaceId,
    place: PlaceId,
    /// How many more calls may go untimed.
    grant: u32,
    /// Whether the calls after those can be expected to be routine.
    is_routine: bool,
}

impl Default for Recent {
    /// Right for any site: nothing under a call with no row has a row.
    fn default() -> Self {
        Self { parent: PlaceId::NOWHERE, place: PlaceId::NOWHERE, grant: 0, is_routine: false }
    }
}

/// The zones that a thread has recorded since its figures were last collected.
#[derive(Default)]
pub(crate) struct Zones {
    /// By site.
    recent: Vec<Recent>,
    pub table: CallTable,
}

impl Zones {
    #[inline(always)]
    pub fn begin(&mut self, at: &mut Position, site_id: u32, span: &Span<'_>, now: &Now) -> Zone {
        if let Parent::Future(token) = span.parent {
            return self.begin_poll(at, PlaceId::in_token(token), now);
        }
        let parent = at.innermost.or_given(span.parent);
        let zone = self.try_begin(at, site_id, parent, || Some(now.ticks()));
        let zone = zone.unwrap_or_else(|| self.begin_with_no_grant(at, parent, span.site, now));
        span.formatted_name.map_or(zone, |name| at.offer_text(zone, name))
    }

    /// Begins an untimed zone if the site has a grant at hand, or else one that should be routine.
    #[inline(always)]
    pub fn try_begin(
        &mut self,
        at: &mut Position,
        site_id: u32,
        parent: PlaceId,
        clock: impl FnOnce() -> Option<u64>,
    ) -> Option<Zone> {
        let recent = self.recent.get_mut(site_id as usize).filter(|it| it.parent == parent)?;
        let zone = if recent.grant > 0 {
            let tick = Some(coarse::read()).filter(|&tick| tick != coarse::STOPPED)?;
            recent.grant -= 1;
            Zone::untimed(recent.place, at.innermost, tick)
        } else if recent.is_routine {
            Zone::routine(recent.place, at.innermost, at.frames.try_open_zone(recent.place, clock)?)
        } else {
            return None;
        };
        at.innermost = recent.place;
        Some(zone)
    }

    /// Turns a new grant into a pass, so that the facade itself counts the calls down.
    #[inline(always)]
    pub fn pass(&mut self, at: &Position, site_id: u32) -> Option<Pass<Zone>> {
        let recent = self.recent.get(site_id as usize).filter(|it| it.parent == at.innermost)?;
        let tick = Some(coarse::read()).filter(|&tick| tick != coarse::STOPPED)?;
        let calls = self.table.rows.get_mut(recent.place.index())?.pace.give_pass()?;
        Some(Pass::new(
            calls,
            Zone::untimed(recent.place, at.innermost, tick),
            coarse::word(),
            tick,
        ))
    }

    #[inline(never)]
    fn begin_with_no_grant(
        &mut self,
        at: &mut Position,
        parent: PlaceId,
        site: &'static Site,
        now: &Now,
    ) -> Zone {
        let recent = grown_to(&mut self.recent, site.id as usize);
        if recent.parent != parent || recent.grant > 0 {
            if let Some(earlier) = self.table.rows.get_mut(recent.place.index()) {
                earlier.pace.unclaimed += recent.grant;
            }
            *recent = Recent { parent, place: at.routes.place(parent, site), ..Recent::default() };
        }
        let place = recent.place;
        let Some(calls) = self.table.at(place) else { return at.enter_timed(place, None, now) };
        if calls.pace.unclaimed > 0 {
            let (grant, tick) = (std::mem::take(&mut calls.pace.unclaimed), coarse::read());
            if tick != coarse::STOPPED {
                recent.grant = grant - 1;
                return Zone::untimed(place, std::mem::replace(&mut at.innermost, place), tick);
            }
            calls.pace.give_back(grant);
        }
        recent.is_routine = calls.is_routine();
        at.enter_timed(place, Some(calls), now)
    }

    #[inline(never)]
    fn begin_poll(&mut self, at: &mut Position, place: PlaceId, now: &Now) -> Zone {
        let Some(calls) = self.table.at(place) else { return at.enter_timed(place, None, now) };
        calls.polls += 1;
        at.enter_timed(place, Some(calls), now)
    }

    #[inline(always)]
    pub fn end(&mut self, at: &mut Position, site: &'static Site, zone: Zone, now: &Now) {
        let is_clock_shared = now.ticks_if_read().is_some();
        if self.try_end(at, zone, || Some(now.ticks())) {
            return;
        }
        at.innermost = zone.caller();
        if zone.is_timed() {
            self.end_timed(at, site, zone, is_clock_shared, now.ticks());
        } else {
            cold_path();
            self.end_untimed(at, site, zone);
        }
    }

    /// Ends an untimed or a routine zone, and tells whether it was one.
    #[inline(always)]
    pub fn try_end(
        &mut self,
        at: &mut Position,
        zone: Zone,
        clock: impl FnOnce() -> Option<u64>,
    ) -> bool {
        let (begin, place, caller) = (zone.begin, zone.place(), zone.caller());
        let has_ended = if zone.is_plain_and_untimed() {
            begin == coarse::read()
        } else if zone.may_be_routine()
            && !pauses::any_since(begin)
            && let Some(calls) = self.table.rows.get_mut(place.index())
            && calls.nests_in(caller)
        {
            at.frames.try_add_zone(
                place,
                begin,
                #[inline(always)]
                || calls.try_add_routine(begin, clock),
            )
        } else {
            false
        };
        if has_ended {
            at.innermost = caller;
        }
        has_ended
    }

    #[inline(never)]
    fn end_timed(
        &mut self,
        at: &mut Position,
        site: &Site,
        zone: Zone,
        is_clock_shared: bool,
        mut end: u64,
    ) {
        let (begin, place, caller) = (zone.begin, zone.place(), zone.caller());
        let Some(calls) = self.table.at(place) else {
            cold_path();
            self.table.calls_without_row += 1;
            return at.drop_details(zone);
        };
        if zone.is_detailed()
            && let Some(cpu_ns) = at.details.cpu_ns()
        {
            end = calls.add_cpu_time(cpu_ns, begin, end);
        }
        let ticks = end.saturating_sub(begin);
        calls.sum += i128::from(ticks);
        calls.count_timed(begin, end, || at.text_of(zone));
        if calls.timed >= calls.pace.next_review {
            cold_path();
            let must_stay_exact = is_clock_shared || calls.polls > 0;
            let sample =
                Sample { ticks, end, timed_calls: calls.timed, sum: calls.sum, must_stay_exact };
            let untimed = calls.pace.review(&sample);
            calls.durations.add_many(ticks, untimed);
        }
        if !calls.skips_cpu || ticks > COSTS.long_call {
            cold_path();
            let is_short = calls.sum < i128::from(COSTS.long_call) * i128::from(calls.count());
            calls.skips_cpu = is_short || place.is_recursive();
            // If the whole process was held up, the next tick would hand this call's time to another.
            coarse::stop_if_stale(end);
        }
        if let Some(recent) = self.recent.get_mut(site.id as usize) {
            recent.is_routine &= calls.is_routine();
        }
        if !calls.nests_in(caller) {
            self.table.charge_guest(place, caller, ticks.into());
        }
        if pauses::any_since(begin) {
            self.table.charge_pause(place, caller, pauses::between(begin, end).into());
        }
        at.frames.add_zone(place, caller, begin, end);
        at.drop_details(zone);
    }

    /// Ends an untimed call that has a text, or during which the coarse clock has moved.
    #[inline(never)]
    fn end_untimed(&mut self, at: &mut Position, site: &'static Site, zone: Zone) {
        let tick = coarse::read();
        if tick != zone.begin {
            self.credit_tick(at, site, zone, tick);
        }
        at.drop_details(zone);
    }

    #[cold]
    fn credit_tick(&mut self, at: &mut Position, site: &'static Site, zone: Zone, tick: u64) {
        let (begin, place, caller) = (zone.begin, zone.place(), zone.caller());
        let (end, period) = (clock::ticks(), coarse::period());
        let Some(calls) = self.table.at(place) else { return };
        let is_stopped = tick == coarse::STOPPED;
        let tick = if is_stopped { end } else { tick };

        // The call began after its first tick, and after the previous call's end, unless that one
        // was inside it. It was still going at the latest tick.
        let earliest = if place.is_recursive() { begin } else { begin.max(calls.pace.latest_end) };
        let (at_most, at_least) = (end.saturating_sub(earliest), end.saturating_sub(tick));
        let went_on = at_least > COSTS.clock_reads(200);
        let spans_ticks = at_most > period * if went_on { 3 } else { 8 };
        let length = if spans_ticks { at_most } else { at_least };
        let credit = tick.saturating_sub(begin).min(at_most + 8 * period);
        calls.pace.saw_tick(credit, !went_on && !spans_ticks);
        calls.pace.latest_end = end;
        calls.coverage.add_zone(tick - credit, tick);

        if went_on || spans_ticks {
            let recent = self.recent.get_mut(site.id as usize).filter(|it| it.place == place);
            calls.pace.unclaimed += recent.map_or(0, |recent| std::mem::take(&mut recent.grant));
            // The row may have become slow for good, so the next sample comes sooner.
            let revoked = calls.pace.unclaimed.div_ceil(2);
            calls.pace.unclaimed -= revoked;
            calls.pace.give_back(revoked);
            if length > calls.slowest.ticks {
                let number = calls.count().saturating_sub(calls.pace.unclaimed.into());
                calls.slowest.replace(length, end - length, number, at.text_of(zone));
            }
        }
        self.table.charge(place, caller, credit.into());
        if pauses::any_since(begin) {
            self.table.charge_pause(place, caller, pauses::between(tick - credit, tick).into());
        }
        at.frames.add_zone(place, caller, tick - credit, tick);
    }

    /// Ends a zone that goes on after the one around it, and so has no length in the tree.
    #[cold]
    pub fn cut_short(&mut self, at: &mut Position, zone: Zone) {
        at.innermost = zone.caller();
        at.drop_details(zone);
        if let Some(calls) = self.table.at(zone.place()) {
            calls.cut_short += 1;
            calls.pace.give_back((!zone.is_timed()).into());
        }
    }

    /// The figures, without the calls that were granted and not made.
    pub fn settled(mut self) -> CallTable {
        for recent in self.recent {
            if let Some(calls) = self.table.rows.get_mut(recent.place.index()) {
                calls.pace.give_back(recent.grant);
            }
        }
        for (_, calls) in self.table.rows.iter_mut() {
            let unclaimed = std::mem::take(&mut calls.pace.unclaimed);
            calls.pace.give_back(unclaimed);
        }
        self.table
    }
}

impl Position {
    /// The clock is read last, to leave the recorder's own work out of the zone.
    #[inline(always)]
    fn enter_timed(&mut self, place: PlaceId, calls: Option<&Calls>, now: &Now) -> Zone {
        let caller = std::mem::replace(&mut self.innermost, place);
        // Recursive calls lie inside each other, so the questions' cost would add up to their length.
        let asks_cpu = calls.filter(|calls| !calls.skips_cpu && !place.is_recursive());
        if let Some(calls) = asks_cpu {
            cold_path();
            // A busy system tends to switch threads during this question. That wait belongs in a
            // zone that is known to be long, whereas the question's cost would swamp a short one.
            if calls.timed > 0 {
                now.ticks();
            }
            self.details.push(thread_cpu_ns());
        }
        let begin = now.ticks();
        self.frames.open_zone(place, begin);
        Zone::timed(place, caller, begin, asks_cpu.is_some())
    }

    /// Keeps the first text of the innermost zone, in case it turns out to be its row's slowest.
    #[inline]
    pub(crate) fn offer_text(&mut self, zone: Zone, text: &str) -> Zone {
        if !zone.is_detailed() {
            self.details.push(None);
        }
        self.details.offer_text(text);
        zone.detailed()
    }

    #[inline(always)]
    fn text_of(&self, zone: Zone) -> &[u8] {
        if zone.is_detailed() { self.details.text() } else { &[] }
    }

    #[inline(always)]
    fn drop_details(&mut self, zone: Zone) {
        if zone.is_detailed() {
            self.details.pop(zone.place());
        }
    }
}

/// The ticks that recording one timed zone takes here, with warm caches.
pub(crate) fn cost_of_a_timed_zone() -> u64 {
    const ZONES: u64 = 200;
    static COST: LazyLock<u64> = LazyLock::new(|| {
        let mut calls = Calls::default();
        let mut zone =
            |_| black_box(&mut calls).count_timed(clock::ticks(), clock::ticks(), || &[]);
        best_of(5, || (0..ZONES).for_each(&mut zone)) / ZONES
    });
    *COST
}
