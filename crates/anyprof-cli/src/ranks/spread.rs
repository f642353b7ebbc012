//! How each row's time is spread over the ranks.

use anyprof_report::table::{Table, Tone};
use anyprof_report::text::shortened;
use anyprof_report::units::{count, time};
use anyprof_report::{Branch, Row, Tree};

use crate::aligned::{Figures, Paths, Process};
use crate::straggler::Balance;
use crate::views::View;
use crate::views::filter::retain;

/// Below this imbalance, a row names no rank.
const UNEVEN: f64 = 1.05;

/// One quantity over the ranks.
#[derive(Clone, Copy, Default)]
struct Spread {
    /// How many ranks have been added.
    present: usize,
    sum: f64,
    least: u64,
    most: u64,
    /// The rank with the most.
    highest: usize,
}

impl Spread {
    fn add(&mut self, rank: usize, value: u64) {
        self.least = if self.present == 0 { value } else { self.least.min(value) };
        if self.present == 0 || value > self.most {
            (self.most, self.highest) = (value, rank);
        }
        self.present += 1;
        self.sum += value as f64;
    }

    /// A rank without the row spent no time in it, which is the imbalance worth seeing.
    fn least_of(&self, ranks: usize) -> u64 {
        if self.present < ranks { 0 } else { self.least }
    }
}

#[derive(Clone, Copy, Default)]
struct Merged {
    calls: Spread,
    time: Spread,
    own: Spread,
    /// Where the rank with the most time has its figures, by which rows are sorted.
    slowest: usize,
}

fn merge(paths: &Paths, ranks: &[&Process], by_self_time: bool) -> Vec<Merged> {
    let mut merged = vec![Merged::default(); paths.all.len()];
    for (rank, process) in ranks.iter().enumerate() {
        let mut rows: Vec<_> = process.figures.iter().enumerate().collect();
        rows.sort_by_key(|(_, figures)| figures.path);
        for same in rows.chunk_by(|(_, one), (_, other)| one.path == other.path) {
            let (index, path) = (same[0].0, same[0].1.path);
            let sum = |part: fn(&Figures) -> u64| {
                same.iter().map(|(_, figures)| part(figures)).fold(0, u64::saturating_add)
            };
            let is_self = by_self_time && paths.site(path).section.is_call_tree();
            let row = &mut merged[path];
            row.calls.add(rank, sum(|it| it.calls));
            row.time.add(rank, if is_self { sum(|it| it.self_wall) } else { sum(|it| it.wall) });
            row.own.add(rank, sum(|it| it.self_wall));
            if row.time.highest == rank {
                row.slowest = index;
            }
        }
    }
    merged
}

/// One table for each section.
pub fn tables(
    paths: &Paths,
    ranks: &[&Process],
    labels: &[String],
    balance: &Balance,
    view: &View,
    width: usize,
) -> Vec<Table> {
    let merged = merge(paths, ranks, view.flat);
    let slowest = |path: usize| ranks[merged[path].time.highest].figures[merged[path].slowest];
    let row = |&(path, depth): &(usize, u32)| {
        let (Merged { calls, time, own, .. }, figures) = (merged[path], slowest(path));
        let Figures { busy: total_ns, p50: p50_ns, p99: p99_ns, max: max_ns, .. } = figures;
        let (calls, wall_ns, self_wall_ns) = (calls.most, time.most, own.most);
        let names = paths.row(path, depth);
        Row { calls, wall_ns, self_wall_ns, total_ns, p50_ns, p99_ns, max_ns, ..names }
    };
    let line = |name: String, calls: String, spread: Spread, is_wait: bool| {
        let mean = spread.sum / ranks.len() as f64;
        let imbalance = if mean > 0.0 { spread.most as f64 / mean } else { 1.0 };
        let label = |rank: usize| shortened(&labels[rank], width / 4);
        // The rank that spends longest in a wait is a victim, so it is not named.
        let remark = match balance.stragglers.first() {
            Some(&late) if is_wait => format!("waits for {}", label(late)),
            _ if is_wait || imbalance < UNEVEN => String::new(),
            _ => label(spread.highest),
        };
        let mut cells = vec![name, calls];
        cells.extend([spread.least_of(ranks.len()), mean as u64, spread.most].map(time));
        cells.extend([format!("{imbalance:.2}x"), remark]);
        cells
    };
    let waits = |path: usize| balance.waits.contains(&paths.all[path].site);
    let whole_line = |name, path: usize| {
        let Merged { calls, time, own, .. } = merged[path];
        let calls = match (calls.least_of(ranks.len()), calls.most) {
            (least, most) if least == most => count(most),
            (least, most) => format!("{}-{}", count(least), count(most)),
        };
        line(name, calls, time, waits(path) && own.sum > 0.9 * time.sum)
    };

    let mut tables = Vec::new();
    for (section, mut members) in paths.tables(|_| true) {
        let mut rows: Vec<_> = members.iter().map(row).collect();
        let kept = view.filter.kept(&rows);
        retain(&mut rows, &kept);
        retain(&mut members, &kept);

        let suffix = if view.flat && section.is_call_tree() { " (self time)" } else { "" };
        let heading = format!("{}{suffix}", section.heading());
        let headings = [&heading, "calls", "min", "mean", "max", "imbalance", "slowest"];
        let table = tables.push_mut(Table::new(&headings, &[2, 1, 3]).ending_in_text());
        let tree = Tree::ordered(&rows, view.order());
        for Branch { indent, parent, rows: shown, is_aside } in tree.branches(width, view.folds()) {
            match (&shown[..], parent.map(|parent| members[parent].0)) {
                ([], Some(path)) => {
                    let name = indent + "(self)";
                    table.row(
                        Tone::Aside,
                        &line(name, String::new(), merged[path].own, waits(path)),
                    );
                }
                (&[index], _) if !is_aside => {
                    let name = indent + &name_of(&rows[index]);
                    table.row(Tone::Plain, &whole_line(name, members[index].0));
                }
                _ => table.row(Tone::Aside, &[format!("{indent}({} more)", shown.len())]),
            }
        }
    }
    tables
}

fn name_of(row: &Row) -> String {
    row.domain.as_ref().map_or(row.name.clone(), |domain| format!("{} ({domain})", row.name))
}
