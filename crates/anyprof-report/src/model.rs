use serde::{Deserialize, Serialize};

/// What one process recorded. Times are in nanoseconds.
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
    /// From the first event to the report.
    pub elapsed_ns: u64,
    /// How many threads raised events.
    pub threads: u64,
    /// What recording one zone cost on this machine.
    pub zone_cost_ns: u64,
    /// Calls that count as time in their parent, because the tree was full.
    pub calls_without_row: u64,
    /// The call tree of all threads, parents before their children.
    pub zones: Vec<Row>,
    /// The zones timed on the GPU.
    pub gpu: Vec<GpuStream>,
    /// The ranges that ended.
    pub ranges: Vec<Row>,
    /// The frames of each series.
    pub frames: Vec<Row>,
    /// The plots.
    pub plots: Vec<Plot>,
    /// The warnings and errors.
    pub logs: Vec<Log>,
}

impl Report {
    /// Whether it has nothing to show.
    pub fn is_empty(&self) -> bool {
        let has_rows =
            [&self.zones, &self.ranges, &self.frames].iter().any(|rows| !rows.is_empty());
        !has_rows && self.gpu.is_empty() && self.plots.is_empty() && self.logs.is_empty()
    }
}

/// One site at one place in the call tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The name, or its template.
    pub name: String,
    /// 0 for a root. The parent is the nearest earlier row that is one less deep.
    pub depth: u32,
    /// The site's module.
    pub module: String,
    /// The site's source file.
    pub file: String,
    /// The line in it.
    pub line: u32,
    /// The site's NVTX domain.
    pub domain: Option<String>,
    /// The site's category.
    pub category: Option<String>,
    /// All calls, recursive and unfinished ones included.
    pub calls: u64,
    /// Calls that were still open, and count their time so far.
    pub unfinished: u64,
    /// How many threads made these calls.
    pub threads: u64,
    /// Whether calls from inside itself are folded into this row.
    pub recursive: bool,
    /// Summed over threads. Recursion counts once.
    pub total_ns: u64,
    /// The part that no child covers.
    pub self_ns: u64,
    /// The median call.
    pub p50_ns: u64,
    /// The 95th percentile.
    pub p95_ns: u64,
    /// The 99th percentile.
    pub p99_ns: u64,
    /// The longest call.
    pub max_ns: u64,
    /// Allocations made while this was the innermost zone.
    pub allocations: u64,
    /// Their total size.
    pub allocated_bytes: u64,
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
    /// `bytes`, `%` or `W`.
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
    /// Up to 128 of them, in order, spread over the whole plot.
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
    /// Its number among its thread's samples of the plot, from 1.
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
