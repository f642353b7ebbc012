//! Reads both sides, and takes them through the steps that come before any verdict.

use std::path::PathBuf;

use super::identity::{Identities, Identity};
use super::moves::Moves;
use super::shared_tree::SharedTree;
use super::sides::Sides;
use super::totals::{Reader, RunTotals, Subject};
use crate::aligned::{Paths, Section};
use crate::runs::{self, Run};
use crate::{files, words};

/// The runs of both sides, lined up.
pub struct Comparison {
    pub paths: Paths,
    pub runs: Sides<Vec<Run>>,
    pub(super) identities: Identities,
    pub(super) tree: SharedTree,
    pub(super) totals: Sides<Vec<RunTotals>>,
    pub(super) moves: Moves,
    pub(super) is_by_busy_time: bool,
}

impl Comparison {
    /// Reports with nothing in common are an error, which must not pass for "no regression".
    /// `calls_vary` says that the runs may have done different amounts of work.
    pub fn read(files: &Sides<Vec<PathBuf>>, calls_vary: bool) -> Result<Self, String> {
        let mut paths = Paths::by_place();
        let mut read = |files| {
            let processes =
                files::each(files).map(|read| read.map(|(file, it)| paths.add(file, &it)));
            runs::group(processes.collect::<Result<_, _>>()?)
        };
        let runs = Sides { base: read(&files.base)?, new: read(&files.new)? };
        let identities = Identities::find(&paths, &runs);
        let tree = SharedTree::new(&paths, &identities);
        if tree.nodes.iter().all(|node| node.parent.is_none()) {
            let Sides { base, new } =
                files.map(|it| words::list(it.iter().map(|file| file.display())));
            return Err(format!("{base} and {new} have no row in common"));
        }

        let mut processes = runs::processes(&runs.base).chain(runs::processes(&runs.new));
        let is_by_busy_time = processes.any(|process| process.started_unix_ns.is_none());
        drop(processes);
        let reader =
            Reader { paths: &paths, identities: &identities, tree: &tree, is_by_busy_time };
        let totals = runs.map(|runs| runs.iter().map(|run| reader.run(run)).collect());
        let moves = Moves::find(&tree, &totals, calls_vary);
        Ok(Self { paths, runs, identities, tree, totals, moves, is_by_busy_time })
    }

    /// Whether there are rows on several threads, and a version 1 report that cannot time them.
    pub(super) fn lacks_wall_times(&self) -> bool {
        let runs = self.totals.base.iter().chain(&self.totals.new);
        self.is_by_busy_time
            && runs.flat_map(|run| run.subjects.values()).any(|it| it.threads > 1.0)
    }

    pub(super) fn identity(&self, subject: Subject) -> Identity {
        match subject {
            Subject::Node(node) => self.tree.nodes[node].identity,
            Subject::Site(identity) => identity,
        }
    }

    pub(super) fn section(&self, subject: Subject) -> &Section {
        &self.paths.sites[self.identity(subject)].section
    }
}
