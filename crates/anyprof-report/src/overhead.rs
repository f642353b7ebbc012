//! Finds the zones whose own cost distorts the report.

use crate::table::Tone;
use crate::text::place;
use crate::units::{count, portion, share, time};
use crate::{Notice, Report, Tree};

/// A row is distorted when recording its children costs this share of it.
const DISTORTING: f64 = 0.1;
/// Costs under this share of all recorded time, or under this time, mislead nobody.
const NOTICEABLE: (f64, u64) = (0.005, 100_000);
/// What a call costs that is timed, only counted, or counted in the cheapest way, relative to each other.
const COSTS: [u64; 3] = [5, 2, 1];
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
    let cost_ns = |row: usize| {
        let row = &rows[row];
        let zones = row.polls.as_ref().map_or(row.calls, |polls| polls.count);
        let estimate = row.estimate.clone().unwrap_or_default();
        let untimed = estimate.untimed_calls.min(zones);
        let cheap = estimate.cheap_calls.min(untimed);
        let parts = [zones - untimed, untimed - cheap, cheap].into_iter().zip(COSTS);
        let ns = parts.map(|(calls, cost)| {
            portion(calls.saturating_mul(report.zone_cost_ns), cost, COSTS[0])
        });
        ns.fold(0, u64::saturating_add)
    };
    // Threads that record side by side each add only their own part to a serial parent.
    let felt_ns = |row: usize, affected: usize| match rows[affected].threads {
        0 | 1 if rows[row].threads > 1 => {
            portion(cost_ns(row), rows[row].wall_ns, rows[row].total_ns)
        }
        _ => cost_ns(row),
    };

    // By the row that they distort, which for a root is its own: what zones cost, and how many.
    let mut burdens = vec![(0.0, 0.0); rows.len()];
    for (row, parent) in tree.parents.iter().enumerate() {
        let (all_ns, zones) = &mut burdens[parent.unwrap_or(row)];
        (*all_ns, *zones) = (*all_ns + felt_ns(row, parent.unwrap_or(row)) as f64, *zones + 1.0);
    }
    let distortion = |(row, &parent): (usize, &Option<usize>)| {
        let (affected, cost_ns) = (parent.unwrap_or(row), felt_ns(row, parent.unwrap_or(row)));
        let (all_ns, zones) = burdens[affected];
        let is_distorted = all_ns >= least_ns.max(rows[affected].total_ns as f64 * DISTORTING);
        let is_a_cause = cost_ns as f64 >= all_ns / zones / 2.0;
        (is_distorted && is_a_cause).then_some(Distortion { row, parent, cost_ns })
    };
    let mut found: Vec<_> = tree.parents.iter().enumerate().filter_map(distortion).collect();
    found.sort_by_key(|distortion| std::cmp::Reverse(distortion.cost_ns));
    found.truncate(MOST_EXPLAINED);
    found
}

pub(crate) fn notices(report: &Report) -> Vec<Notice> {
    let mut notes = Vec::new();
    let mut rules = Vec::new();
    for Distortion { row, parent, cost_ns } in find(report) {
        let (row, affected) = (&report.zones[row], &report.zones[parent.unwrap_or(row)]);
        let subject = format!("{} ({})", row.name, place(&row.file, row.line));
        // The cost is the recorder's alone, with warm caches. Other backends add theirs.
        let text = format!(
            "! overhead: recording {} calls of {subject} cost at least {}, {} of {}",
            count(row.calls),
            time(cost_ns),
            share(cost_ns.min(affected.total_ns), affected.total_ns),
            if parent.is_some() { &affected.name } else { "its own time" },
        );
        notes.push(Notice { tone: Tone::Warning, text, subject });
        // `?` matches any one character, so it stands in for those that a shell or a filter reads.
        let is_plain = |c: char| c.is_alphanumeric() || "_:-./{}<>[]()".contains(c);
        let path = format!("{}::{}", row.module, row.name).replace(|c| !is_plain(c), "?");
        if !rules.contains(&path) {
            rules.push(path);
        }
    }
    if !rules.is_empty() {
        let advice = format!("  mute with: ANYPROF_FILTER='-{}'", rules.join(",-"));
        notes.push(Notice::new(Tone::Verbatim, advice));
    }
    notes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Row;

    /// The rows that are blamed, when a phase of 100 ms has children with these calls at 25 ns.
    fn blamed(calls: &[u64]) -> Vec<usize> {
        let row = |depth, calls| Row { depth, calls, total_ns: 100_000_000, ..Row::default() };
        let zones = [row(0, 1)].into_iter().chain(calls.iter().map(|&calls| row(1, calls)));
        let report = Report { zones: zones.collect(), zone_cost_ns: 25, ..Report::default() };
        find(&report).iter().map(|distortion| distortion.row).collect()
    }

    #[test]
    fn children_that_cost_a_tenth_of_their_parent_are_blamed_alone_or_together() {
        assert_eq!(blamed(&[390_000, 10]), [0; 0]);
        assert_eq!(blamed(&[10, 410_000]), [2]);
        assert_eq!(blamed(&[100_000, 200_000, 10, 150_000]), [2, 4, 1]);
    }
}
