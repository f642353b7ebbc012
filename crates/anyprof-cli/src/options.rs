//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use crate::diff::Metric;
use crate::views::SortKey;

/// Reads the reports that a program saves when it runs with ANYPROF_REPORT=FILE.
#[derive(clap::Parser)]
#[command(name = "anyprof", version)]
pub enum Command {
    /// Prints a report. With one for each rank, shows the imbalance and whom the ranks wait for.
    Report {
        /// One report, or one for each rank
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// Show negligible rows too
        #[arg(long)]
        all: bool,
        /// Sum each site over its callers, and sort by self time
        #[arg(long)]
        flat: bool,
        /// List each thread's part of each row
        #[arg(long)]
        threads: bool,
        /// Sort by this, largest first
        #[arg(long, value_name = "COLUMN", ignore_case = true)]
        sort: Option<SortKey>,
        /// Show only rows with this in their name, or of this module or category. `*` stands for
        /// any text, commas separate patterns, and a leading `-` hides
        #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
        filter: Vec<String>,
    },
    /// Shows what changed between two builds. Exits with 1 on a regression, and 2 on an error.
    #[command(override_usage = "anyprof diff [OPTIONS] --base <FILE>... --new <FILE>...\n       \
        anyprof diff [OPTIONS] <BASE> <NEW>")]
    Diff {
        /// One report to compare with, and one to judge
        #[arg(value_name = "BASE NEW", conflicts_with_all = ["base", "new"])]
        pair: Vec<PathBuf>,
        #[command(flatten)]
        sides: SideFiles,
        /// Fail if a row is slower by more than this, such as 5%
        #[arg(long, value_name = "PERCENT", value_parser = percent, allow_hyphen_values = true)]
        fail_above: Option<f64>,
        /// Which time to judge. Those per call suit runs whose numbers of calls differ
        #[arg(long, default_value = "total", ignore_case = true)]
        metric: Metric,
        /// Ignore rows that take less than this in all, on both sides
        #[arg(long, value_name = "TIME", default_value = "1ms", value_parser = time)]
        min_time: Duration,
        /// Ignore rows under this share of their table's longest, on both sides [default: 1% for
        /// the metric total, and else 0%]
        #[arg(long, value_name = "PERCENT", value_parser = percent)]
        min_share: Option<f64>,
        /// Print Markdown
        #[arg(long)]
        markdown: bool,
    },
    /// Prints a flame graph as SVG. With --base and --new, its colours show what changed.
    #[command(override_usage = "anyprof flamegraph [--folded] <FILE>... > graph.svg\n       \
        anyprof flamegraph [--folded] --base <FILE>... --new <FILE>... > graph.svg")]
    Flamegraph {
        /// One report, or several for their mean
        #[arg(required_unless_present_any = ["base", "new"], conflicts_with_all = ["base", "new"])]
        files: Vec<PathBuf>,
        #[command(flatten)]
        sides: SideFiles,
        /// Print folded stacks, in nanoseconds, for other tools
        #[arg(long, alias = "collapsed")]
        folded: bool,
    },
}

#[derive(clap::Args)]
pub struct SideFiles {
    /// The reports to compare with: one for each run, or for each rank of each run
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "new")]
    pub base: Vec<PathBuf>,
    /// The reports to judge, likewise
    #[arg(long, value_name = "FILE", num_args = 1.., requires = "base")]
    pub new: Vec<PathBuf>,
}

/// A fraction from `5%` or `5`. A bare `0.05` could mean either 5% or 0.05%.
fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().trim_end_matches('%').trim_end().parse::<f64>().ok();
    match number.filter(|number| number.is_finite() && *number >= 0.0) {
        Some(number) if number > 0.0 && number < 1.0 && !text.contains('%') => {
            Err("this could be a fraction or a percentage: write it with %, such as 5% or 0.5%")
        }
        Some(number) => Ok(number / 100.0),
        None => Err("expected a percentage such as 5% or 2.5%"),
    }
}

/// Reports print microseconds with the micro sign, and keyboards may give the Greek letter.
fn time(text: &str) -> Result<Duration, String> {
    humantime::parse_duration(&text.trim().to_lowercase().replace(['µ', 'μ'], "u"))
        .map_err(|error| format!("{error}; expected a time such as 10ms or 0.5s"))
}
