//! What this tool can be trusted with.

use std::sync::OnceLock;
use std::time::Duration;

use anyprof_host::as_internal;
use anyprof_host::clock::{self, Scale};

use crate::extension::events::{Row, Shape};
use crate::extension::{self, counters};
use crate::sites::Domain;

/// The longest time that a batch spans.
const WINDOW: Duration = Duration::from_millis(1);
/// A live call is noise in a zone this long.
const LONG_ZONE: Duration = Duration::from_micros(100);

static POLICY: OnceLock<Policy> = OnceLock::new();

/// The default batches nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct Policy {
    /// Whether its live calls are known to use no floats and none of the program's allocator.
    is_tame: bool,
    pub batches: bool,
    /// Before 2026.1, nsys drops a batch's colours and categories, and rejects the whole report if
    /// events arrive out of order. It gets only plain events, and only zones with nothing inside.
    pub takes_any_batch: bool,
    pub takes_samples: bool,
    pub window_ticks: u64,
    pub long_zone_ticks: u64,
}

impl Policy {
    pub fn current() -> Self {
        POLICY.get().copied().unwrap_or_default()
    }

    /// Makes a live call. Shielding the program from it would add a tenth to the cost under nsys.
    #[inline(always)]
    pub fn call<R>(&self, tool: impl FnOnce() -> R) -> R {
        if self.is_tame { tool() } else { as_internal(tool) }
    }
}

/// Turns batching on, if the user allows it and the tool shows batches as it shows live calls.
pub(crate) fn choose_policy(allows_batches: bool) {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    clock::start();
    let is_nsys_on_our_clock = cfg!(target_arch = "x86_64")
        && clock::uses_counter()
        && variable("NSYS_TSC_SUPPORT") == "enable";
    // A batched zone cannot trigger a capture, and other threads' batches would blur its edges.
    let has_trigger = !variable("NSYS_NVTX_PROFILER_RANGE").is_empty();
    let mut policy = Policy { is_tame: is_nsys_on_our_clock, ..Policy::default() };
    let wants_batches = allows_batches && is_nsys_on_our_clock && !has_trigger;
    if wants_batches && Domain::named(None).schema(Shape::plain(Row::Zone)).is_some() {
        let scale = Scale::measure();
        policy = Policy {
            batches: true,
            takes_any_batch: extension::takes_any_batch(),
            takes_samples: counters::can_batch(),
            window_ticks: scale.ticks(WINDOW),
            long_zone_ticks: scale.ticks(LONG_ZONE),
            ..policy
        };
    }
    POLICY.get_or_init(|| policy);
}
