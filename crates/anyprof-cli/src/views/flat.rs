//! `--flat`: each site summed over its callers.

use std::collections::HashMap;

use anyprof_report::table::{Table, Tone};
use anyprof_report::units::{count, share, time};
use anyprof_report::{Branch, Report, Row, ThreadShare, Tree};

use super::{View, mean_ns};

/// Replaces each call tree by one root for each site.
pub fn flatten(report: &mut Report) {
    let streams = report.gpu.iter_mut().map(|stream| &mut stream.zones);
    for rows in streams.chain([&mut report.zones]) {
        *rows = by_site(rows);
    }
    // These point at places in the tree.
    report.slow_frames.clear();
    report.locks.iter_mut().for_each(|lock| lock.holders.clear());
}

fn by_site(rows: &[Row]) -> Vec<Row> {
    let (mut sites, mut indices) = (Vec::<Row>::new(), HashMap::new());
    // The sites from the root down to the current row, and how often each is among them.
    let (mut open, mut times_open) = (Vec::<usize>::new(), vec![0_u32; rows.len()]);
    for row in rows {
        for closed in open.drain((row.depth as usize).min(open.len())..) {
            times_open[closed] -= 1;
        }
        let key = (&row.name, &row.domain, &row.file, row.line);
        let index = *indices.entry(key).or_insert(sites.len());
        match sites.get_mut(index) {
            Some(site) => absorb(site, row, times_open[index] > 0),
            None => sites.push(Row { depth: 0, ..row.clone() }),
        }
        open.push(index);
        times_open[index] += 1;
    }
    sites
}

fn add(sum: &mut u64, part: u64) {
    *sum = sum.saturating_add(part);
}

/// A row that `is_nested` in another of its site is already in that one's time.
fn absorb(site: &mut Row, row: &Row, is_nested: bool) {
    add(&mut site.calls, row.calls);
    add(&mut site.unfinished, row.unfinished);
    add(&mut site.self_ns, row.self_ns);
    add(&mut site.self_wall_ns, row.self_wall_ns);
    site.recursive |= row.recursive || is_nested;
    site.threads = site.threads.max(row.threads);
    // Percentiles do not add up, so the slowest caller's stand for the site's.
    (site.p50_ns, site.p99_ns) = (site.p50_ns.max(row.p50_ns), site.p99_ns.max(row.p99_ns));
    site.max_ns = site.max_ns.max(row.max_ns);
    if let Some(estimate) = &row.estimate {
        let sum = site.estimate.get_or_insert_default();
        add(&mut sum.untimed_calls, estimate.untimed_calls);
        add(&mut sum.cheap_calls, estimate.cheap_calls);
        add(&mut sum.error_ns, estimate.error_ns);
    }
    if is_nested {
        return;
    }
    add(&mut site.total_ns, row.total_ns);
    add(&mut site.wall_ns, row.wall_ns);
    for part in &row.by_thread {
        let is_same =
            |sum: &&mut ThreadShare| (&sum.name, sum.is_rest) == (&part.name, part.is_rest);
        match site.by_thread.iter_mut().find(is_same) {
            Some(sum) => {
                add(&mut sum.calls, part.calls);
                add(&mut sum.busy_ns, part.busy_ns);
            }
            None => site.by_thread.push(part.clone()),
        }
    }
    site.by_thread.sort_by_key(|thread| std::cmp::Reverse(thread.busy_ns));
    site.threads = site.threads.max(site.by_thread.len() as u64);
}

/// The call trees of a report that has been flattened.
pub fn tables(report: &Report, view: &View, width: usize) -> Vec<Table> {
    let streams = report.gpu.iter().map(|stream| (&stream.name[..], &stream.zones));
    let trees = [("zone", &report.zones)].into_iter().chain(streams);
    trees.map(|(heading, rows)| table(heading, rows, report.elapsed_ns, view, width)).collect()
}

fn table(heading: &str, rows: &[Row], elapsed_ns: u64, view: &View, width: usize) -> Table {
    let is_parallel = rows.iter().any(|row| row.threads > 1);
    let busy = if is_parallel { "busy" } else { "" };
    let headings = [heading, "calls", "self", "of run", "wall", busy, "mean", "max"];
    let mut table = Table::new(&headings, &[7, 6, 5, 1, 4]);
    let tree = Tree::ordered(rows, view.order());
    let labels = tree.labels();
    for Branch { rows: shown, is_aside, .. } in tree.branches(width, view.folds()) {
        let sum = |part: fn(&Row) -> u64| {
            shown.iter().map(|&index| part(&rows[index])).fold(0, u64::saturating_add)
        };
        let (calls, self_ns) = (count(sum(|row| row.calls)), sum(|row| row.self_wall_ns));
        if is_aside {
            let name = format!("({} more)", shown.len());
            table.row(Tone::Aside, &[name, calls, time(self_ns), share(self_ns, elapsed_ns)]);
            continue;
        }
        let row = &rows[shown[0]];
        let about = |ns| format!("{}{}", if row.estimate.is_some() { "~" } else { "" }, time(ns));
        let mut cells = vec![labels[shown[0]].clone(), calls, about(self_ns)];
        cells.extend([share(self_ns, elapsed_ns), about(row.wall_ns)]);
        cells.push(if row.threads > 1 { time(row.total_ns) } else { String::new() });
        cells.extend([mean_ns(row), row.max_ns].map(time));
        table.row(Tone::Plain, &cells);
    }
    table
}
