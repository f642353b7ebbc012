//! What this tool can be trusted with.

use std::sync::OnceLock;
use std::time::Duration;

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
    pub is_on: bool,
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
}

/// Turns batching on, if this tool is known to show batches as it shows live calls.
pub(crate) fn enable() {
    let variable = |name| std::env::var_os(name).unwrap_or_default();
    clock::start();
    let shares_clock = cfg!(target_arch = "x86_64")
        && clock::uses_counter()
        && variable("NSYS_TSC_SUPPORT") == "enable";
    // A batched zone cannot trigger a capture, and other threads' batches would blur its edges.
    let has_trigger = !variable("NSYS_NVTX_PROFILER_RANGE").is_empty();
    let plain = Shape { row: Row::Zone, has_color: false, has_category: false };
    if shares_clock && !has_trigger && Domain::named(None).schema(plain).is_some() {
        let scale = Scale::measure();
        POLICY.get_or_init(|| Policy {
            is_on: true,
            takes_any_batch: extension::takes_any_batch(),
            takes_samples: counters::can_batch(),
            window_ticks: scale.ticks(WINDOW),
            long_zone_ticks: scale.ticks(LONG_ZONE),
        });
    }
}
