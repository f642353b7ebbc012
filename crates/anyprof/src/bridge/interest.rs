//! Tells `tracing` which of its call sites are recorded, so that it skips the rest by itself.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, mpsc};

use anyprof_core::Kind;
use anyprof_host::{PATIENCE, as_internal, lock, spawn};
use tracing_core::dispatcher::{self, WeakDispatch};
use tracing_core::{Dispatch, Interest, LevelFilter, Metadata, callsite};

use super::{events, sites};
use crate::callsite::Verdict;
use crate::runtime::backends::process;
use crate::runtime::gate::{self, Phase};
use crate::runtime::{registry, start, threads};

/// The dispatchers that the bridge is a part of.
static DISPATCHERS: Mutex<Vec<WeakDispatch>> = Mutex::new(Vec::new());

/// `tracing` keeps this answer until [`ask_again`]. It asks under a lock of its own, so this must
/// not start the backends.
pub(super) fn of_callsite(metadata: &'static Metadata<'static>) -> Interest {
    let gate = gate::read();
    if gate.phase == Phase::Starting || threads::is_inside_backend() {
        return Interest::sometimes();
    }
    let is_kept = || match sites::known(metadata).map(|site| site.callsite.verdict()) {
        Some(verdict @ (Verdict::Kept | Verdict::Muted)) => verdict == Verdict::Kept,
        // The filter can judge these only once it knows their names.
        _ if events::is_log_record(metadata) || sites::naming_field(metadata).is_some() => true,
        _ => registry::would_keep(&sites::describe(metadata)),
    };
    let is_wanted = !gate.recording().is_empty() && is_level_kept(metadata) && as_internal(is_kept);
    if is_wanted { Interest::always() } else { Interest::never() }
}

/// The answer for one span or event, where [`of_callsite`] had none.
pub(super) fn is_wanted_now(metadata: &Metadata<'_>) -> bool {
    gate::is_open()
        && start::ensure_started()
        && !gate::read().recording().is_empty()
        && is_level_kept(metadata)
}

/// Whether this is anything but a log that every backend would throw away.
fn is_level_kept(metadata: &Metadata<'_>) -> bool {
    let level = events::level(metadata);
    sites::kind(metadata) != Kind::Log
        || !process::those(gate::read().recording(), |it| it.lowest_log_level <= level).is_empty()
}

pub(super) fn most_verbose_level() -> LevelFilter {
    if gate::is_open() { LevelFilter::TRACE } else { LevelFilter::OFF }
}

/// From now on, keeps the answers that `dispatch` has been given up to date.
pub(super) fn follow(dispatch: &Dispatch) {
    as_internal(|| {
        let mut dispatchers = lock(&DISPATCHERS);
        dispatchers.retain(|earlier| earlier.upgrade().is_some());
        dispatchers.push(dispatch.downgrade());
    });
    gate::listen(|| {
        let (done, is_done) = as_internal(mpsc::channel::<()>);
        ask_again(|| {}, move || drop(done));
        as_internal(|| _ = { is_done }.recv_timeout(PATIENCE));
    });
}

/// Has `tracing` stop making the spans of a site that has turned out to be muted.
#[cold]
pub(super) fn ask_again_soon() {
    static IS_PENDING: AtomicBool = AtomicBool::new(false);
    if !IS_PENDING.swap(true, SeqCst) {
        ask_again(|| IS_PENDING.store(false, SeqCst), || {});
    }
}

/// Has `tracing` ask about every call site again, between `first` and `then`.
///
/// With a single dispatcher, `tracing` asks whichever one is the calling thread's default. That may
/// be none: on another thread than a scoped one's, or inside one of its calls. Every call site of
/// the program would then be disabled. So a fresh thread asks, with ours as its default.
fn ask_again(first: fn(), then: impl FnOnce() + Send + 'static) {
    // One at a time, so that an older answer cannot overwrite a newer one.
    static ASKING: Mutex<()> = Mutex::new(());
    spawn("anyprof-bridge", move || {
        let _asking = lock(&ASKING);
        first();
        let ours = lock(&DISPATCHERS).iter().find_map(WeakDispatch::upgrade);
        if let Some(ours) = ours {
            dispatcher::with_default(&ours, callsite::rebuild_interest_cache);
        }
        then();
    });
}
