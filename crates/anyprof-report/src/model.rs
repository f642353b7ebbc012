//! What a report holds. Each field that ends in `_ns` is a whole number of nanoseconds.

use serde::{Deserialize, Serialize};

use crate::Row;

/// What one process recorded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// The executable's file name.
    pub program: String,
    /// The machine's name.
    pub host: String,
    /// The process id.
    pub pid: u32,
    /// The rank in a parallel job.
    pub rank: Option<u32>,
    /// How many ranks that job has.
    pub job_size: Option<u32>,
    /// What the launcher calls this run, if it says. All its ranks have the same text.
    pub job: Option<String>,
    /// When the process started, since the Unix epoch. Version 1 did not record it.
    pub started_unix_ns: Option<u64>,
    /// What led to this report.
    #[serde(default)]
    pub ending: Ending,
    /// The signal's name, such as `SIGTERM`, for [`Ending::Signal`].
    pub signal: Option<String>,
    /// Where this report begins, counted from the first event: 0, unless an earlier one was taken.
    #[serde(default)]
    pub since_ns: u64,
    /// From that beginning to the report.
    pub elapsed_ns: u64,
    /// The part of that time in which some thread was in a zone.
    #[serde(default)]
    pub wall_ns: u64,
    /// The part of that time in which the program had paused recording.
    #[serde(default)]
    pub paused_ns: u64,
    /// How many threads raised events.
    pub threads: u64,
    /// What recording one zone with the exact clock cost on this machine.
    pub zone_cost_ns: u64,
    /// Calls that count as time in their parent, because the tree was full.
    pub calls_without_row: u64,
    /// The call tree of all threads, parents before their children.
    pub zones: Vec<Row>,
    /// The zones timed on the GPU.
    pub gpu: Vec<GpuStream>,
    /// The futures, each under the future that awaited it. Their times run from the first poll to
    /// the end, waits included.
    #[serde(default)]
    pub futures: Vec<Row>,
    /// The ranges, and the zones that [outlived](crate::RowKind::Outlived) the one around them.
    pub ranges: Vec<Row>,
    /// The frames of each series.
    pub frames: Vec<Row>,
    /// The slowest few frames of each series, slowest first.
    #[serde(default)]
    pub slow_frames: Vec<SlowFrame>,
    /// The profiled locks.
    #[serde(default)]
    pub locks: Vec<Lock>,
    /// The plots.
    pub plots: Vec<Plot>,
    /// The warnings and errors.
    pub logs: Vec<Log>,
}

impl Report {
    /// Whether it has nothing to show.
    pub fn is_empty(&self) -> bool {
        self.tables().all(<[Row]>::is_empty)
            && self.locks.is_empty()
            && self.plots.is_empty()
            && self.logs.is_empty()
    }

    /// Every list of rows.
    pub(crate) fn tables(&self) -> impl Iterator<Item = &[Row]> {
        let streams = self.gpu.iter().map(|stream| &stream.zones);
        let lists = [&self.zones, &self.futures, &self.ranges, &self.frames];
        lists.into_iter().chain(streams).map(Vec::as_slice)
    }
}

/// What led to a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    /// The process ended by itself.
    #[default]
    Exit,
    /// A signal ended it, after everything had been delivered.
    Signal,
    /// The program asked for the report, and went on.
    Requested,
    /// It is one of the saves along the way. The process is still running, or it was killed.
    Unfinished,
}

/// One of the slowest frames of a series.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SlowFrame {
    /// The index of its series in [`Report::frames`].
    pub series: usize,
    /// Its number in the series, from 1.
    pub number: u64,
    /// When it began, counted from the first event.
    pub at_ns: u64,
    /// How long it took.
    pub length_ns: u64,
    /// What took longer than in the other frames, largest first.
    pub causes: Vec<Cause>,
}

/// A zone whose self time in a slow frame exceeded its usual.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    /// Its index in [`Report::zones`], or `None` for time outside any zone.
    pub zone: Option<usize>,
    /// By how much.
    pub excess_ns: u64,
}

/// The profiled locks of one name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lock {
    /// Their name.
    pub name: String,
    /// How often one was taken.
    pub taken: u64,
    /// How often a thread had to wait.
    pub contended: u64,
    /// The sum of the waits that ended.
    pub waited_ns: u64,
    /// The longest of them.
    pub longest_wait_ns: u64,
    /// Who kept others waiting, longest first.
    pub holders: Vec<Holder>,
}

/// A zone that held a lock while other threads waited for it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Holder {
    /// Its index in [`Report::zones`], or `None` for code outside any zone.
    pub zone: Option<usize>,
    /// For how long in all.
    pub held_ns: u64,
    /// For how long at most at one time.
    pub longest_ns: u64,
}

/// The call tree of one CUDA stream.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GpuStream {
    /// The device's and the stream's names.
    pub name: String,
    /// As in [`Report::zones`], with times from the GPU.
    pub zones: Vec<Row>,
}

/// A summary of one plot. The statistics cover its finite samples, and are 0 if it has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// Its name.
    pub name: String,
    /// Its NVTX domain.
    pub domain: Option<String>,
    /// `bytes`, `%`, `W` or `s`.
    pub unit: Option<String>,
    /// How many finite samples it has.
    pub count: u64,
    /// The smallest.
    pub min: f64,
    /// Their mean.
    pub mean: f64,
    /// The largest.
    pub max: f64,
    /// The latest.
    pub last: f64,
    /// Up to 128 of them, in order. Each is the most extreme of its stretch of the plot.
    pub shape: Vec<f64>,
    /// The samples that were NaN or infinite.
    pub non_finite: Option<NonFinite>,
}

/// The samples of a plot that were NaN or infinite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NonFinite {
    /// How many.
    pub count: u64,
    /// The first: `NaN`, `inf` or `-inf`.
    pub first: String,
    /// Its number among the plot's samples, from 1.
    pub first_sample: u64,
    /// When it came.
    pub first_ns: u64,
}

/// A warning or an error, with its repeats.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Log {
    /// `warn` or `error`.
    pub level: String,
    /// The message, or `None` for all the further messages of a site that has too many.
    pub text: Option<String>,
    /// The site's source file.
    pub file: String,
    /// The line in it.
    pub line: u32,
    /// How often it was written.
    pub count: u64,
    /// When it first was.
    pub first_ns: u64,
}
