//! Where the time went: the change in each site's self time.

use std::collections::{BTreeMap, HashMap};

use super::comparison::Comparison;
use super::identity::Identity;
use super::noise;
use super::shared_tree::NodeId;
use super::sides::Sides;
use super::totals::{Subject, Totals, typical};
use crate::aligned::{PathId, WHOLE_RUN};

/// The change in one node's own time, in nanoseconds.
#[derive(Default)]
struct Blame {
    /// The part that no added zone accounts for.
    own_ns: f64,
    /// The zones under it that only the new side has, and their parts.
    added: Vec<(PathId, f64)>,
}

impl Comparison {
    fn figure(&self, node: NodeId, figure: fn(&Totals) -> f64) -> Sides<f64> {
        self.totals.map(|runs| typical(runs, Subject::Node(node), figure))
    }

    /// By node. Where `calls_vary`, the base is scaled to the new side's calls.
    fn blame(&self, calls_vary: bool) -> Vec<Blame> {
        let mut added = HashMap::<NodeId, Vec<(PathId, f64)>>::new();
        for path in (0..self.paths.all.len()).filter(|&path| !self.tree.is_shared[path]) {
            let times = self.totals.new.iter().map(|run| *run.unshared.get(&path).unwrap_or(&0.0));
            let ns = noise::typical(&times.collect::<Vec<_>>());
            if ns > 0.0 {
                added.entry(self.tree.node_of[path]).or_default().push((path, ns));
            }
        }
        let of_node = |node: NodeId| {
            let (own, calls) = (self.figure(node, |it| it.own), self.figure(node, |it| it.calls));
            let scale = if calls_vary && calls.base > 0.0 { calls.new / calls.base } else { 1.0 };
            let growth = own.new - own.base * scale - self.moves.own.get(&node).unwrap_or(&0.0);
            // An added zone may only give a name to time that was there before.
            let mut added = added.remove(&node).unwrap_or_default();
            let in_added: f64 = added.iter().map(|(_, ns)| ns).sum();
            let theirs = growth.clamp(0.0, in_added);
            added.iter_mut().for_each(|(_, ns)| *ns *= theirs / in_added);
            Blame { own_ns: growth - theirs, added }
        };
        (0..self.tree.nodes.len()).map(of_node).collect()
    }

    /// The change in self time of each site that `subject` reaches, most slowed first.
    pub(super) fn causes(&self, subject: Subject, calls_vary: bool) -> Vec<(Identity, f64)> {
        let section = self.section(subject);
        let mut is_reached = Vec::<bool>::new();
        let mut by_site = BTreeMap::<Identity, f64>::new();
        for ((id, node), blame) in self.tree.nodes.iter().enumerate().zip(self.blame(calls_vary)) {
            let is_start = match subject {
                // A frame or a request is slow because of some zone.
                _ if !section.is_call_tree() => id == WHOLE_RUN,
                Subject::Node(start) => id == start,
                Subject::Site(identity) => node.identity == identity,
            };
            is_reached.push(is_start || node.parent.is_some_and(|it| is_reached[it]));
            if !is_reached[id] {
                continue;
            }
            // Time outside the zones is a service's idle time, and version 1 can only guess it.
            if node.parent.is_some() || !(calls_vary || self.lacks_wall_times()) {
                *by_site.entry(node.identity).or_default() += blame.own_ns;
            }
            for (path, ns) in blame.added {
                *by_site.entry(self.identities.of[self.paths.all[path].site]).or_default() += ns;
            }
        }
        let mut causes: Vec<_> = by_site.into_iter().collect();
        causes.sort_by(|(_, one), (_, other)| other.total_cmp(one));
        causes
    }

    /// By how much the self time of each path of the new side has grown, given those self times.
    pub fn growth_by_path(&self, self_ns: &[f64]) -> Vec<f64> {
        let blame = self.blame(false);
        let mut in_node = vec![0.0; blame.len()];
        let shared = (0..self_ns.len()).filter_map(|path| Some((path, self.tree.own_node(path)?)));
        let shared: Vec<(PathId, _)> = shared.filter(|&(path, _)| self_ns[path] > 0.0).collect();
        for &(path, node) in &shared {
            in_node[node] += self_ns[path];
        }
        let mut growth = vec![0.0; self_ns.len()];
        for (path, node) in shared {
            growth[path] = blame[node].own_ns * self_ns[path] / in_node[node];
        }
        for (path, ns) in blame.into_iter().flat_map(|blame| blame.added) {
            growth[path] = ns;
        }
        growth
    }
}
