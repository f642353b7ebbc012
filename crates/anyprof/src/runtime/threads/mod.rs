//! What the facade keeps for each thread, and the list through which others reach it.

mod local;
mod owner_lock;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use anyprof_core::{Event, ThreadFlush, limits};
use anyprof_host::{as_internal, lock, os, warn_once};

pub(super) use self::local::{abandon_own, enter, enter_existing, is_inside_profiler, suspended};
use self::owner_lock::OwnerLock;
use super::backends::{Set, Threads};
use super::{gate, text, zones};

/// How long a visit waits for threads that are stuck inside a backend.
const PATIENCE: Duration = Duration::from_secs(2);

type Slot = OwnerLock<ThreadState>;

static SLOTS: Mutex<BTreeMap<u32, Arc<Slot>>> = Mutex::new(BTreeMap::new());

#[repr(C)] // what every zone touches comes first
pub(super) struct ThreadState {
    /// The backends that have been told of this thread.
    pub joined: Set,
    pub zones: zones::Stack,
    pub backends: Threads,
    pub id: u32,
    /// How many ranges it has opened.
    pub ranges: u32,
    name: Option<String>,
    #[cfg(feature = "cuda")]
    pub gpu: super::gpu::GpuThread,
}

impl ThreadState {
    /// The backends that record now, all of which then know this thread.
    #[inline(always)]
    pub fn recording(&mut self) -> Set {
        let recording = gate::recording();
        self.join(recording);
        recording
    }

    #[inline(always)]
    pub fn join(&mut self, backends: Set) {
        if backends.without(self.joined) != Set::EMPTY {
            self.introduce(backends.without(self.joined));
        }
    }

    #[cold]
    #[inline(never)]
    fn introduce(&mut self, backends: Set) {
        self.joined = self.joined.with(backends);
        each!(backends, (_, profiler, own in self.backends) => {
            (own.id, own.os_id) = (self.id, os::thread_id());
            profiler.event(own, Event::ThreadName(self.name.as_deref()));
            // Destructors run newest first. One more for each backend retires the thread before
            // the thread-locals of that backend's library are gone.
            thread_local!(static RETIRE: Retire = const { Retire });
            let _ = RETIRE.try_with(|_| {});
        });
    }

    pub fn rename(&mut self, name: String) {
        let name = self.name.insert(name);
        each!(self.joined, (_, profiler, own in self.backends) => {
            profiler.event(own, Event::ThreadName(Some(name)));
        });
    }

    pub fn flush(&mut self, cause: ThreadFlush) {
        each!(self.joined, (_, profiler, own in self.backends) => profiler.flush_thread(own, cause));
    }

    /// Flushes for the last time.
    pub fn retire(&mut self, cause: ThreadFlush) {
        self.flush(cause);
        self.zones.disown();
        self.joined = Set::EMPTY;
    }
}

/// Makes and lists the calling thread's slot.
fn register() -> Arc<Slot> {
    static NEXT_ID: AtomicU32 = AtomicU32::new(1);
    thread_local!(static RETIRE: Retire = const { Retire });
    let _ = RETIRE.try_with(|_| {});

    text::reserve();
    let id = NEXT_ID.fetch_add(1, Relaxed);
    let slot = Arc::new(OwnerLock::new(ThreadState {
        joined: Set::EMPTY,
        zones: zones::Stack::new(),
        backends: Threads::default(),
        id,
        ranges: 0,
        name: std::thread::current().name().map(|name| text::cleaned(name, limits::NAME_BYTES)),
        #[cfg(feature = "cuda")]
        gpu: Default::default(),
    }));
    lock(&SLOTS).insert(id, Arc::clone(&slot));
    slot
}

struct Retire;

impl Drop for Retire {
    fn drop(&mut self) {
        // A panic in a thread-local's destructor would abort the process.
        let _ = std::panic::catch_unwind(retire_own);
    }
}

/// Closes the calling thread's zones and flushes it. Its later events are skipped.
pub(super) fn retire_own() {
    if is_inside_profiler() || enter_existing().is_none() {
        return;
    }
    as_internal(|| {
        let mut slots = lock(&SLOTS);
        if let Some(mut thread) = enter_existing() {
            slots.remove(&thread.id);
            zones::pop_down_to(&mut thread, 0);
            thread.retire(ThreadFlush::ThreadExit);
        }
        local::release_own();
    });
}

pub(super) fn flush_own() {
    if let Some(mut thread) = enter_existing() {
        thread.flush(ThreadFlush::Own);
    }
}

/// The list of threads. None starts or ends while this is held.
pub(super) struct Registry(MutexGuard<'static, BTreeMap<u32, Arc<Slot>>>);

pub(super) fn registry() -> Registry {
    Registry(lock(&SLOTS))
}

impl Registry {
    /// Calls `visitor` with each thread's state, and whether that is the calling thread.
    pub fn visit(&self, mut visitor: impl FnMut(&mut ThreadState, bool)) {
        let own_id = enter_existing().map(|thread| thread.id);
        suspended(|| {
            let slots: Vec<&Slot> = self.0.values().map(|slot| &**slot).collect();
            let visited = OwnerLock::visit_all(&slots, PATIENCE, |thread| {
                visitor(thread, Some(thread.id) == own_id);
            });
            if visited < slots.len() {
                warn_once!("a thread is stuck inside a backend, so its last events are missing");
            }
        });
    }
}
