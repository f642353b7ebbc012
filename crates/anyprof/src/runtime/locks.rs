//! Tells the backends how a profiled lock is used.

use std::panic::Location;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::{Event, Kind, LockStep};
use anyprof_host::{as_internal, clock};
use once_cell::race::OnceBox;

use super::backends::{MOST_BACKENDS, Set, process};
use super::stack::Position;
use super::{clean, shortcut, sites, start, threads, variants};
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

/// One use of a lock, which some backends are following. Dropping it is the release.
///
/// It is two plain words, so that the guard of an idle lock stays in registers.
pub(crate) struct Hold<'a> {
    lock: Option<&'a Known>,
    usage: Usage,
}

#[derive(Clone, Copy)]
struct Usage(u32);

impl Usage {
    fn new(followers: Set, is_shared: bool) -> Self {
        Self(u32::from(followers.0) | u32::from(is_shared) << 16)
    }

    fn followers(self) -> Set {
        Set(self.0 as u16)
    }

    fn is_shared(self) -> bool {
        self.0 >> 16 != 0
    }
}

impl Probe {
    pub const fn new(
        kind: Kind,
        name: Option<&'static str>,
        made_at: &'static Location<'static>,
    ) -> Self {
        Self { kind, name, made_at, known: OnceBox::new() }
    }

    /// For a lock that has just been taken without a wait.
    #[cold]
    #[inline(never)]
    pub fn taken(&self, is_shared: bool) -> Hold<'_> {
        self.if_kept().map_or(Hold::NONE, |lock| lock.first_step(LockStep::Taken, is_shared))
    }

    /// For a lock that another thread has. [`Hold::end_wait`] takes the position.
    #[cold]
    #[inline(never)]
    pub fn begin_wait(&self, is_shared: bool) -> (Hold<'_>, Position) {
        let Some(lock) = self.if_kept() else { return (Hold::NONE, Position::OUTSIDE) };
        let hold = lock.first_step(LockStep::Waiting, is_shared);
        (hold, variants::as_lock_wait(lock.callsite).map_or(Position::OUTSIDE, shortcut::open))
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
                let backends = lock.with_words(Set::ALL);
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
    /// Those of `backends` whose word is not zero.
    #[inline(always)]
    fn with_words(&self, backends: Set) -> Set {
        let has_word =
            |&index: &usize| self.words.get(index).is_some_and(|it| it.load(Relaxed) != 0);
        backends.indices().filter(has_word).collect()
    }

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
        Hold { lock: Some(self), usage: Usage::new(self.step(None, step, is_shared), is_shared) }
    }

    #[inline(always)]
    fn later_step(&self, step: LockStep, usage: Usage) {
        self.step(Some(usage.followers()), step, usage.is_shared());
    }
}

impl Hold<'_> {
    /// A use that nothing records.
    pub const NONE: Self = Self { lock: None, usage: Usage(0) };

    #[cold]
    #[inline(never)]
    pub fn end_wait(self, wait: Position) -> Self {
        if wait != Position::OUTSIDE {
            shortcut::close(wait);
        }
        self.lock.inspect(|lock| lock.later_step(LockStep::TakenAfterWaiting, self.usage));
        self
    }
}

impl Drop for Hold<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cold]
        #[inline(never)]
        fn release(lock: &Known, usage: Usage) {
            let followers = usage.followers();
            let told = (followers & process::want_every_release()) | lock.with_words(followers);
            if !told.is_empty() {
                tell(lock, Usage::new(told, usage.is_shared()));
            }
        }
        #[inline(never)]
        fn tell(lock: &Known, usage: Usage) {
            lock.later_step(LockStep::Released, usage);
        }
        if let Some(lock) = self.lock {
            release(lock, self.usage);
        }
    }
}
