//! The call tree that both sides have in common.
//!
//! A zone that only one side has is left out: its children move up to its caller, and its self time
//! becomes the caller's. Adding or removing a zone therefore changes nothing in this tree.

use std::collections::HashMap;

use super::identity::{Identities, Identity};
use crate::aligned::{PathId, Paths};

pub type NodeId = usize;

pub struct Node {
    /// Always a lower number. Only the root of a section has none.
    pub parent: Option<NodeId>,
    pub identity: Identity,
    /// Whether a caller has the same identity, so that this time is already in that site's.
    pub is_nested: bool,
}

pub struct SharedTree {
    /// The first is the whole run.
    pub nodes: Vec<Node>,
    /// By path: its node, or that of its nearest shared caller.
    pub node_of: Vec<NodeId>,
    /// By identity: the lowest node that has all its nodes under it.
    pub common_caller: HashMap<Identity, NodeId>,
    /// By path: whether both sides have its site.
    pub is_shared: Vec<bool>,
}

impl SharedTree {
    pub fn new(paths: &Paths, identities: &Identities) -> Self {
        let is_shared = paths.all.iter().map(|path| identities.is_shared(path.site)).collect();
        let mut tree = Self { nodes: vec![], node_of: vec![], common_caller: [].into(), is_shared };
        let mut ids = HashMap::new();
        for (id, path) in paths.all.iter().enumerate() {
            let (parent, identity) =
                (path.parent.map(|it| tree.node_of[it]), identities.of[path.site]);
            let node = match parent {
                Some(parent) if !tree.is_shared[id] => parent,
                _ => *ids.entry((parent, identity)).or_insert_with(|| tree.push(parent, identity)),
            };
            tree.node_of.push(node);
        }
        tree
    }

    fn push(&mut self, parent: Option<NodeId>, identity: Identity) -> NodeId {
        let known = self.common_caller.get(&identity).copied();
        let is_nested = known.is_some()
            && parent
                .is_some_and(|it| self.upwards(it).any(|it| self.nodes[it].identity == identity));
        if let Some(parent) = parent {
            self.common_caller
                .insert(identity, self.meeting_point(parent, known.unwrap_or(parent)));
        }
        self.nodes.push(Node { parent, identity, is_nested });
        self.nodes.len() - 1
    }

    fn meeting_point(&self, mut one: NodeId, mut other: NodeId) -> NodeId {
        while let Some(parent) = self.nodes[one.max(other)].parent.filter(|_| one != other) {
            (one, other) = (one.min(other), parent);
        }
        one
    }

    /// The node and its callers, up to the section's root.
    pub fn upwards(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    /// The node whose figures a path adds to, unless only one side has its site.
    pub fn own_node(&self, path: PathId) -> Option<NodeId> {
        self.is_shared[path].then(|| self.node_of[path])
    }
}
