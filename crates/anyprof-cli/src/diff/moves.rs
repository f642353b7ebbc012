//! Allows for zones that moved from one caller to another.
//!
//! A caller that takes over a zone takes longer, though nothing has become slower, and the one that
//! lost it could hide a regression of its own. So where a site has fewer calls at one path and more
//! at another, the time that went with them is moved in the base too, before anything is judged.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::shared_tree::{NodeId, SharedTree};
use super::sides::Sides;
use super::totals::{RunTotals, Subject, calls_per_rank, typical};

#[derive(Default)]
pub struct Moves {
    /// What to add to each subject's wall time in the base.
    pub wall: HashMap<Subject, f64>,
    /// What to add to each node's own time in the base.
    pub own: HashMap<NodeId, f64>,
    /// Paths whose share of their site is up to a thread pool, and says nothing.
    pub scattered: HashSet<NodeId>,
}

impl Moves {
    /// With `calls_vary`, only a path that vanishes or appears counts as a move.
    pub fn find(tree: &SharedTree, runs: &Sides<Vec<RunTotals>>, calls_vary: bool) -> Self {
        let mut by_site = BTreeMap::<_, Vec<NodeId>>::new();
        for (id, node) in tree.nodes.iter().enumerate() {
            by_site.entry(node.identity).or_default().push(id);
        }
        let both = |node, figure| runs.map(|runs| typical(runs, Subject::Node(node), figure));

        let mut moves = Self::default();
        for nodes in by_site.into_values().filter(|nodes| nodes.len() > 1) {
            // A worker's zone may turn from a root into a child, or back. Its new caller was waiting
            // for it all along, and takes no longer than before.
            let is_alongside = |&node: &NodeId| both(node, |it| it.alongside) != Sides::default();
            if nodes.iter().any(is_alongside) && !nodes.iter().all(is_alongside) {
                moves.scattered.extend(&nodes);
            }

            let (mut losses, mut gains) = (Vec::new(), Vec::new());
            for node in nodes {
                let calls = runs.map(|runs| calls_per_rank(runs, Subject::Node(node)));
                let own = both(node, |it| it.own);
                let list = if calls.new < calls.base { &mut losses } else { &mut gains };
                let goes_with_calls = (own.new - own.base) * (calls.new - calls.base) > 0.0;
                if goes_with_calls && (!calls_vary || calls.base.min(calls.new) == 0.0) {
                    list.push((node, own.new - own.base));
                }
            }
            let size = |list: &[(NodeId, f64)]| list.iter().map(|(_, ns)| ns.abs()).sum::<f64>();
            let moved_ns = size(&losses).min(size(&gains));
            for list in [losses, gains].into_iter().filter(|_| moved_ns > 0.0) {
                let part = moved_ns / size(&list);
                moves.own.extend(list.into_iter().map(|(node, ns)| (node, ns * part)));
            }
        }

        let (mut under, mut waits) = (vec![0.0; tree.nodes.len()], HashMap::<NodeId, f64>::new());
        for (id, node) in tree.nodes.iter().enumerate().rev() {
            let Some(parent) = node.parent else { continue };
            let moved_ns = moves.own.get(&id).copied().unwrap_or(0.0);
            if moves.scattered.contains(&id) {
                // Only the caller's own time changes: the wait is now the child's, or no longer.
                let caller = tree.upwards(parent).find(|it| !moves.scattered.contains(it));
                if let Some(caller) = caller.filter(|&it| tree.nodes[it].parent.is_some()) {
                    *waits.entry(caller).or_default() -= moved_ns;
                }
                continue;
            }
            let ns = under[id] + moved_ns;
            if ns != 0.0 {
                under[parent] += ns;
                moves.wall.insert(Subject::Node(id), ns);
                if !node.is_nested {
                    *moves.wall.entry(Subject::Site(node.identity)).or_default() += ns;
                }
            }
        }
        for (caller, ns) in waits {
            *moves.own.entry(caller).or_default() += ns;
        }
        moves
    }
}
