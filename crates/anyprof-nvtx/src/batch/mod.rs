//! Decides which zones and samples are batched, and when a batch goes out.
//!
//! A zone is batched when its thread is hot, its site has proved short, and it lies inside a live
//! zone. Tools before nsys 2026.1 also drop colours and categories, and reject the whole report if
//! ranges arrive out of order, so for them only plain zones with nothing inside qualify.

mod lanes;

use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use anyprof_core::{Color, Kind, Span, Value};
use anyprof_host::clock::{self, Scale};
use anyprof_host::rare;

use self::lanes::Lanes;
use crate::EXTENSIONS;
use crate::extension::Extensions;
use crate::names::{self, Counter, Label};

/// The longest time that a batch spans.
const WINDOW: Duration = Duration::from_millis(1);
/// At this many events in a window, live calls would take over 1% of the thread's time.
const HOT_EVENTS: u32 = 32;
const FULL_EVENTS: u32 = 1024;
/// A live call is noise in a zone this long.
const COARSE: Duration = Duration::from_micros(100);
/// How many short zones in a row make a site eligible.
const WARM_UP: u8 = 16;

static POLICY: OnceLock<Policy> = OnceLock::new();

#[derive(Clone, Copy, Default)]
struct Policy {
    is_on: bool,
    takes_any_batch: bool,
    takes_samples: bool,
    window_ticks: u64,
    coarse_ticks: u64,
}

/// Turns batching on, if this tool is known to show batches as it shows live calls.
pub(crate) fn enable(tool: &Extensions) {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    let shares_clock = cfg!(target_arch = "x86_64")
        && clock::uses_counter()
        && variable("NSYS_TSC_SUPPORT") == "enable";
    // A batched zone cannot trigger a capture, and other threads' batches would blur its edges.
    let has_trigger = !variable("NSYS_NVTX_PROFILER_RANGE").is_empty();
    if shares_clock && !has_trigger && tool.can_batch_ranges() {
        let scale = Scale::measure();
        POLICY.get_or_init(|| Policy {
            is_on: true,
            takes_any_batch: tool.takes_any_batch,
            takes_samples: tool.can_batch_samples(),
            window_ticks: scale.ticks(WINDOW),
            coarse_ticks: scale.ticks(COARSE),
        });
    }
}

/// How a site's zones have behaved. Threads share it, but write it only while it changes.
#[derive(Default)]
pub(crate) struct Warmth(AtomicU8);

impl Warmth {
    const NEVER: u8 = u8::MAX;

    #[inline(always)]
    fn is_warm(&self) -> bool {
        self.0.load(Relaxed) == WARM_UP
    }

    fn observe(&self, is_short: bool) {
        let next = |runs| if is_short { runs + 1 } else { 0 };
        let changes = |runs| runs != Self::NEVER && next(runs).min(WARM_UP) != runs;
        let _ = self.0.fetch_update(Relaxed, Relaxed, |runs| changes(runs).then(|| next(runs)));
    }

    fn stay_live(&self) {
        if self.0.load(Relaxed) != Self::NEVER {
            self.0.store(Self::NEVER, Relaxed);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// Pushed to the tool, and could not have been batched.
    Live,
    /// Pushed to the tool, and timed to learn whether its site is short.
    Observed,
    Batched,
    /// Batched, but then another zone opened inside it, which this tool would see first.
    Overtaken,
}

#[derive(Clone, Copy)]
struct Open {
    label: &'static Label,
    begin: u64,
    color: Option<Color>,
    mode: Mode,
}

/// One thread's zones.
#[derive(Default)]
pub(crate) struct Batcher {
    policy: Policy,
    open: Vec<Open>,
    lanes: Lanes,
    is_hot: bool,
    window_end: u64,
    window_events: u32,
}

impl Batcher {
    /// Copies the policy, which does not exist yet when a thread is named before start-up.
    pub fn adopt_policy(&mut self) {
        self.policy = POLICY.get().copied().unwrap_or_default();
    }

    pub fn innermost(&self) -> Option<&'static Label> {
        self.open.last().map(|open| open.label)
    }

    #[inline(always)]
    pub fn begin(&mut self, span: &Span<'_>, scratch: &mut Vec<u8>) {
        let label = names::label(span.site);
        if !self.policy.takes_any_batch {
            self.note_child();
        }
        if self.is_hot && label.warmth.is_warm() && self.is_eligible(label, span) {
            let begin = clock::ticks();
            self.open.push(Open { label, begin, color: span.color, mode: Mode::Batched });
        } else {
            rare();
            self.begin_live(label, *span, scratch);
        }
    }

    #[inline(always)]
    fn is_eligible(&self, label: &Label, span: &Span<'_>) -> bool {
        let is_plain = || span.color.is_none() && label.category == 0;
        // The outermost zone is always live, Nsight projects GPU zones onto their kernels, and a
        // batch holds no text.
        !self.open.is_empty()
            && span.site.kind == Kind::Zone
            && span.formatted_name.is_none()
            && (self.policy.takes_any_batch || (self.policy.is_on && is_plain()))
    }

    #[cold]
    fn note_child(&mut self) {
        let Some(parent) = self.open.last_mut().filter(|_| self.policy.is_on) else { return };
        parent.label.warmth.stay_live();
        if parent.mode == Mode::Batched {
            parent.mode = Mode::Overtaken;
        }
    }

    #[inline(never)]
    fn begin_live(&mut self, label: &'static Label, span: Span<'_>, scratch: &mut Vec<u8>) {
        if !self.policy.takes_any_batch {
            self.submit();
        }
        let (mode, begin) = match self.is_eligible(label, &span) {
            true => (Mode::Observed, clock::ticks()),
            false => (Mode::Live, 0),
        };
        self.open.push(Open { label, begin, color: span.color, mode });
        label.domain.handle.push(&label.attributes(&span, scratch));
    }

    #[inline(always)]
    pub fn end(&mut self) {
        let Some(zone) = self.open.pop_if(|zone| zone.mode == Mode::Batched) else {
            rare();
            return self.end_unbatched();
        };
        let now = clock::ticks();
        self.lanes.add_range(&zone, now, false);
        if now.wrapping_sub(zone.begin) > self.policy.coarse_ticks {
            rare();
            zone.label.warmth.observe(false);
        }
        self.count(now);
    }

    #[inline(never)]
    fn end_unbatched(&mut self) {
        let Some(zone) = self.open.pop() else { return };
        if zone.mode == Mode::Overtaken {
            self.lanes.add_range(&zone, clock::ticks(), true);
            return self.submit();
        }
        self.submit();
        zone.label.domain.handle.pop();
        if zone.mode == Mode::Observed {
            let now = clock::ticks();
            zone.label.warmth.observe(now.wrapping_sub(zone.begin) <= self.policy.coarse_ticks);
            self.count(now);
        }
    }

    #[inline]
    pub fn sample(&mut self, counter: &'static Counter, value: Value) {
        let is_eligible = self.policy.takes_samples && !self.open.is_empty();
        let now = if is_eligible { clock::ticks() } else { 0 };
        if is_eligible && self.is_hot {
            self.lanes.add_sample(counter, value, now);
        } else if let Some(tool) = EXTENSIONS.get() {
            tool.sample(counter.domain, counter.id, value);
        }
        if is_eligible {
            self.count(now);
        }
    }

    #[inline(always)]
    fn count(&mut self, now: u64) {
        self.window_events += 1;
        if now >= self.window_end || self.window_events.is_multiple_of(HOT_EVENTS) {
            self.review(now);
        }
    }

    #[cold]
    #[inline(never)]
    fn review(&mut self, now: u64) {
        if now >= self.window_end {
            let is_recent = now - self.window_end < self.policy.window_ticks;
            self.is_hot = self.window_events >= HOT_EVENTS && is_recent;
            (self.window_end, self.window_events) = (now + self.policy.window_ticks, 0);
        } else {
            self.is_hot = true;
        }
        if self.window_events.is_multiple_of(FULL_EVENTS) {
            self.submit();
        }
    }

    #[inline]
    pub fn submit(&mut self) {
        self.lanes.submit(false);
    }

    /// At exit, for a thread that is still running or parked. The ranges land on the calling
    /// thread, so they go as the start/end kind, which does not claim to nest there.
    pub fn submit_for_absent_owner(&mut self) {
        let now = clock::ticks();
        for zone in
            self.open.iter().filter(|zone| matches!(zone.mode, Mode::Batched | Mode::Overtaken))
        {
            self.lanes.add_range(zone, now, true);
        }
        self.lanes.submit(true);
    }
}
