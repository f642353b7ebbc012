//! A call tree that grows as zones open. A recursive call goes back to the row that it is inside.

use anyprof_core::Site;
use anyprof_host::{grown_to, rare};
use anyprof_report::Row;
use foldhash::HashMap;

use crate::durations::Durations;

/// The most rows that one tree has.
pub(crate) const MOST_ROWS: usize = 65_536;
/// The parent of the roots.
const ROOT: u32 = u32::MAX;
/// The row of zones that came when the tree was full.
const NO_ROW: u32 = u32::MAX - 1;

#[derive(Clone)]
struct Node {
    durations: Durations,
    /// How many of its calls are open.
    open: u32,
    parent: u32,
    /// The time of calls made from inside itself, which the outer call has too.
    repeated: u64,
    /// The time of the zones opened directly inside it.
    in_children: u64,
    site: &'static Site,
    is_recursive: bool,
    threads: u64,
    unfinished: u64,
    allocations: u64,
    allocated_bytes: u64,
}

/// The node of the innermost open zone.
#[derive(Clone, Copy)]
struct Innermost(u32);

impl Default for Innermost {
    fn default() -> Self {
        Self(ROOT)
    }
}

#[derive(Clone, Copy)]
struct Open {
    caller: u32,
    begin: u64,
}

/// Where a site's last call came from and went to.
#[derive(Clone, Copy)]
struct Recent {
    caller: u32,
    node: u32,
}

impl Default for Recent {
    /// Matches no caller.
    fn default() -> Self {
        Self { caller: MOST_ROWS as u32, node: NO_ROW }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Tree {
    nodes: Vec<Node>,
    innermost: Innermost,
    open: Vec<Open>,
    /// By site. It spares most lookups in `edges`.
    recent: Vec<Recent>,
    /// The node for each caller and site.
    edges: HashMap<(u32, u32), u32>,
    pub calls_without_row: u64,
}

impl Tree {
    /// Opens a zone, and returns its start. The clock is read last, to leave this work out of it.
    #[inline(always)]
    pub fn enter(&mut self, site: &'static Site, clock: impl FnOnce() -> u64) -> u64 {
        let node = match self.recent.get(site.id as usize) {
            Some(recent) if recent.caller == self.innermost.0 => recent.node,
            _ => self.look_up(self.innermost.0, site),
        };
        self.enter_node(node, clock)
    }

    #[inline(always)]
    fn enter_node(&mut self, node: u32, clock: impl FnOnce() -> u64) -> u64 {
        let caller = std::mem::replace(&mut self.innermost.0, node);
        if let Some(node) = self.nodes.get_mut(node as usize) {
            node.open += 1;
        }
        let begin = clock();
        self.open.push(Open { caller, begin });
        begin
    }

    #[cold]
    #[inline(never)]
    fn look_up(&mut self, caller: u32, site: &'static Site) -> u32 {
        let node = self
            .edges
            .get(&(caller, site.id))
            .copied()
            .unwrap_or_else(|| self.connect(caller, site));
        *grown_to(&mut self.recent, site.id as usize) = Recent { caller, node };
        node
    }

    #[cold]
    fn connect(&mut self, caller: u32, site: &'static Site) -> u32 {
        let mut ancestor = caller;
        while let Some(node) =
            self.nodes.get(ancestor as usize).filter(|node| node.site.id != site.id)
        {
            ancestor = node.parent;
        }
        let node = if ancestor < NO_ROW {
            ancestor
        } else if self.nodes.len() < MOST_ROWS {
            self.nodes.push(Node::new(caller, site));
            self.nodes.len() as u32 - 1
        } else {
            return NO_ROW;
        };
        self.edges.insert((caller, site.id), node);
        node
    }

    #[inline(always)]
    pub fn exit(&mut self, now: u64) {
        let Some(Open { caller, begin }) = self.open.pop() else { return };
        let node = std::mem::replace(&mut self.innermost.0, caller) as usize;
        if node >= self.nodes.len() {
            rare();
            self.calls_without_row += 1;
            return;
        }
        let ticks = now.saturating_sub(begin);
        if let Some(caller) = self.nodes.get_mut(caller as usize) {
            caller.in_children = caller.in_children.wrapping_add(ticks);
        }
        let node = &mut self.nodes[node];
        node.open -= 1;
        if node.open > 0 {
            rare();
            node.is_recursive = true;
            node.repeated = node.repeated.wrapping_add(ticks);
        }
        node.durations.add(ticks);
    }

    /// Adds one whole call.
    pub fn add(&mut self, site: &'static Site, begin: u64, end: u64) {
        self.enter(site, || begin);
        self.exit(end);
    }

    #[inline]
    pub fn allocate(&mut self, bytes: usize) {
        if let Some(node) = self.nodes.get_mut(self.innermost.0 as usize) {
            node.allocations += 1;
            node.allocated_bytes = node.allocated_bytes.saturating_add(bytes as u64);
        }
    }

    /// Adds one thread's tree. Its open zones count as if they ended at `now`.
    pub fn merge(&mut self, other: &Self, now: u64) {
        let mut ours = Vec::with_capacity(other.nodes.len());
        for theirs in &other.nodes {
            let node = match ours.get(theirs.parent as usize) {
                Some(&NO_ROW) => NO_ROW,
                parent => self.look_up(parent.copied().unwrap_or(ROOT), theirs.site),
            };
            match self.nodes.get_mut(node as usize) {
                Some(node) => node.merge(theirs),
                None => self.calls_without_row += theirs.durations.count(),
            }
            ours.push(node);
        }
        self.calls_without_row += other.calls_without_row;

        let callees = other.open.iter().skip(1).map(|open| open.caller).chain([other.innermost.0]);
        for (open, theirs) in other.open.iter().zip(callees) {
            let node = *ours.get(theirs as usize).unwrap_or(&NO_ROW);
            if let Some(node) = self.nodes.get_mut(node as usize) {
                node.unfinished += 1;
            }
            self.enter_node(node, || open.begin);
        }
        other.open.iter().for_each(|_| self.exit(now));
    }

    /// The rows, parents first, with `ns` to convert the times.
    pub fn rows(&self, ns: impl Fn(u64) -> u64) -> Vec<Row> {
        let mut children = vec![Vec::new(); self.nodes.len() + 1];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            children[(node.parent as usize).min(self.nodes.len())].push(index);
        }
        let mut pending: Vec<_> =
            children[self.nodes.len()].iter().map(|&root| (root, 0)).collect();
        let mut rows = Vec::new();
        while let Some((index, depth)) = pending.pop() {
            rows.push(self.nodes[index].row(depth, &ns));
            pending.extend(children[index].iter().map(|&child| (child, depth + 1)));
        }
        rows
    }
}

impl Node {
    fn new(parent: u32, site: &'static Site) -> Self {
        Self {
            durations: Durations::default(),
            open: 0,
            parent,
            repeated: 0,
            in_children: 0,
            site,
            is_recursive: false,
            threads: 0,
            unfinished: 0,
            allocations: 0,
            allocated_bytes: 0,
        }
    }

    fn merge(&mut self, other: &Self) {
        self.durations.merge(&other.durations);
        self.repeated = self.repeated.wrapping_add(other.repeated);
        self.in_children = self.in_children.wrapping_add(other.in_children);
        self.is_recursive |= other.is_recursive;
        self.threads += 1;
        self.allocations += other.allocations;
        self.allocated_bytes = self.allocated_bytes.saturating_add(other.allocated_bytes);
    }

    fn row(&self, depth: u32, ns: impl Fn(u64) -> u64) -> Row {
        let (site, durations) = (self.site, &self.durations);
        Row {
            name: site.name.to_owned(),
            depth,
            module: site.module.to_owned(),
            file: site.file.to_owned(),
            line: site.line,
            domain: site.domain.map(str::to_owned),
            category: site.category.map(|category| category.name.to_owned()),
            calls: durations.count(),
            unfinished: self.unfinished,
            threads: self.threads,
            recursive: self.is_recursive,
            total_ns: ns(durations.sum.saturating_sub(self.repeated)),
            self_ns: ns(durations.sum.saturating_sub(self.in_children)),
            p50_ns: ns(durations.quantile(0.50)),
            p95_ns: ns(durations.quantile(0.95)),
            p99_ns: ns(durations.quantile(0.99)),
            max_ns: ns(durations.max),
            allocations: self.allocations,
            allocated_bytes: self.allocated_bytes,
        }
    }
}

#[cfg(test)]
mod tests {
    use anyprof_core::Kind;

    use super::*;

    fn site(id: u32, name: &'static str) -> &'static Site {
        let mut site = Site::new(Kind::Zone, name, "", "", 0);
        site.id = id;
        Box::leak(Box::new(site))
    }

    fn summary(threads: &[&Tree], now: u64) -> Vec<(String, u32, u64, u64, u64)> {
        let mut merged = Tree::default();
        threads.iter().for_each(|thread| merged.merge(thread, now));
        let rows = merged.rows(|ticks| ticks).into_iter();
        rows.map(|row| (row.name, row.depth, row.calls, row.total_ns, row.self_ns)).collect()
    }

    #[test]
    fn mutual_recursion_folds_and_counts_each_moment_once() {
        let (even, odd) = (site(0, "even"), site(1, "odd"));
        let mut tree = Tree::default();
        for (time, site) in [(0, even), (1, odd), (3, even), (6, odd)] {
            tree.enter(site, || time);
        }
        let while_open = summary(&[&tree], 10);
        (0..4).for_each(|_| tree.exit(10));
        assert_eq!(
            summary(&[&tree], 99),
            [("even".into(), 0, 2, 10, 4), ("odd".into(), 1, 2, 9, 6)]
        );
        assert_eq!(while_open, summary(&[&tree], 99));
    }

    #[test]
    fn a_full_tree_counts_the_rest_in_their_parent() {
        let mut tree = Tree::default();
        tree.enter(site(0, "root"), || 0);
        for id in 1..MOST_ROWS as u32 + 10 {
            tree.add(site(id, "leaf"), 0, 1);
        }
        tree.enter(site(70_000, "no row"), || 0);
        tree.add(site(0, "root"), 0, 1);
        tree.exit(1);
        tree.exit(100_000);
        let rows = summary(&[&tree], 0);
        assert_eq!((rows.len(), tree.calls_without_row), (MOST_ROWS, 12));
        assert_eq!(rows[0].2, 1);
        assert_eq!(rows[0].4, 100_000 - (MOST_ROWS as u64 - 1));
    }
}
