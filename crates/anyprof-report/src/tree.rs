//! Lays out rows as a tree: order, indentation, folding and labels.

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::Row;
use crate::units::portion;

/// Rows under this share of the longest root are folded.
const NEGLIGIBLE: f64 = 0.001;
/// The most children that one row shows.
pub(crate) const MOST_CHILDREN: usize = 30;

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
        Self { rows, children, parents }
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

    /// The lines to print, in order. With `folds`, negligible rows share a line. Indentation takes
    /// at most a quarter of `width`, and deeper rows give their depth as a number.
    pub fn branches(&self, width: usize, folds: bool) -> Vec<Branch> {
        let longest = self.roots().first().map_or(0, |&root| self.rows[root].wall_ns);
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
        let matter = children
            .iter()
            .take(most)
            .take_while(|&&row| self.rows[row].wall_ns >= least_ns)
            .count();
        // Folding a single leaf would save nothing.
        let is_one_leaf = matches!(children[matter..], [row] if self.children[row].is_empty());
        let (shown, folded) = children.split_at(matter + usize::from(is_one_leaf));

        let mut lines: Vec<_> = shown.iter().map(|&row| (vec![row], false)).collect();
        lines.extend((!folded.is_empty()).then(|| (folded.to_vec(), true)));
        let has_own_time = |row: &Row| !children.is_empty() && row.self_ns > row.total_ns / 100;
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
        let label = |(row, parent): (&Row, _)| {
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
            if row.depth == 0 && row.threads > 1 {
                label += &format!(" [{} threads]", row.threads);
            }
            label += if row.recursive { " (recursive)" } else { "" };
            label + if row.unfinished > 0 { " (open)" } else { "" }
        };
        self.rows.iter().zip(&self.parents).map(label).collect()
    }
}
