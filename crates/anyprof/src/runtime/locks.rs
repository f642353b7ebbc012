//! Tells the backends how a profiled lock is used.

use std::hint::cold_path;
use std::panic::Location;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LockResult, TryLockError, TryLockResult};

use anyprof_core::{Event, Kind, LockStep};
use anyprof_host::{as_internal, clock};
use once_cell::race::OnceBox;

use super::backends::{MOST_BACKENDS, Set};
use super::stack::Position;
use super::{clean, sites, start, threads, variants, zones};
use crate::callsite::Callsite;

/// The profiler's part of a lock.
pub(crate) struct Probe {
    kind: Kind,
    /// Without one, it is named after the place where it was made.
    name: Option<&'static str>,
    made_at: &'static Location<'static>,
    /// Boxed, so that it stays where it is when the lock moves.
    known: OnceBox<Known>,
}

/// A lock that has been used while something records.
pub(crate) struct Known {
    callsite: &'static Callsite,
    /// By backend.
    words: [AtomicUsize; MOST_BACKENDS],
}

/// One use of a lock, which the backends in `seen_by` are following. Dropping it is the release.
pub(crate) struct Hold<'a> {
    lock: &'a Known,
    seen_by: Set,
    is_shared: bool,
}

impl Probe {
    pub const fn new(
        kind: Kind,
        name: Option<&'static str>,
        made_at: &'static Location<'static>,
    ) -> Self {
        Self { kind, name, made_at, known: OnceBox::new() }
    }

    /// Takes the lock with `at_once`, or else waits for it with `blocking`.
    #[inline(always)]
    pub fn take<G>(
        &self,
        is_shared: bool,
        at_once: impl FnOnce() -> TryLockResult<G>,
        blocking: impl FnOnce() -> LockResult<G>,
    ) -> (Option<Hold<'_>>, LockResult<G>) {
        let Some(lock) = self.if_kept() else { return (None, blocking()) };
        let guard = match at_once() {
            Ok(guard) => Ok(guard),
            Err(TryLockError::Poisoned(poisoned)) => Err(poisoned),
            Err(TryLockError::WouldBlock) => {
                cold_path();
                let (hold, wait) = lock.begin_wait(is_shared);
                let guard = blocking();
                hold.end_wait(wait);
                return (Some(hold), guard);
            }
        };
        (Some(lock.first_step(LockStep::Taken, is_shared)), guard)
    }

    /// For a lock that has just been taken without a wait.
    #[inline(never)]
    pub fn taken(&self, is_shared: bool) -> Option<Hold<'_>> {
        Some(self.if_kept()?.first_step(LockStep::Taken, is_shared))
    }

    #[inline(always)]
    fn if_kept(&self) -> Option<&Known> {
        self.known.get().or_else(|| self.make_known()).filter(|lock| sites::is_kept(lock.callsite))
    }

    #[cold]
    #[inline(never)]
    fn make_known(&self) -> Option<&Known> {
        static MUTEXES: Callsite = Callsite::new(Kind::Mutex, "", "", 0, || "");
        static RW_LOCKS: Callsite = Callsite::new(Kind::RwLock, "", "", 0, || "");
        if !start::ensure_started() {
            return None;
        }
        let (file, line) = (self.made_at.file(), self.made_at.line());
        let kind = if self.kind == Kind::Mutex { &MUTEXES } else { &RW_LOCKS };
        let callsite = variants::at_place(kind, (self.name.unwrap_or(""), file, line), |site| {
            let place = format!("{}:{line}", file.rsplit(['/', '\\']).next().unwrap_or(file));
            site.name = clean::lasting_name(self.name.unwrap_or(&place));
        })?;
        let known = || Box::new(Known { callsite, words: Default::default() });
        Some(as_internal(|| self.known.get_or_init(known)))
    }
}

impl Drop for Probe {
    #[inline]
    fn drop(&mut self) {
        #[cold]
        fn forget(known: OnceBox<Known>) {
            if let Some(lock) = known.get() {
                let has_word = |&index: &usize| lock.words[index].load(Relaxed) != 0;
                let backends: Set = Set::ALL.indices().filter(has_word).collect();
                if !backends.is_empty() {
                    lock.step(Some(backends), LockStep::Dropped, false);
                }
            }
            as_internal(|| drop(known));
        }
        if self.known.get().is_some() {
            forget(std::mem::take(&mut self.known));
        }
    }
}

impl Known {
    /// Tells `followers`, or with `None` all that record, and returns who was told.
    #[inline(always)]
    fn step(&self, followers: Option<Set>, step: LockStep, is_shared: bool) -> Set {
        let Some(entry) = self.callsite.entry() else { return Set::EMPTY };
        let Some(mut thread) = threads::enter() else { return Set::EMPTY };
        let backends = match followers {
            Some(followers) => thread.still_running(followers),
            None => thread.recording(),
        };
        let now = clock::now();
        each_seat!(thread.seats, backends, |seat, index| {
            seat.event(entry, Event::lock(entry.site, step, is_shared, &self.words[index]), &now)
        });
        backends
    }

    #[inline(always)]
    fn first_step(&self, step: LockStep, is_shared: bool) -> Hold<'_> {
        #[inline(never)]
        fn taken(lock: &Known, is_shared: bool) -> Set {
            lock.step(None, LockStep::Taken, is_shared)
        }
        let seen_by = match step {
            LockStep::Taken => taken(self, is_shared),
            _ => self.step(None, step, is_shared),
        };
        Hold { lock: self, seen_by, is_shared }
    }

    #[inline(never)]
    fn begin_wait(&self, is_shared: bool) -> (Hold<'_>, Position) {
        let hold = self.first_step(LockStep::Waiting, is_shared);
        (hold, variants::as_lock_wait(self.callsite).map_or(Position::OUTSIDE, zones::open_plain))
    }
}

impl Hold<'_> {
    #[inline(never)]
    fn end_wait(&self, wait: Position) {
        if wait != Position::OUTSIDE {
            zones::close(wait);
        }
        self.lock.step(Some(self.seen_by), LockStep::TakenAfterWaiting, self.is_shared);
    }
}

impl Drop for Hold<'_> {
    #[inline(never)]
    fn drop(&mut self) {
        self.lock.step(Some(self.seen_by), LockStep::Released, self.is_shared);
    }
}
