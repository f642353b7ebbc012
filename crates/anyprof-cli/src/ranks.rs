//! Several ranks' reports in one.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use anyprof_report::table::{Look, Table, Tone};
use anyprof_report::text::shortened;
use anyprof_report::units::{count, time, value};
use anyprof_report::{Branch, Notice, Plot, Report, Tree};

use crate::aligned::{self, Section};

const MOST_PLOTS: usize = 30;
const MOST_NOTICES: usize = 60;

/// Ranks where each report has its own, and else file names.
fn labels(files: &[PathBuf], reports: &[Report]) -> Vec<String> {
    let ranks: HashSet<_> = reports.iter().filter_map(|report| report.rank).collect();
    let label = |(file, report): (&PathBuf, &Report)| match report.rank {
        Some(rank) if ranks.len() == reports.len() => format!("rank {rank}"),
        _ => file.display().to_string(),
    };
    files.iter().zip(reports).map(label).collect()
}

fn spread(mut section: Section, labels: &[String], width: usize, folds: bool) -> Table {
    for (row, figures) in section.rows.iter_mut().zip(&section.figures) {
        row.total_ns = figures.iter().flatten().map(|&(_, ns)| ns).max().unwrap_or(0);
    }
    let mut table =
        Table::new(&[&section.heading, "calls", "min", "mean", "max", "slowest"], &[1, 2, 3])
            .ending_in_text();
    for Branch { indent, rows, is_aside, .. } in Tree::new(&section.rows).branches(width, folds) {
        if is_aside {
            table.row(Tone::Aside, &[format!("{indent}({} more)", rows.len())]);
            continue;
        }
        // A rank without the row spent no time in it, which is the imbalance worth seeing.
        let (calls, times): (Vec<u64>, Vec<u64>) =
            section.figures[rows[0]].iter().map(|figure| figure.unwrap_or_default()).unzip();
        let Some((&max, slowest)) = times.iter().zip(labels).max_by_key(|(ns, _)| **ns) else {
            continue;
        };
        let mean = times.iter().map(|&ns| u128::from(ns)).sum::<u128>() / times.len() as u128;
        let mut cells = vec![
            indent + &section.rows[rows[0]].name,
            count(calls.into_iter().fold(0, u64::saturating_add)),
        ];
        cells.extend([times.iter().copied().fold(max, u64::min), mean as u64, max].map(time));
        cells.push(shortened(slowest, width / 4));
        table.row(Tone::Plain, &cells);
    }
    table
}

fn plots(reports: &[Report], folds: bool) -> Table {
    let mut by_name = BTreeMap::<&str, Vec<&Plot>>::new();
    for plot in reports.iter().flat_map(|report| &report.plots).filter(|plot| plot.count > 0) {
        by_name.entry(&plot.name).or_default().push(plot);
    }
    let mut table = Table::new(&["plot", "count", "min", "mean", "max"], &[1, 3]);
    let shown = if folds { by_name.len().min(MOST_PLOTS) } else { by_name.len() };
    for (&name, plots) in by_name.iter().take(shown) {
        let samples = plots.iter().map(|plot| plot.count).fold(0, u64::saturating_add);
        let min = plots.iter().map(|plot| plot.min).fold(f64::MAX, f64::min);
        let mean = plots.iter().map(|plot| plot.mean * (plot.count as f64 / samples as f64)).sum();
        let max = plots.iter().map(|plot| plot.max).fold(f64::MIN, f64::max);
        let mut cells = vec![name.to_owned(), count(samples)];
        cells.extend([min, mean, max].map(|figure| value(figure, plots[0].unit.as_deref())));
        table.row(Tone::Plain, &cells);
    }
    if shown < by_name.len() {
        table.row(Tone::Aside, &[format!("({} more)", by_name.len() - shown)]);
    }
    table
}

/// Each notice once, with the first report that has it and how many others do.
fn notices(reports: &[Report], labels: &[String], folds: bool) -> Vec<(Tone, String)> {
    let mut merged: Vec<(Notice, Vec<&str>)> = Vec::new();
    let mut by_subject = HashMap::new();
    for (report, label) in reports.iter().zip(labels) {
        for notice in report.notices(folds) {
            let index = *by_subject.entry(notice.subject.clone()).or_insert(merged.len());
            match merged.get_mut(index) {
                Some((_, labels)) if labels.last() == Some(&label.as_str()) => {}
                Some((_, labels)) => labels.push(label),
                None => merged.push((notice, vec![label])),
            }
        }
    }
    merged.sort_by_key(|(notice, _)| (notice.tone != Tone::Bad, notice.tone == Tone::Verbatim));
    let labelled = |(Notice { tone, text, .. }, labels): (_, Vec<_>)| match labels.len() - 1 {
        _ if tone == Tone::Verbatim => (tone, text),
        0 => (tone, format!("{}: {text}", labels[0])),
        others => (tone, format!("{} and {others} more: {text}", labels[0])),
    };
    let mut lines: Vec<_> = merged.into_iter().map(labelled).collect();
    if folds && lines.len() > MOST_NOTICES {
        let more = lines.split_off(MOST_NOTICES).len();
        lines.push((Tone::Aside, format!("({more} more)")));
    }
    lines
}

pub fn render(files: &[PathBuf], reports: &[Report], look: Look, folds: bool) -> String {
    let mut out = String::new();
    let labels = labels(files, reports);
    if let Some((report, label)) =
        reports.iter().zip(&labels).max_by_key(|(report, _)| report.elapsed_ns)
    {
        let (program, elapsed) = (&report.program, time(report.elapsed_ns));
        let title = format!(
            "anyprof: {program}, {} reports; the slowest is {label}, at {elapsed}",
            reports.len()
        );
        look.paragraph(&mut out, Tone::Heading, &title);
    }
    for section in aligned::sections(reports) {
        spread(section, &labels, look.width, folds).write(&mut out, look);
    }
    plots(reports, folds).write(&mut out, look);
    let notices = notices(reports, &labels, folds);
    out += if notices.is_empty() { "" } else { "\n" };
    for (tone, text) in notices {
        look.paragraph(&mut out, tone, &text);
    }
    out
}
