//! The table of a call tree.

use super::remarks::Remarks;
use crate::table::{Table, Tone};
use crate::tree::{Branch, Tree};
use crate::units::{count, portion, share, time};
use crate::{Row, RowKind};

pub(super) struct CallTree<'a> {
    pub rows: &'a [Row],
    pub tree: &'a Tree<'a>,
    /// The wall time that shares are of.
    pub whole_ns: u64,
    /// The rows whose recording distorts their parent.
    pub distorted: &'a [usize],
}

impl CallTree<'_> {
    pub fn table(&self, heading: &str, width: usize, folds: bool) -> Table {
        let Self { rows, tree, .. } = *self;
        let headings = [heading, "calls", "wall", "self", "share", "p50", "p95", "p99", "max"];
        let mut table = Table::new(&headings, &[6, 7, 5, 8, 3, 1]);
        let (labels, shares) = (tree.labels(), tree.shares_ns());
        let whole_ns = tree.roots().iter().map(|&root| shares[root]).fold(self.whole_ns, u64::max);
        let branches = tree.branches(width, folds);
        let shown = branches.iter().filter(|line| !line.is_aside).map(|line| line.rows[0]);
        let remarks = Remarks::new(rows, tree, shown, folds);

        for Branch { indent, parent, rows: members, is_aside } in branches {
            let sum = |of: &dyn Fn(usize) -> u64| {
                members.iter().map(|&row| of(row)).fold(0, u64::saturating_add)
            };
            let (name, calls, ns, share_ns) = match (&members[..], parent) {
                (&[index], _) if !is_aside => {
                    let (tone, mut cells) = self.line(index, indent + &labels[index]);
                    cells[4] = share(shares[index], whole_ns);
                    table.row(tone, &cells);
                    table.remark(&remarks.about(index));
                    continue;
                }
                ([], Some(parent)) => {
                    let Row { self_wall_ns, wall_ns, .. } = rows[parent];
                    let share_ns = portion(shares[parent], self_wall_ns, wall_ns);
                    ("(self)".to_owned(), String::new(), self_wall_ns, share_ns)
                }
                _ => (
                    format!("({} more)", members.len()),
                    count(sum(&|row| rows[row].calls)),
                    tree.wall_ns(&members),
                    sum(&|row| shares[row]),
                ),
            };
            let share = share(share_ns, whole_ns);
            table.row(Tone::Aside, &[indent + &name, calls, time(ns), String::new(), share]);
        }
        table
    }

    /// A row's cells, with a blank for its share.
    fn line(&self, index: usize, mut name: String) -> (Tone, Vec<String>) {
        let row = &self.rows[index];
        name += match row.kind {
            RowKind::Future => " (async)",
            RowKind::Range => " (range)",
            _ => "",
        };
        name += if row.unfinished > 0 && row.kind != RowKind::Future { " (open)" } else { "" };
        let is_distorting = self.distorted.contains(&index);
        name += if is_distorting { " !" } else { "" };

        let about = if super::remarks::is_rough(row) { "~" } else { "" };
        let [wall, own] = [row.wall_ns, row.self_wall_ns].map(|ns| format!("{about}{}", time(ns)));
        let mut cells = vec![name, count(row.calls), wall, own, String::new()];
        // A future's percentiles include its waits, so they are in a table of their own.
        if row.kind != RowKind::Future && row.max_ns > 0 {
            cells.extend([row.p50_ns, row.p95_ns, row.p99_ns, row.max_ns].map(time));
        }
        (if is_distorting { Tone::Warning } else { Tone::Plain }, cells)
    }
}
