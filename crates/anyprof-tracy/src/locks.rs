//! Profiled locks, in the viewer's lock view.
//!
//! Tracy never forgets a lock, and one of its locks can have only 64 threads. So when a lock is
//! dropped, the next one of that name takes over its rows, and a lock gets another row for each 64
//! threads that use it.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::ptr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex};

use anyprof_core::{Kind, LockStep, Site};
use anyprof_host::{as_internal, lock, warn_once};

use crate::client::lifetime::Client;
use crate::client::lock::{Row, User};
use crate::connection;
use crate::sites::TracySite;

const MOST_LOCKS: usize = 16_384;
const THREADS_PER_ROW: usize = 64;
/// The word of a lock that came too late. Every other word is an index into `SEATS`, plus one.
const NO_SEAT: usize = usize::MAX;

static SEATS: LazyLock<Vec<Mutex<Seat>>> =
    LazyLock::new(|| (0..MOST_LOCKS).map(|_| Mutex::default()).collect());
static SEATING: Mutex<Seating> = Mutex::new(Seating { used: 0, vacant: BTreeMap::new() });

struct Seating {
    used: usize,
    /// The words of dropped locks, by the address of their site.
    vacant: BTreeMap<usize, Vec<usize>>,
}

/// The rows of one lock at a time.
#[derive(Default)]
struct Seat {
    /// The client may mute a row once its viewer has gone, so each viewer gets new ones.
    connection: Option<NonZeroU32>,
    rows_by_thread: BTreeMap<u32, Row>,
    newest_row: Option<Row>,
}

/// One step in the use of a lock.
pub(crate) struct Step<'a> {
    pub step: LockStep,
    pub site: &'static TracySite,
    pub facts: &'static Site,
    pub word: &'a AtomicUsize,
    pub user: User,
}

/// The locks that one thread holds or waits for.
#[derive(Default)]
pub(crate) struct Uses(Vec<Use>);

struct Use {
    /// The address of the lock's word.
    lock: usize,
    /// `None` if the viewer was not told of this use.
    shown: Option<(Row, NonZeroU32)>,
}

impl Uses {
    pub fn record(&mut self, step: &Step<'_>) {
        let lock = ptr::from_ref(step.word).addr();
        if matches!(step.step, LockStep::Taken | LockStep::Waiting) {
            // The viewer cannot show a thread that reads one lock twice over.
            let is_nested = self.0.iter().any(|held| held.lock == lock);
            as_internal(|| {
                self.0.push(Use { lock, shown: (!is_nested).then(|| begin(step)).flatten() })
            });
        }
        let latest = self.0.iter().rposition(|held| held.lock == lock);
        let shown = latest.and_then(|index| self.0[index].shown);
        let row = shown
            .filter(|&(_, began_in)| connection::current() == Some(began_in))
            .map(|(row, _)| row);
        match step.step {
            LockStep::Taken | LockStep::TakenAfterWaiting => {
                _ = row.inspect(|row| row.obtain(step.user))
            }
            LockStep::Released => {
                row.inspect(|row| row.release(step.user));
                latest.map(|index| self.0.remove(index));
            }
            LockStep::Dropped => as_internal(|| vacate(step)),
            _ => {}
        }
    }
}

/// Shows the thread as waiting.
fn begin(step: &Step<'_>) -> Option<(Row, NonZeroU32)> {
    let (client, connection) = (Client::running()?, connection::current()?);
    let mut seat = lock(seat(step)?);
    if seat.connection != Some(connection) {
        *seat = Seat { connection: Some(connection), ..Seat::default() };
    }
    let thread = step.user.thread;
    let has_room = !seat.rows_by_thread.len().is_multiple_of(THREADS_PER_ROW);
    let known = seat.rows_by_thread.get(&thread).copied();
    let row = match known.or(seat.newest_row.filter(|_| has_room)) {
        Some(row) => {
            row.wait(step.user);
            row
        }
        None => {
            let (source, has_readers) =
                (step.site.location(None).source(), step.facts.kind == Kind::RwLock);
            *seat.newest_row.insert(Row::announce(client, source, has_readers, step.user)?)
        }
    };
    if known.is_none() {
        seat.rows_by_thread.insert(thread, row);
    }
    Some((row, connection))
}

fn seat(step: &Step<'_>) -> Option<&'static Mutex<Seat>> {
    if step.word.load(Relaxed) == 0 {
        let mut seating = lock(&SEATING);
        // Another user of the lock may have been quicker.
        if step.word.load(Relaxed) == 0 {
            step.word.store(seating.take(step.facts), Relaxed);
        }
    }
    SEATS.get(step.word.load(Relaxed).wrapping_sub(1))
}

impl Seating {
    fn take(&mut self, site: &Site) -> usize {
        if let Some(word) = self.vacant.get_mut(&ptr::from_ref(site).addr()).and_then(Vec::pop) {
            return word;
        }
        if self.used == MOST_LOCKS {
            warn_once!("Tracy shows {MOST_LOCKS} locks at once; later ones show only their waits");
            return NO_SEAT;
        }
        self.used += 1;
        self.used
    }
}

fn vacate(step: &Step<'_>) {
    if let word @ 1..=MOST_LOCKS = step.word.load(Relaxed) {
        lock(&SEATING).vacant.entry(ptr::from_ref(step.facts).addr()).or_default().push(word);
    }
}
