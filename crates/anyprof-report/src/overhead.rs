//! Finds the zones whose own cost distorts the report.

use crate::table::Tone;
use crate::units::{count, share, time};
use crate::{Report, Tree};

/// A row is distorted when recording one child costs this share of it.
const DISTORTING: f64 = 0.1;
/// Costs under this share of all recorded time, or under this time, mislead nobody.
const NOTICEABLE: (f64, u64) = (0.005, 100_000);
const MOST_EXPLAINED: usize = 5;

pub(crate) struct Distortion {
    pub row: usize,
    parent: Option<usize>,
    cost_ns: u64,
}

/// The costliest first.
pub(crate) fn find(report: &Report) -> Vec<Distortion> {
    let (rows, tree) = (&report.zones, Tree::new(&report.zones));
    let least_ns = (tree.total_ns(tree.roots()) as f64 * NOTICEABLE.0).max(NOTICEABLE.1 as f64);
    let distortion = |(row, &parent): (usize, &Option<usize>)| {
        let cost_ns = rows[row].calls.saturating_mul(report.zone_cost_ns);
        let affected_ns = rows[parent.unwrap_or(row)].total_ns;
        let distorts = cost_ns as f64 >= least_ns.max(affected_ns as f64 * DISTORTING);
        distorts.then_some(Distortion { row, parent, cost_ns })
    };
    let mut found: Vec<_> = tree.parents.iter().enumerate().filter_map(distortion).collect();
    found.sort_by_key(|distortion| std::cmp::Reverse(distortion.cost_ns));
    found.truncate(MOST_EXPLAINED);
    found
}

pub(crate) fn explain(report: &Report, distortions: &[Distortion]) -> Vec<(Tone, String)> {
    let mut notes = Vec::new();
    let mut rules = Vec::new();
    for &Distortion { row, parent, cost_ns } in distortions {
        let (row, affected) = (&report.zones[row], &report.zones[parent.unwrap_or(row)]);
        let note = format!(
            "! overhead: recording {} calls of {} ({}:{}) cost about {}, {} of {}",
            count(row.calls),
            row.name,
            row.file,
            row.line,
            time(cost_ns),
            share(cost_ns.min(affected.total_ns), affected.total_ns),
            if parent.is_some() { &affected.name } else { "its own time" },
        );
        notes.push((Tone::Warning, note));
        // `?` matches any one character, so it stands in for those that a shell or a filter reads.
        let is_plain = |c: char| c.is_alphanumeric() || "_:-./{}<>[]()".contains(c);
        let path = format!("{}::{}", row.module, row.name).replace(|c| !is_plain(c), "?");
        if !rules.contains(&path) {
            rules.push(path);
        }
    }
    if !rules.is_empty() {
        notes.push((Tone::Plain, format!("  mute with: ANYPROF_FILTER='-{}'", rules.join(",-"))));
    }
    notes
}
