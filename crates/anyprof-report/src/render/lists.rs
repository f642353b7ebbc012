//! The tables below the call tree: futures, ranges, frames, locks and allocations.

use std::cmp::Reverse;

use super::remarks;
use crate::table::{Table, Tone};
use crate::text::shortened;
use crate::tree::{Branch, MOST_CHILDREN, Order, Tree};
use crate::units::{bytes, count, time};
use crate::{Cause, Lock, Report, Row, RowKind, SlowFrame};

const MOST_ALLOCATORS: usize = 12;
const MOST_LOCKS: usize = 12;
/// So many slow frames are shown in any case, and up to twice as many if their causes differ.
const FIRST_SPIKES: usize = 3;
const MOST_CAUSES: usize = 3;
const LONGEST_NAME: usize = 40;

/// Adds a row for each of the first `most` items, and one line for the rest.
fn fill<T>(
    table: &mut Table,
    items: &[T],
    most: Option<usize>,
    mut add: impl FnMut(&mut Table, &T),
) {
    let (shown, folded) = items.split_at(items.len().min(most.unwrap_or(usize::MAX)));
    shown.iter().for_each(|item| add(table, item));
    if !folded.is_empty() {
        table.row(Tone::Aside, &[format!("({} more)", folded.len())]);
    }
}

fn unless_zero(number: u64) -> String {
    if number > 0 { count(number) } else { String::new() }
}

/// Blank where no call has finished.
fn percentiles(row: &Row) -> [String; 4] {
    let has_finished = row.calls > row.unfinished.saturating_add(row.cancelled);
    let lengths = [row.p50_ns, row.p95_ns, row.p99_ns, row.max_ns];
    lengths.map(|ns| if has_finished { time(ns) } else { String::new() })
}

/// The last two names of a zone's path, which is enough to find it in the tree.
fn zone_name(zone: Option<usize>, zones: &Tree<'_>) -> String {
    let Some(zone) = zone.filter(|&zone| zone < zones.parents.len()) else {
        return "(no zone)".to_owned();
    };
    let path = zones.path(zone);
    let names = path[path.len().saturating_sub(2)..].iter();
    names.map(|name| shortened(name, LONGEST_NAME)).collect::<Vec<_>>().join(" › ")
}

pub(super) fn futures(rows: &[Row], width: usize, folds: bool, order: Order) -> Table {
    let headings =
        ["future", "calls", "p50", "p95", "p99", "max", "busy", "polls", "cancelled", "open"];
    let mut table = Table::new(&headings, &[3, 7, 5, 6, 2, 8, 9]).without_blank_columns();
    // With no self time, the tree draws no line for it.
    let rows: Vec<_> = rows.iter().map(|row| Row { self_wall_ns: 0, ..row.clone() }).collect();
    let tree = Tree::ordered(&rows, order);
    let labels = tree.labels();
    for Branch { indent, rows: members, is_aside, .. } in tree.branches(width, folds) {
        match members[..] {
            [index] if !is_aside => {
                let (row, polls) = (&rows[index], rows[index].polls.clone().unwrap_or_default());
                let per_call = polls.count as f64 / row.calls.max(1) as f64;
                let mut cells = vec![indent + &labels[index], count(row.calls)];
                cells.extend(percentiles(row));
                cells.extend([time(polls.busy_ns), format!("{per_call:.1}")]);
                cells.extend([row.cancelled, row.unfinished].map(unless_zero));
                table.row(Tone::Plain, &cells);
                table.remark(&remarks::about_future(&rows, &tree, index));
            }
            _ => table.row(Tone::Aside, &[format!("{indent}({} more)", members.len())]),
        }
    }
    table
}

pub(super) fn ranges(report: &Report, folds: bool, order: Order) -> Table {
    // The range around a whole future says nothing that the future's own row does not.
    let is_news = |row: &&Row| row.kind != RowKind::Future || report.futures.is_empty() || !folds;
    let rows: Vec<_> = report.ranges.iter().filter(is_news).cloned().collect();
    lengths("range", &rows, folds, order)
}

pub(super) fn lengths(heading: &str, rows: &[Row], folds: bool, order: Order) -> Table {
    let headings = [heading, "count", "total", "p50", "p95", "p99", "max", "cancelled", "open"];
    let mut table = Table::new(&headings, &[4, 5, 3, 6]).without_blank_columns();
    let tree = Tree::ordered(rows, order);
    let labels = tree.labels();
    fill(&mut table, tree.roots(), folds.then_some(MOST_CHILDREN), |table, &index| {
        let row = &rows[index];
        let mut cells = vec![labels[index].clone(), count(row.calls), time(row.total_ns)];
        cells.extend(percentiles(row));
        cells.extend([row.cancelled, row.unfinished].map(unless_zero));
        table.row(Tone::Plain, &cells);
    });
    table
}

/// The frames of one series that took half as long again as its median.
pub(super) fn spikes(report: &Report, series: usize, folds: bool) -> Vec<&SlowFrame> {
    let median_ns = report.frames[series].p50_ns;
    let mut spikes = Vec::<&SlowFrame>::new();
    let main_cause = |frame: &SlowFrame| frame.causes.first().map(|cause| cause.zone);
    for frame in report.slow_frames.iter().filter(|frame| frame.series == series) {
        let is_new = spikes.iter().all(|shown| main_cause(shown) != main_cause(frame));
        let has_room = spikes.len() < FIRST_SPIKES * if is_new { 2 } else { 1 };
        if frame.length_ns / 3 > median_ns / 2 && (has_room || !folds) {
            spikes.push(frame);
        }
    }
    spikes
}

pub(super) fn named_causes(frame: &SlowFrame) -> impl Iterator<Item = &Cause> {
    frame.causes.iter().take(MOST_CAUSES)
}

pub(super) fn slow_frames(report: &Report, series: usize, zones: &Tree<'_>, folds: bool) -> Table {
    let Row { name, p50_ns, .. } = &report.frames[series];
    let name = if report.frames.len() > 1 { format!(" of {name}") } else { String::new() };
    let heading = format!("slowest frames{name} (median {})", time(*p50_ns));
    let mut table = Table::new(&[&heading, "length"], &[]);
    for frame in spikes(report, series, folds) {
        let when = format!("#{} at {}", frame.number, time(frame.at_ns));
        table.row(Tone::Plain, &[when, time(frame.length_ns)]);
        let cause = |it: &Cause| format!("{} +{}", zone_name(it.zone, zones), time(it.excess_ns));
        table.remark(&named_causes(frame).map(cause).collect::<Vec<_>>().join(", "));
    }
    table
}

pub(super) fn locks(locks: &[Lock], zones: &Tree<'_>, folds: bool) -> Table {
    let headings = ["lock", "taken", "contended", "waited", "longest", "held longest by"];
    let mut table = Table::new(&headings, &[4, 1, 2]).ending_in_text().without_blank_columns();
    let mut locks: Vec<_> = locks.iter().collect();
    locks.sort_by_key(|lock| Reverse((lock.waited_ns, lock.taken)));
    fill(&mut table, &locks, folds.then_some(MOST_LOCKS), |table, lock| {
        let mut cells = vec![lock.name.clone(), count(lock.taken), count(lock.contended)];
        if lock.contended > 0 {
            cells.extend([lock.waited_ns, lock.longest_wait_ns].map(time));
            cells.extend(lock.holders.first().map(|holder| zone_name(holder.zone, zones)));
        }
        table.row(Tone::Plain, &cells);
    });
    table
}

pub(super) fn allocations(rows: &[Row], folds: bool) -> Table {
    let mut table = Table::new(&["allocations in", "count", "bytes", "bytes per call"], &[3]);
    let mut rows: Vec<_> = rows.iter().filter(|row| row.allocations > 0).collect();
    rows.sort_by_key(|row| Reverse(row.allocated_bytes));
    fill(&mut table, &rows, folds.then_some(MOST_ALLOCATORS), |table, row| {
        let [all, per_call] = [1, row.calls.max(1)].map(|calls| bytes(row.allocated_bytes / calls));
        table.row(Tone::Plain, &[row.name.clone(), count(row.allocations), all, per_call]);
    });
    table
}
