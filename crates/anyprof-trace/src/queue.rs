//! The way from the threads to the output.
//!
//! A background thread normally empties the queue. But any thread that has to wait for it takes a
//! turn at writing, if nobody else has the turn. So nothing depends on that thread, which may never
//! start while a library's constructor runs.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyprof_host::output::Patience;
use anyprof_host::{lock, lock_within, os};

use crate::chunk::{Chunk, FULL_BYTES};

/// With this much unwritten, threads wait for the disk.
const MOST_BYTES: usize = 16 * FULL_BYTES;
const MOST_SPARES: usize = 16;
/// Longer than even an overloaded machine keeps a thread from its core.
const LONGEST_HOLD: Duration = Duration::from_secs(10);

/// Where chunks end up.
pub trait Sink: Sync {
    /// Takes the next chunk, and gives back one that is no longer needed. One call runs at a time.
    fn take(&self, chunk: Chunk, patience: Patience) -> Option<Chunk>;

    /// How long a thread waits for another one's call to `take`.
    fn longest_turn(&self, patience: Patience) -> Duration;
}

pub struct Queue {
    sink: &'static dyn Sink,
    state: Mutex<State>,
    has_work: Condvar,
    has_progressed: Condvar,
    /// Whether the lock has ever been out of reach, so that a chunk may have been lost.
    is_stuck: AtomicBool,
}

#[derive(Default)]
struct State {
    chunks: VecDeque<Chunk>,
    /// The memory of all chunks that were ever added, and of those that the sink has taken.
    added_bytes: u64,
    taken_bytes: u64,
    /// The thread that is inside the sink.
    turn: Option<u32>,
    waiting_threads: usize,
    is_collection_wanted: bool,
    /// Used chunks, which save their next user the page faults of a new one.
    spares: Vec<Chunk>,
}

impl Queue {
    pub fn new(sink: &'static dyn Sink) -> Self {
        let (state, has_work, has_progressed, is_stuck) = Default::default();
        Self { sink, state, has_work, has_progressed, is_stuck }
    }

    /// The lock is held only for moments, unless a signal handler has interrupted its holder.
    fn state(&self) -> Option<MutexGuard<'_, State>> {
        let is_hopeless = self.is_stuck.load(Relaxed) || os::other_threads_are_gone();
        let state =
            lock_within(&self.state, if is_hopeless { Duration::ZERO } else { LONGEST_HOLD });
        if state.is_none() {
            self.is_stuck.store(true, Relaxed);
        }
        state
    }

    /// Adds `chunk`, and never waits for the sink.
    pub fn add(&self, chunk: Chunk) {
        if !chunk.packets().is_empty()
            && let Some(mut state) = self.state()
        {
            state.added_bytes += chunk.footprint() as u64;
            state.chunks.push_back(chunk);
            if state.turn.is_none() && state.added_bytes - state.taken_bytes >= FULL_BYTES as u64 {
                drop(state);
                self.has_work.notify_one();
            }
        }
    }

    /// A used chunk, if there is one.
    pub fn spare(&self) -> Option<Chunk> {
        self.state()?.spares.pop()
    }

    /// Waits while the queue is too long.
    pub fn keep_pace(&self, patience: Patience) {
        self.work_off(MOST_BYTES, patience);
    }

    /// Waits until the sink has all that has been added so far. Tells whether it has.
    pub fn flush(&self, patience: Patience) -> bool {
        self.work_off(0, patience) && !self.is_stuck.load(Relaxed)
    }

    fn work_off(&self, allowed_bytes: usize, patience: Patience) -> bool {
        let Some(mut state) = self.state() else { return false };
        let goal = state.added_bytes.saturating_sub(allowed_bytes as u64);
        while state.taken_bytes < goal {
            state = match state.turn {
                None => self.take_turn(state, patience),
                // A signal handler is ending the process in the middle of this thread's own turn.
                Some(thread) if thread == os::thread_id() => return false,
                Some(_) if os::other_threads_are_gone() => return false,
                Some(_) => {
                    let (before, longest) = (state.taken_bytes, self.sink.longest_turn(patience));
                    let is_unchanged = |state: &mut State| state.taken_bytes == before;
                    state.waiting_threads += 1;
                    let waited =
                        self.has_progressed.wait_timeout_while(state, longest, is_unchanged);
                    let (mut state, wait) = waited.unwrap_or_else(PoisonError::into_inner);
                    state.waiting_threads -= 1;
                    if wait.timed_out() {
                        return false;
                    }
                    state
                }
            };
        }
        true
    }

    /// Passes the oldest chunk to the sink, and lets go of the lock meanwhile.
    fn take_turn<'a>(
        &'a self,
        mut state: MutexGuard<'a, State>,
        patience: Patience,
    ) -> MutexGuard<'a, State> {
        let Some(chunk) = state.chunks.pop_front() else { return state };
        let bytes = chunk.footprint() as u64;
        state.turn = Some(os::thread_id());
        drop(state);
        let is_worth_keeping =
            |chunk: &Chunk| (FULL_BYTES..2 * FULL_BYTES).contains(&chunk.footprint());
        let spare = self.sink.take(chunk, patience).filter(is_worth_keeping);

        let mut state = lock(&self.state);
        (state.turn, state.taken_bytes) = (None, state.taken_bytes + bytes);
        if state.spares.len() < MOST_SPARES {
            state.spares.extend(spare);
        }
        if state.waiting_threads > 0 {
            self.has_progressed.notify_all();
        }
        state
    }

    /// Makes [`serve_for`](Self::serve_for) return early.
    pub fn ask_for_collection(&self) {
        if let Some(mut state) = self.state() {
            state.is_collection_wanted = true;
        }
        self.has_work.notify_one();
    }

    /// The background thread's work: passes chunks on as they come, for the length of `period`.
    pub fn serve_for(&self, period: Duration) {
        let end = Instant::now() + period;
        let mut state = lock(&self.state);
        while let Some(left) = end.checked_duration_since(Instant::now())
            && !std::mem::take(&mut state.is_collection_wanted)
        {
            state = if state.turn.is_none() && !state.chunks.is_empty() {
                self.take_turn(state, Patience::while_running())
            } else {
                self.has_work.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0
            };
        }
    }
}
