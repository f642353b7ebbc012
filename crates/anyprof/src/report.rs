//! The recorder's report, as the program itself can ask for it.

use core::fmt;
use core::time::Duration;

/// What the recorder has seen up to one moment. It prints as the report does at exit.
///
/// It is empty, and prints as nothing, unless the `recorder` backend runs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    #[cfg(feature = "recorder")]
    recorded: Option<anyprof_recorder::Report>,
}

/// One line of a [`Report`]: a zone at one place in the call tree, a future, a range or a series
/// of frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReportRow<'a> {
    /// The name, or its template.
    pub name: &'a str,
    /// 0 for a root. The parent is the nearest earlier row that is one less deep.
    pub depth: u32,
    /// The site's source file.
    pub file: &'a str,
    /// The line in it.
    pub line: u32,
    /// All calls, open and cancelled ones included.
    pub calls: u64,
    /// The calls that are still open, and count their time so far.
    pub open: u64,
    /// The futures or ranges that were dropped before they were ready.
    pub cancelled: u64,
    /// How many threads made these calls.
    pub threads: u64,
    /// The time in which at least one call was under way.
    pub wall: Duration,
    /// The part of that which no child covers.
    pub self_time: Duration,
    /// The time of all calls, summed over threads.
    pub total: Duration,
    /// How far those three may be from the truth: zero, unless they are estimates.
    pub error: Duration,
    /// The median call.
    pub p50: Duration,
    /// The 95th percentile.
    pub p95: Duration,
    /// The 99th percentile.
    pub p99: Duration,
    /// The longest call.
    pub max: Duration,
}

/// Makes a report now, over all threads. Zones that are still open count their time so far.
///
/// ```
/// eprint!("{}", anyprof::report());
/// ```
#[must_use]
pub fn report() -> Report {
    Report {
        #[cfg(feature = "recorder")]
        recorded: recorded(anyprof_recorder::report),
    }
}

/// Like [`report`], but the next report starts empty. That includes the one at exit.
///
/// Call it once to drop a warm-up, or at intervals to see what happened in each.
///
/// ```
/// let window = anyprof::take_report();
/// for zone in window.zones().filter(|zone| zone.p99.as_millis() > 16) {
///     eprintln!("{} is slow: {:?}", zone.name, zone.p99);
/// }
/// ```
pub fn take_report() -> Report {
    Report {
        #[cfg(feature = "recorder")]
        recorded: recorded(anyprof_recorder::take_report),
    }
}

#[cfg(feature = "recorder")]
fn recorded(make: fn() -> Option<anyprof_recorder::Report>) -> Option<anyprof_recorder::Report> {
    let can_report = crate::runtime::start::ensure_started();
    can_report.then(make)?.filter(|report| !report.is_empty())
}

/// The rows of one of the recorded report's lists, or none.
macro_rules! rows {
    ($report:expr, $list:ident) => {
        cfg_select! {
            feature = "recorder" => { $report.recorded.iter().flat_map(|it| &it.$list).map(row) }
            _ => { core::iter::empty() }
        }
    };
}

#[cfg(feature = "recorder")]
fn row(row: &anyprof_recorder::Row) -> ReportRow<'_> {
    ReportRow {
        name: &row.name,
        depth: row.depth,
        file: &row.file,
        line: row.line,
        calls: row.calls,
        open: row.unfinished,
        cancelled: row.cancelled,
        threads: row.threads,
        wall: Duration::from_nanos(row.wall_ns),
        self_time: Duration::from_nanos(row.self_wall_ns),
        total: Duration::from_nanos(row.total_ns),
        error: Duration::from_nanos(row.error_ns()),
        p50: Duration::from_nanos(row.p50_ns),
        p95: Duration::from_nanos(row.p95_ns),
        p99: Duration::from_nanos(row.p99_ns),
        max: Duration::from_nanos(row.max_ns),
    }
}

impl Report {
    /// Whether nothing was recorded.
    pub fn is_empty(&self) -> bool {
        cfg_select! {
            feature = "recorder" => { self.recorded.is_none() }
            _ => { true }
        }
    }

    /// The time that it covers.
    pub fn elapsed(&self) -> Duration {
        cfg_select! {
            feature = "recorder" => {
                Duration::from_nanos(self.recorded.as_ref().map_or(0, |report| report.elapsed_ns))
            }
            _ => { Duration::ZERO }
        }
    }

    /// The call tree, parents before their children.
    pub fn zones(&self) -> impl Iterator<Item = ReportRow<'_>> {
        rows!(self, zones)
    }

    /// The futures, each after the one that awaited it. Their times include their waits.
    pub fn futures(&self) -> impl Iterator<Item = ReportRow<'_>> {
        rows!(self, futures)
    }

    /// The ranges.
    pub fn ranges(&self) -> impl Iterator<Item = ReportRow<'_>> {
        rows!(self, ranges)
    }

    /// One row for each series of frames.
    pub fn frames(&self) -> impl Iterator<Item = ReportRow<'_>> {
        rows!(self, frames)
    }

    /// Formatting takes arithmetic on floats, for which the program may have turned on traps.
    #[cfg(feature = "recorder")]
    fn text(&self, format: fn(&anyprof_recorder::Report) -> String) -> String {
        anyprof_host::as_internal(|| self.recorded.as_ref().map(format).unwrap_or_default())
    }

    /// The whole report in the format that `ANYPROF_REPORT` saves, or nothing if it is empty.
    pub fn json(&self) -> impl fmt::Display + '_ {
        cfg_select! {
            feature = "recorder" => {
                self.text(anyprof_recorder::Report::to_json)
            }
            _ => { self }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        cfg_select! {
            feature = "recorder" => { f.write_str(&self.text(ToString::to_string)) }
            _ => { f.write_str("") }
        }
    }
}
