//! Gathers the threads' buffers, and makes reports: on request, along the way, and at the end.

use std::cell::Cell;
use std::mem::DropGuard;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant, UNIX_EPOCH};

use anyprof_core::{Control, Flush};
use anyprof_host::output::{self, ReportFile};
use anyprof_host::{PATIENCE, as_internal, clock, lock, lock_within, os, settings, spawn};
use anyprof_report::table::Look;
use anyprof_report::{Ending, Report};

use crate::clocks::{COSTS, Window};
use crate::summary::summarise;
use crate::totals::Totals;
use crate::zones;

/// The first save comes this soon, and each wait after it is three times as long, up to the last.
const WAITS_BETWEEN_SAVES: (Duration, Duration) =
    (Duration::from_millis(100), Duration::from_secs(5));

struct Run {
    control: Control,
    /// A report with only the facts about the process.
    heading: Report,
    file: Option<ReportFile>,
    prints: bool,
}

static RUN: OnceLock<Run> = OnceLock::new();
static TOTALS: LazyLock<Mutex<Totals>> = LazyLock::new(Mutex::default);
/// Held while a report is saved. It tells whether that was the last, which nothing may replace.
static HAS_SAVED_LAST: Mutex<bool> = Mutex::new(false);
static IS_FORKED_CHILD: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// When this thread ended. If it goes on to make the last report, that is when the run ended.
    static THREAD_END: Cell<Option<u64>> = const { Cell::new(None) };
}

/// A forked child has its parent's figures, and perhaps locks that nobody will let go of.
pub(crate) fn note_fork() {
    IS_FORKED_CHILD.store(true, Relaxed);
}

pub(crate) fn note_thread_end() {
    THREAD_END.set(Some(clock::ticks()));
}

pub(crate) fn start(control: Control) {
    let mut is_first = false;
    let run = RUN.get_or_init(|| {
        is_first = true;
        LazyLock::force(&COSTS);
        zones::pace::IS_ALWAYS_EXACT
            .store(settings::switch("ANYPROF_EXACT") == Some(true), Relaxed);
        let file = settings::path("ANYPROF_REPORT").and_then(|path| ReportFile::claim(&path));
        let rank = anyprof_host::rank();
        let is_spoken_for = file.is_some() && rank.is_some_and(|rank| rank.index > 0);
        let started = os::process_start().duration_since(UNIX_EPOCH).ok();
        let heading = Report {
            program: output::program(),
            host: output::host(),
            pid: std::process::id(),
            rank: rank.map(|rank| rank.index),
            job_size: rank.map(|rank| rank.size),
            job: rank.and_then(|_| anyprof_host::job()),
            started_unix_ns: started.map(|started| started.as_nanos() as u64),
            ..Report::default()
        };
        let prints = settings::switch("ANYPROF_PRINT").unwrap_or(!is_spoken_for);
        Run { control, heading, file, prints }
    });
    if is_first && run.file.is_some() {
        spawn("anyprof-report", || run.save_until_the_end());
    }
}

/// Runs `work` on the totals.
///
/// A signal handler may call `exit` on a thread that is already in here, or park one for good. So
/// a thread never waits for itself, and once the process `is_ending`, all waits share one bound.
pub(crate) fn with_totals<R>(is_ending: bool, work: impl FnOnce(&mut Totals) -> R) -> Option<R> {
    thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });
    if IS_FORKED_CHILD.load(Relaxed) || IS_INSIDE.replace(true) {
        return None;
    }
    let _leave = DropGuard::new((), |()| IS_INSIDE.set(false));
    let is_ending = is_ending || os::other_threads_are_gone();
    let mut totals = if is_ending { lock_at_the_end(&TOTALS)? } else { lock(&TOTALS) };
    Some(work(&mut totals))
}

fn lock_at_the_end<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);
    let is_hopeless = HAS_GIVEN_UP.load(Relaxed) || os::other_threads_are_gone();
    let guard = lock_within(mutex, if is_hopeless { Duration::ZERO } else { PATIENCE });
    HAS_GIVEN_UP.fetch_or(guard.is_none(), Relaxed);
    guard
}

/// The report so far, over all threads, or `None` if the recorder does not run.
///
/// Zones, ranges and futures that are still open count their time so far.
pub fn report() -> Option<Report> {
    RUN.get()?.collected_report(Ending::Requested, |totals, _| totals.clone())
}

/// Like [`report`], but the next report starts empty, be it asked for, saved or printed.
pub fn take_report() -> Option<Report> {
    RUN.get()?.collected_report(Ending::Requested, Totals::take)
}

pub(crate) fn flush(cause: Flush) {
    let Some(run) = RUN.get() else { return };
    match cause {
        Flush::Requested if run.file.is_none() => {}
        Flush::Requested => _ = run.save_draft(),
        Flush::Signal(name) => run.deliver(Ending::Signal, Some(name)),
        _ => run.deliver(Ending::Exit, None),
    }
}

impl Run {
    fn collected_report(
        &self,
        ending: Ending,
        get: fn(&mut Totals, u64) -> Totals,
    ) -> Option<Report> {
        self.control.collect();
        as_internal(|| self.report(ending, get))
    }

    /// Only `get` runs under the lock, so that a thread which ends meanwhile hardly waits.
    fn report(&self, ending: Ending, get: fn(&mut Totals, u64) -> Totals) -> Option<Report> {
        let (totals, window) =
            with_totals(matches!(ending, Ending::Exit | Ending::Signal), |totals| {
                let own_end = THREAD_END.get().filter(|_| ending == Ending::Exit);
                let now =
                    own_end.map_or_else(clock::ticks, |end| end.max(totals.threads.last_seen()));
                let window = Window::new(totals.since, now);
                (get(totals, window.now), window)
            })?;
        let mut report = Report { ending, ..self.heading.clone() };
        report.zone_cost_ns = window.ns(zones::cost_of_a_timed_zone());
        summarise(totals, window, &mut report);
        Some(report)
    }

    fn save_until_the_end(&self) {
        let (mut wait, longest_wait) = WAITS_BETWEEN_SAVES;
        let mut spent = Duration::ZERO;
        loop {
            // A huge report is saved less often, so that saving never takes most of a core.
            std::thread::sleep(wait.saturating_sub(spent).max(spent));
            let start = Instant::now();
            self.control.collect();
            if !self.save_draft() {
                return;
            }
            (wait, spent) = ((3 * wait).min(longest_wait), start.elapsed());
        }
    }

    /// Saves what has been collected. Tells whether the last report is still to come.
    fn save_draft(&self) -> bool {
        let report = self.report(Ending::Unfinished, |totals, _| totals.clone());
        let (Some(file), Some(report)) = (&self.file, report) else { return true };
        let json = report.to_json();
        let Some(has_saved_last) = lock_within(&HAS_SAVED_LAST, PATIENCE) else { return true };
        if !*has_saved_last {
            file.save_draft(&json);
        }
        !*has_saved_last
    }

    /// This runs on the calling thread: inside a library's constructor a new one would never start.
    fn deliver(&self, ending: Ending, signal: Option<&str>) {
        let Some(mut report) = self.report(ending, |totals, _| totals.clone()) else {
            return anyprof_host::warn(format_args!(
                "no report: the process ended while a thread was stuck in the middle of making one"
            ));
        };
        report.signal = signal.map(str::to_owned);
        if let Some(file) = &self.file {
            let mut has_saved_last = lock_at_the_end(&HAS_SAVED_LAST);
            has_saved_last.iter_mut().for_each(|has_saved_last| **has_saved_last = true);
            file.save(&report.to_json());
        }
        if self.prints && !report.is_empty() {
            os::write_stderr(format!("\n{}", report.render(Look::of_stderr(), true)).as_bytes());
        }
    }
}
