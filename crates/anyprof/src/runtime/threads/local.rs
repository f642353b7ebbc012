//! The calling thread's way into its own state. Every event goes in and out through here.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::hint::cold_path;
use std::mem::DropGuard;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::compiler_fence;
use std::thread::LocalKey;

use anyprof_host::os::{self, Errno, SavedErrno};
use anyprof_host::{as_internal, is_internal, warn};

use super::list::{self, Slot};
use super::owner_lock::{Entered, Patience};
use super::passing::Passing;
use super::state::ThreadState;
use crate::runtime::backends::{Set, SiteEntry, Taking, process};
use crate::runtime::gate::{self, Phase};
use crate::runtime::stack::Position;

#[derive(Clone, Copy)]
struct Own {
    /// From `Arc::into_raw`.
    slot: NonNull<Slot>,
    errno: Errno,
}

/// What every event needs of its thread. It is one variable, since finding each takes a call in a
/// shared library.
pub(crate) struct Local {
    /// `None` before the first event, while suspended, and after the end.
    own: Cell<Option<Own>>,
    pub position: Cell<Position>,
    /// Whether a guard has outlived its muted zone, and so holds a position that must not recur.
    pub has_stale_guards: Cell<bool>,
    pub passing: Passing,
}

/// The hottest paths find this in the caller's code and pass it on. There the compiler knows that it
/// is no call, and here, in a library, it would save registers for one.
#[inline(always)]
pub(crate) fn local() -> &'static Local {
    // SAFETY: the variable has no destructor, so it is valid for as long as its thread runs any
    // code. `Local` is not `Sync`, so the reference cannot leave the thread.
    LOCAL.with(|local| unsafe { &*std::ptr::from_ref(local) })
}

impl Local {
    /// The thread's state, if it has one and is not inside an event already.
    #[inline(always)]
    pub fn enter(&self, patience: Patience) -> Option<Inside> {
        if patience == Patience::WaitsForVisitor && self.passing.is_under_way() {
            self.begin_late();
        }
        let errno = self.own.get()?.errno;
        Some(Inside { state: self.lock(patience)?, _errno: errno.save() })
    }

    /// Like [`enter`](Self::enter), for a path that makes no call and so cannot change `errno`.
    #[inline(always)]
    pub fn lock(&self, patience: Patience) -> Option<Entered<'static, ThreadState>> {
        if self.passing.is_under_way() {
            cold_path();
            return None;
        }
        Some(self.lock_slot(patience)?.1)
    }

    #[inline(always)]
    fn lock_slot(
        &self,
        patience: Patience,
    ) -> Option<(&'static Slot, Entered<'static, ThreadState>)> {
        // SAFETY: `own` holds a count of the `Arc`, which `end_thread` gives up only when no
        // `Entered` exists, and the callers drop the reference with that.
        let slot = unsafe { self.own.get()?.slot.as_ref() };
        // SAFETY: only this thread has the slot in its `own`, so it is the lock's one owner.
        Some((slot, unsafe { slot.state.enter(patience) }?))
    }

    /// Opens a zone at `entry` on a pass, if the thread has one that is still good.
    #[inline(always)]
    pub fn open_on_pass(&self, entry: &'static SiteEntry) -> Option<Position> {
        let outside = self.position.get();
        if !self.passing.is_good_at(outside) {
            return None;
        }
        let (slot, mut thread) = self.lock_slot(Patience::GivesUp)?;
        if thread.passes.gate != gate::word() || !self.passing.is_on_time() {
            return None;
        }
        *thread.passes.calls_at(entry)? -= 1;
        slot.passing.store(std::ptr::from_ref(entry).addr(), Relaxed);
        self.passing.begin(outside);
        self.position.set(outside.deeper_by(1));
        Some(outside.deeper_by(1))
    }

    /// Ends a zone that opened on a pass, now that the position is back `outside` it. Returns false if
    /// its backend has to hear of it.
    #[inline(always)]
    pub fn close_on_pass(&self, outside: Position) -> bool {
        // Until here a signal handler's event may give the zone a frame, and from here on it cannot.
        compiler_fence(SeqCst);
        if !self.passing.is_on_time() {
            cold_path();
            return false;
        }
        if let Some(own) = self.own.get() {
            // SAFETY: `own` holds a count of the `Arc`.
            unsafe { own.slot.as_ref() }.passing.store(0, Relaxed);
        }
        compiler_fence(SeqCst);
        self.passing.end(outside);
        true
    }

    /// An event is raised inside a zone that opened on a pass, so that zone needs a frame after all.
    #[cold]
    #[inline(never)]
    fn begin_late(&self) {
        let _errno = self.own.get().map(|own| own.errno.save());
        if let Some((slot, mut thread)) = self.lock_slot(Patience::WaitsForVisitor)
            && self.passing.is_inside(self.position.get())
            && let Some(pocket) = slot.pocket_in_use()
        {
            thread.begin_late(pocket, &self.position);
            slot.passing.store(0, Relaxed);
            self.passing.forbid();
        }
    }
}

// None has a destructor, so all work in the allocator and during thread teardown.
thread_local! {
    static LOCAL: Local = const {
        Local {
            own: Cell::new(None),
            position: Cell::new(Position::OUTSIDE),
            has_stale_guards: Cell::new(false),
            passing: Passing::new(),
        }
    };
    static HAS_ENDED: Cell<bool> = const { Cell::new(false) };
    static IS_SUSPENDED: Cell<bool> = const { Cell::new(false) };
    static IS_EXITING: Cell<bool> = const { Cell::new(false) };
}

/// The thread's state, for the length of one event. While it exists further events are skipped, and
/// when it is dropped `errno` is as it was.
pub(crate) struct Inside {
    state: Entered<'static, ThreadState>,
    _errno: SavedErrno,
}

impl Deref for Inside {
    type Target = ThreadState;

    #[inline(always)]
    fn deref(&self) -> &ThreadState {
        &self.state
    }
}

impl DerefMut for Inside {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut ThreadState {
        &mut self.state
    }
}

impl Inside {
    /// The backends that record now, all of which then know this thread.
    #[inline(always)]
    pub fn recording(&mut self) -> Set {
        #[cold]
        #[inline(never)]
        fn look_again(thread: &mut ThreadState) -> Set {
            let recording = thread.follow_gate(retire_before_locals);
            if recording.is_empty() {
                explain_lost_event();
            }
            recording
        }
        self.recording_if_unchanged().unwrap_or_else(|| look_again(self))
    }

    /// Those of `backends` that can still be told of an end, all of which then know this thread.
    #[inline(always)]
    pub fn still_running(&mut self, backends: Set) -> Set {
        if (backends - self.joined()).is_empty() {
            return backends;
        }
        cold_path();
        self.join(backends, retire_before_locals)
    }
}

/// The thread's state, made if need be. `None` inside a backend and after the thread's end.
#[inline(always)]
pub(crate) fn enter() -> Option<Inside> {
    if local().own.get().is_none() {
        register();
    }
    enter_existing()
}

/// Like [`enter`], but `None` for a thread that has no state yet.
#[inline(always)]
pub(crate) fn enter_existing() -> Option<Inside> {
    local().enter(Patience::WaitsForVisitor)
}

#[cold]
#[inline(never)]
fn register() {
    let gate = gate::read();
    if is_internal() || HAS_ENDED.get() && gate.phase != Phase::Forked {
        return;
    }
    if !gate.may_record() {
        return explain_lost_event();
    }
    as_internal(|| {
        let slot = NonNull::new(Arc::into_raw(list::add()).cast_mut());
        local().own.set(slot.map(|slot| Own { slot, errno: Errno::of_this_thread() }));
        os::at_thread_end(end_thread);
    });
}

/// Says why an event that the program would expect to see goes nowhere, the first time one does.
#[cold]
pub(crate) fn explain_lost_event() {
    let gate = gate::read();
    let why = match gate.phase {
        Phase::Forked => "a forked child records nothing: fork before the first event, or exec",
        // That other threads are cut off by the end of the process surprises nobody.
        Phase::Ending if IS_EXITING.get() => {
            "an exit hook raised events after the profile was delivered, so they are missing"
        }
        _ => return,
    };
    if gate.owes_explanation
        && gate::update_quietly(|gate| gate.owes_explanation = false).owes_explanation
    {
        warn(format_args!("{why}"));
    }
}

/// Marks the calling thread as the one that ends the process.
pub(crate) fn note_exiting_thread() {
    IS_EXITING.set(true);
}

fn is_entered() -> bool {
    // SAFETY: `own` holds a count of the `Arc`.
    local().own.get().is_some_and(|own| unsafe { own.slot.as_ref() }.state.is_entered())
}

/// Whether the caller is a backend's method, or has interrupted one.
pub(crate) fn is_inside_backend() -> bool {
    IS_SUSPENDED.get() || is_entered()
}

/// Whether the caller is a backend or the facade, on any thread, or has interrupted one.
pub(crate) fn is_inside_profiler() -> bool {
    is_internal() || is_entered()
}

/// Runs a backend's method that needs no thread state, and skips the events that it raises.
pub(crate) fn suspended<R>(work: impl FnOnce() -> R) -> R {
    as_internal(|| {
        let before = (local().own.take(), IS_SUSPENDED.replace(true));
        let _resume = DropGuard::new(before, |(own, was_suspended)| {
            local().own.set(own.filter(|_| !HAS_ENDED.get()));
            IS_SUSPENDED.set(was_suspended);
        });
        work()
    })
}

/// Lets `last_use` have the state of this thread, if it is in the middle of an event.
///
/// # Safety
///
/// The event must never go on: the process ends before the call that it is in returns.
pub(crate) unsafe fn interrupted_own(last_use: impl FnOnce(&mut ThreadState)) {
    if let Some(own) = local().own.get().filter(|_| is_entered()) {
        // SAFETY: `own` holds a count of the `Arc`, this thread is the owner and is inside, and by
        // the caller's promise the `Entered` that says so is never used again.
        let thread = unsafe { own.slot.as_ref().state.seize() };
        // It will never come out, so no visitor should wait for that.
        list::remove(thread.id);
        last_use(thread);
    }
}

/// Closes the calling thread's zones, and has `backends` let go of the thread.
pub(crate) fn retire_own(backends: Set) {
    // The thread stays inside until the backends have it all, so that a visitor waits for that.
    let Some(mut thread) = enter_existing() else { return };
    as_internal(|| {
        thread.end_all_zones(&local().position);
        let mut parcels = Vec::new();
        thread.take(backends, Taking::AtThreadEnd, &mut parcels);
        parcels.into_iter().for_each(|(index, deliver)| process::guarded(index, deliver));
    });
}

/// Has the thread retired from the backend with this index before the thread-locals that its
/// `thread_begin` has just made are gone. Destructors run newest first, so that takes a new one.
fn retire_before_locals(index: usize) {
    struct Retire;
    impl Drop for Retire {
        fn drop(&mut self) {
            retire_own(process::those(gate::read().running, |backend| !backend.outlives_teardown));
        }
    }
    macro_rules! locals {
        ($($name:ident)*) => {{
            thread_local!($(static $name: Retire = const { Retire };)*);
            [$(&$name),*]
        }};
    }
    let locals: [&LocalKey<Retire>; 15] = locals!(A B C D E F G H I J K L M N O);
    if process::those(Set::of(index), |backend| backend.outlives_teardown).is_empty() {
        let _ = locals[index].try_with(|_| {});
    }
}

/// Delivers and frees the thread's state, for good.
fn end_thread() {
    retire_own(gate::read().running);
    let Some(id) = enter_existing().map(|thread| thread.id) else { return };
    let own = local().own.get();
    abandon_own();
    as_internal(|| {
        // Exit stops the backends before it visits the threads. What this one could not deliver
        // in between must still be there for that visit.
        if gate::read().phase != Phase::Ending {
            list::remove(id);
        }
        // SAFETY: this is the count that `register` took. The thread could enter just now, so no
        // `Inside` borrows the slot, and `own` no longer points to it.
        drop(own.map(|own| unsafe { Arc::from_raw(own.slot.as_ptr()) }));
    });
}

/// Lets go of the thread's state without touching it.
pub(crate) fn abandon_own() {
    local().own.set(None);
    HAS_ENDED.set(true);
}
