//! The `anyprof` command: prints, merges and compares saved reports.

mod aligned;
mod diff;
mod ranks;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyprof_report::Report;
use anyprof_report::table::Look;
use anyprof_report::text::visible;
use clap::Parser;

const REGRESSION: u8 = 1;
const FAILURE: u8 = 2;

/// Reads the reports that a program saves when it runs with ANYPROF_REPORT=FILE.
#[derive(Parser)]
#[command(name = "anyprof", version)]
enum Command {
    /// Prints a report. With several, shows min, mean and max over them, and the slowest.
    Report {
        /// One report, or one for each rank
        #[arg(required = true)]
        files: Vec<PathBuf>,
        /// Show negligible rows too
        #[arg(long)]
        all: bool,
    },
    /// Shows what changed between two runs. Exits with 1 on a regression, and 2 on an error.
    Diff {
        /// The report to compare with
        base: PathBuf,
        /// The report to judge
        new: PathBuf,
        /// Fail if a row is slower by more than this, such as 5%
        #[arg(long, value_name = "PERCENT", value_parser = percent)]
        fail_above: Option<f64>,
        /// Ignore rows that take less than this in both runs
        #[arg(long, value_name = "TIME", default_value = "1ms", value_parser = time)]
        min_time: Duration,
        /// Ignore rows under this share of the longest row in both runs
        #[arg(long, value_name = "PERCENT", default_value = "1%", value_parser = percent)]
        min_share: f64,
        /// Print a Markdown table
        #[arg(long)]
        markdown: bool,
    },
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

fn time(text: &str) -> Result<Duration, humantime::DurationError> {
    humantime::parse_duration(text.trim().to_lowercase().as_str())
}

fn read(path: &Path) -> Result<Report, String> {
    let in_file = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
    let bytes = std::fs::read(path).map_err(|error| in_file(&error))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Report::from_json(&text).map_err(|error| in_file(&error))
}

/// The output, and whether it shows a regression.
fn run(command: Command) -> Result<(String, bool), String> {
    let look = Look::of_stdout();
    match command {
        Command::Report { files, all } => {
            let reports = files.iter().map(|file| read(file)).collect::<Result<Vec<_>, _>>()?;
            Ok(match &reports[..] {
                [report] => (report.render(look, !all), false),
                _ => (ranks::render(&files, &reports, look, !all), false),
            })
        }
        Command::Diff { base, new, fail_above, min_time, min_share, markdown } => {
            let rules = diff::Rules { fail_above, min_time, min_share };
            diff::render(&[read(&base)?, read(&new)?], &rules, (!markdown).then_some(look))
                .ok_or_else(|| {
                    format!("{} and {} have no row in common", base.display(), new.display())
                })
        }
    }
}

fn main() -> ExitCode {
    let printed = run(Command::parse()).and_then(|(text, has_regressed)| {
        match io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(format!("cannot print: {error}"))
            }
            _ => Ok(has_regressed),
        }
    });
    match printed {
        Ok(has_regressed) => ExitCode::from(if has_regressed { REGRESSION } else { 0 }),
        Err(error) => {
            let _ = writeln!(io::stderr(), "anyprof: {}", visible(&error));
            ExitCode::from(FAILURE)
        }
    }
}
