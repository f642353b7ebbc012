//! Lays out rows as a tree: order, indentation, folding and labels.

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::units::portion;
use crate::{Row, RowKind};

/// Rows under this share of the longest root are folded.
const NEGLIGIBLE: f64 = 0.001;
/// The most children that one row shows.
pub(crate) const MOST_CHILDREN: usize = 30;
/// The most that it shows beyond those, because they may be the cause of a spike.
const MOST_SPIKES: usize = 4;
/// A call that exceeds its row's median by less than this is no spike.
pub(crate) const LEAST_SPIKE_NS: u64 = 1_000_000;

/// Compares two siblings. The lesser is shown first.
pub type Order = fn(&Row, &Row) -> Ordering;

/// The usual [`Order`]: by wall time.
pub fn longest_first(one: &Row, other: &Row) -> Ordering {
    other.wall_ns.cmp(&one.wall_ns)
}

#[derive(Clone, Copy)]
struct Limits {
    least_ns: u64,
    most: usize,
    deepest_indent: usize,
}

/// One line of a printed call tree.
#[derive(Debug)]
pub struct Branch {
    /// The lines and corners before the name.
    pub indent: String,
    /// The index of the parent row.
    pub parent: Option<usize>,
    /// The index of the row, or those of several that are folded into one line.
    pub rows: Vec<usize>,
    /// Whether `rows` are folded. With none, the line is the parent's own time.
    pub is_aside: bool,
}

/// The parent and child links of rows that are listed parents first.
#[derive(Debug)]
pub struct Tree<'a> {
    rows: &'a [Row],
    /// By row, with the roots last. The longest come first.
    children: Vec<Vec<usize>>,
    /// The parent of each row.
    pub parents: Vec<Option<usize>>,
    is_kept: Vec<bool>,
}

impl<'a> Tree<'a> {
    /// Links `rows`, with the longest siblings first.
    pub fn new(rows: &'a [Row]) -> Self {
        Self::ordered(rows, longest_first)
    }

    /// Links `rows`, with siblings in this order.
    pub fn ordered(rows: &'a [Row], order: Order) -> Self {
        let mut children = vec![Vec::new(); rows.len() + 1];
        let mut parents = Vec::new();
        let mut path: Vec<usize> = Vec::new();
        for (index, row) in rows.iter().enumerate() {
            path.truncate(row.depth as usize);
            parents.push(path.last().copied());
            children[*path.last().unwrap_or(&rows.len())].push(index);
            path.push(index);
        }
        for siblings in &mut children {
            siblings.sort_by(|&one, &other| order(&rows[one], &rows[other]));
        }
        Self { rows, children, parents, is_kept: vec![false; rows.len()] }
    }

    /// The rows with no parent, longest first.
    pub fn roots(&self) -> &[usize] {
        &self.children[self.rows.len()]
    }

    /// The rows directly under `row`, longest first.
    pub fn children(&self, row: usize) -> &[usize] {
        &self.children[row]
    }

    /// The names from the root down to `row`.
    pub fn path(&self, row: usize) -> Vec<&'a str> {
        let upwards = std::iter::successors(Some(row), |&row| self.parents[row]);
        let mut names: Vec<_> = upwards.map(|row| self.rows[row].name.as_str()).collect();
        names.reverse();
        names
    }

    /// Each row's part of the wall time, such that children and self time fit in their parent.
    ///
    /// That is [`Row::wall_ns`], except that siblings which ran at the same time split it.
    pub fn shares_ns(&self) -> Vec<u64> {
        let mut shares: Vec<_> = self.rows.iter().map(|row| row.wall_ns).collect();
        // Parents come first, so a parent's share is final when its children get theirs.
        for (index, row) in self.rows.iter().enumerate() {
            let in_children = row.wall_ns.saturating_sub(row.self_wall_ns);
            let wanted = self.wall_ns(&self.children[index]).max(in_children);
            for &child in &self.children[index] {
                let fitted = portion(shares[child], in_children, wanted);
                shares[child] = portion(fitted, shares[index], row.wall_ns);
            }
        }
        shares
    }

    /// The sum of the wall times of these rows.
    pub fn wall_ns(&self, rows: &[usize]) -> u64 {
        rows.iter().fold(0, |sum, &index| sum.saturating_add(self.rows[index].wall_ns))
    }

    /// The sum of the totals of these rows.
    pub fn total_ns(&self, rows: &[usize]) -> u64 {
        rows.iter().fold(0, |sum, &index| sum.saturating_add(self.rows[index].total_ns))
    }

    /// Keeps `row`, and the rows above it, from being folded.
    pub fn keep(&mut self, row: usize) {
        let mut next = Some(row);
        while let Some(row) = next.filter(|&row| self.is_kept.get(row) == Some(&false)) {
            self.is_kept[row] = true;
            next = self.parents[row];
        }
    }

    /// Leaves out the roots for which `is_wanted` fails, and all that is under them.
    pub(crate) fn retain_roots(&mut self, mut is_wanted: impl FnMut(usize) -> bool) {
        self.children[self.rows.len()].retain(|&root| is_wanted(root));
    }

    /// Whether `row` may be why its parent's slowest call was slow, however little it takes in all.
    fn explains_spike(&self, row: usize) -> bool {
        let Some(parent) = self.parents[row].map(|parent| &self.rows[parent]) else { return false };
        let excess_ns = parent.max_ns.saturating_sub(parent.p50_ns);
        let row = &self.rows[row];
        let is_typical = row.calls >= parent.calls && row.max_ns / 2 < row.p50_ns;
        excess_ns > parent.p50_ns.max(LEAST_SPIKE_NS) && row.max_ns >= excess_ns / 4 && !is_typical
    }

    /// The lines to print, in order. With `folds`, negligible rows share a line. Indentation takes
    /// at most a quarter of `width`, and deeper rows give their depth as a number.
    pub fn branches(&self, width: usize, folds: bool) -> Vec<Branch> {
        let longest = self.roots().iter().map(|&root| self.rows[root].wall_ns).max().unwrap_or(0);
        let least_ns = if folds { (longest as f64 * NEGLIGIBLE) as u64 } else { 0 };
        let most = if folds { MOST_CHILDREN } else { usize::MAX };
        let mut lines = Vec::new();
        let limits = Limits { least_ns, most, deepest_indent: width / 8 };
        let mut pending = self.under(None, "", limits);
        while let Some((branch, stem)) = pending.pop() {
            if !branch.is_aside {
                pending.extend(self.under(Some(branch.rows[0]), &stem, limits));
            }
            lines.push(branch);
        }
        lines
    }

    /// The lines directly under `parent`, last first, each with the stem for its own children.
    fn under(
        &self,
        parent: Option<usize>,
        stem: &str,
        Limits { least_ns, most, deepest_indent }: Limits,
    ) -> Vec<(Branch, String)> {
        let children = &self.children[parent.unwrap_or(self.rows.len())];
        let (mut shown, mut folded, mut spikes) = (Vec::new(), Vec::new(), 0);
        for &row in children {
            let matters = shown.len() < most && self.rows[row].wall_ns >= least_ns;
            let is_spike = !matters && spikes < MOST_SPIKES && self.explains_spike(row);
            spikes += usize::from(is_spike);
            if matters || is_spike || self.is_kept[row] { &mut shown } else { &mut folded }
                .push(row);
        }
        // Folding a single leaf would save nothing.
        if matches!(folded[..], [row] if self.children[row].is_empty()) {
            shown.append(&mut folded);
        }

        let mut lines: Vec<_> = shown.into_iter().map(|row| (vec![row], false)).collect();
        lines.extend((!folded.is_empty()).then_some((folded, true)));
        let has_own_time = |row: &Row| !children.is_empty() && row.self_wall_ns > row.wall_ns / 100;
        lines.extend(
            parent.filter(|&row| has_own_time(&self.rows[row])).map(|_| (Vec::new(), true)),
        );

        let depth = parent.map_or(0, |row| self.rows[row].depth as usize + 1);
        let draw = |(from_last, (rows, is_aside))| {
            let (corner, line) = match (depth, from_last) {
                (0, _) => (String::new(), ""),
                _ if depth > deepest_indent => (format!("{depth}: "), ""),
                (_, 0) => ("└ ".to_owned(), "  "),
                _ => ("├ ".to_owned(), "│ "),
            };
            (
                Branch { indent: format!("{stem}{corner}"), parent, rows, is_aside },
                format!("{stem}{line}"),
            )
        };
        lines.into_iter().rev().enumerate().map(draw).collect()
    }

    /// Each row's name, with its place in the source where a sibling has the same name.
    pub fn labels(&self) -> Vec<String> {
        let mut uses = HashMap::<_, u32>::new();
        for (row, parent) in self.rows.iter().zip(&self.parents) {
            *uses.entry((parent, &row.name)).or_default() += 1;
        }
        let label = |(row, parent): (&Row, &Option<usize>)| {
            let mut label = row.name.clone();
            if uses[&(parent, &row.name)] > 1 {
                let file = row.file.rsplit(['/', '\\']).next().unwrap_or("");
                let group = row.category.as_ref().or(row.domain.as_ref());
                label += &format!(
                    " ({}{file}:{})",
                    group.map_or(String::new(), |name| format!("{name}, ")),
                    row.line
                );
            }
            let parents_threads = parent.map_or(1, |parent| self.rows[parent].threads);
            let stays_on_its_thread = matches!(row.kind, RowKind::Zone | RowKind::LockWait);
            if row.threads > 1 && row.threads != parents_threads && stays_on_its_thread {
                label += &format!(" [{} threads]", row.threads);
            }
            label + if row.recursive { " (recursive)" } else { "" }
        };
        self.rows.iter().zip(&self.parents).map(label).collect()
    }
}
