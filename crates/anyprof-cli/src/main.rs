//! The `anyprof` command: prints, merges, draws and compares saved reports.

mod aligned;
mod diff;
mod files;
mod flamegraph;
mod options;
mod ranks;
mod runs;
mod straggler;
mod views;
mod words;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyprof_report::table::Look;
use anyprof_report::text::visible;
use clap::Parser;

use crate::diff::{Comparison, Judgement, Metric, Rules, Sides, Verdict};
use crate::flamegraph::Graph;
use crate::options::{Command, SideFiles};
use crate::views::View;
use crate::views::filter::Filter;

const REGRESSION: u8 = 1;
const FAILURE: u8 = 2;

fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "anyprof: {}", visible(message));
}

fn report(files: &[PathBuf], view: &View) -> Result<String, String> {
    let look = Look::of_stdout();
    if files.len() > 1 && !view.threads {
        return ranks::render(files, view, look);
    }
    // Each process has threads of its own, so these are not merged.
    let each = files::each(files).map(|read| view.render(read?.1, look));
    Ok(each.collect::<Result<Vec<_>, _>>()?.join("\n"))
}

/// The comparison, and whether it fails the rules.
fn diff(
    files: &Sides<Vec<PathBuf>>,
    rules: &Rules,
    markdown: bool,
) -> Result<(String, bool), String> {
    let comparison = Comparison::read(files, rules.metric != Metric::Total)?;
    let Sides { base, new } = comparison.runs.map(|runs| runs::unfinished(runs));
    if let Some(unfinished) = base.or(new)
        && rules.metric == Metric::Total
        && rules.fail_above.is_some()
    {
        return Err(format!(
            "{unfinished}, so totals cannot be judged; --metric mean judges single calls"
        ));
    }
    let judgement = Judgement::of(&comparison, rules);
    let has_failed = rules.fail_above.is_some() && judgement.with(Verdict::Slower).next().is_some();
    let look = (!markdown).then(Look::of_stdout);
    Ok((diff::text::render(&comparison, &judgement, rules, look), has_failed))
}

/// The output, and whether it shows a regression.
fn run(command: Command) -> Result<(String, bool), String> {
    match command {
        Command::Report { files, all, flat, threads, sort, filter } => {
            let view = View { all, flat, threads, sort, filter: Filter::new(&filter) };
            Ok((report(&files, &view)?, false))
        }
        Command::Diff { pair, sides, fail_above, metric, min_time, min_share, markdown } => {
            let files = match (<[_; 2]>::try_from(pair), sides) {
                (Ok([base, new]), _) => Sides { base: vec![base], new: vec![new] },
                (_, SideFiles { base, new }) if !base.is_empty() => Sides { base, new },
                _ => return Err("diff takes two files, or --base FILE... --new FILE...".into()),
            };
            diff(&files, &Rules { metric, fail_above, min_time, min_share }, markdown)
        }
        Command::Flamegraph { files, sides: SideFiles { base, new }, folded } => {
            let graph = match files.is_empty() {
                true => Graph::difference(&Sides { base, new })?,
                false => Graph::of(&files)?,
            };
            graph.caveats.iter().for_each(|caveat| complain(caveat));
            Ok((if folded { graph.folded() } else { graph.svg()? }, false))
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
            complain(&error);
            ExitCode::from(FAILURE)
        }
    }
}
