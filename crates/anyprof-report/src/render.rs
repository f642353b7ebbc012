//! The report as text.

use std::fmt;

use crate::table::{Look, Table, Tone};
use crate::tree::{Branch, MOST_CHILDREN, Order, Tree, longest_first};
use crate::units::{bytes, count, share, time};
use crate::{Report, Row, overhead, plots};

const MOST_ALLOCATORS: usize = 12;

fn call_tree(
    heading: &str,
    rows: &[Row],
    distorted: &[usize],
    width: usize,
    folds: bool,
    order: Order,
) -> Table {
    let headings = [heading, "calls", "total", "self", "share", "p50", "p95", "p99", "max"];
    let mut table = Table::new(&headings, &[6, 7, 5, 8, 3, 1]);
    let tree = Tree::ordered(rows, order);
    let labels = tree.labels();
    let all_roots = tree.total_ns(tree.roots());
    for Branch { indent, parent, rows: members, is_aside } in tree.branches(width, folds) {
        let whole = parent.map_or(all_roots, |parent| rows[parent].total_ns);
        if is_aside {
            let (name, calls, ns) = match members.len() {
                0 => {
                    ("(self)".to_owned(), String::new(), parent.map_or(0, |row| rows[row].self_ns))
                }
                folded => {
                    let calls =
                        members.iter().fold(0u64, |sum, &row| sum.saturating_add(rows[row].calls));
                    (format!("({folded} more)"), count(calls), tree.total_ns(&members))
                }
            };
            table.row(
                Tone::Aside,
                &[indent + &name, calls, time(ns), String::new(), share(ns, whole)],
            );
            continue;
        }
        let row = &rows[members[0]];
        let (tone, flag) =
            if distorted.contains(&members[0]) { (Tone::Warning, " !") } else { (Tone::Plain, "") };
        let mut cells = vec![format!("{indent}{}{flag}", labels[members[0]]), count(row.calls)];
        cells.extend([time(row.total_ns), time(row.self_ns), share(row.total_ns, whole)]);
        cells.extend([row.p50_ns, row.p95_ns, row.p99_ns, row.max_ns].map(time));
        table.row(tone, &cells);
    }
    table
}

fn flat(heading: &str, rows: &[Row], folds: bool) -> Table {
    let mut table =
        Table::new(&[heading, "count", "total", "p50", "p95", "p99", "max"], &[4, 5, 3, 6]);
    let tree = Tree::new(rows);
    let (labels, roots) = (tree.labels(), tree.roots());
    let (shown, folded) =
        roots.split_at(if folds { roots.len().min(MOST_CHILDREN) } else { roots.len() });
    for &index in shown {
        let row = &rows[index];
        let mut cells = vec![labels[index].clone(), count(row.calls)];
        cells.extend([row.total_ns, row.p50_ns, row.p95_ns, row.p99_ns, row.max_ns].map(time));
        table.row(Tone::Plain, &cells);
    }
    if !folded.is_empty() {
        table.row(Tone::Aside, &[format!("({} more)", folded.len())]);
    }
    table
}

fn allocations(rows: &[Row], folds: bool) -> Table {
    let mut table = Table::new(&["allocations in", "count", "bytes", "bytes per call"], &[3]);
    let mut rows: Vec<_> = rows.iter().filter(|row| row.allocations > 0).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.allocated_bytes));
    let (shown, folded) =
        rows.split_at(if folds { rows.len().min(MOST_ALLOCATORS) } else { rows.len() });
    for row in shown {
        let per_call = bytes(row.allocated_bytes / row.calls.max(1));
        table.row(
            Tone::Plain,
            &[row.name.clone(), count(row.allocations), bytes(row.allocated_bytes), per_call],
        );
    }
    if !folded.is_empty() {
        table.row(Tone::Aside, &[format!("({} more)", folded.len())]);
    }
    table
}

impl Report {
    /// The report as text. With `folds`, negligible rows are summed up in one line.
    pub fn render(&self, look: Look, folds: bool) -> String {
        self.render_in_order(look, folds, longest_first)
    }

    /// Like [`render`](Self::render), with siblings in another order.
    pub fn render_in_order(&self, look: Look, folds: bool, order: Order) -> String {
        let mut out = String::new();
        let rank = self.rank.map_or(String::new(), |rank| format!(", rank {rank}"));
        let threads = if self.threads == 1 { "thread" } else { "threads" };
        let nothing = if self.is_empty() { ", nothing to show" } else { "" };
        let title = format!(
            "anyprof: {}{rank}, {}, {} {threads}{nothing}",
            self.program,
            time(self.elapsed_ns),
            self.threads
        );
        look.paragraph(&mut out, Tone::Heading, &title);

        let distorted: Vec<_> =
            overhead::find(self).iter().map(|distortion| distortion.row).collect();
        call_tree("zone", &self.zones, &distorted, look.width, folds, order).write(&mut out, look);
        for stream in &self.gpu {
            call_tree(&stream.name, &stream.zones, &[], look.width, folds, order)
                .write(&mut out, look);
        }
        flat("range", &self.ranges, folds).write(&mut out, look);
        flat("frames", &self.frames, folds).write(&mut out, look);
        allocations(&self.zones, folds).write(&mut out, look);
        plots::table(&self.plots, look.width, folds).write(&mut out, look);

        let notices = self.notices(folds);
        out += if notices.is_empty() { "" } else { "\n" };
        for notice in notices {
            look.paragraph(&mut out, notice.tone, &notice.text);
        }
        out
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Look::PLAIN, true))
    }
}
