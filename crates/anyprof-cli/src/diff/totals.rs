//! What one run measured at each node of the shared tree, and for each site.
//!
//! A job takes as long as its slowest rank, so each time is the largest over the ranks. A wait for
//! other ranks is the exception: it costs what the last rank to arrive spends in it.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::identity::{Identities, Identity};
use super::noise;
use super::shared_tree::{NodeId, SharedTree};
use crate::aligned::{Figures, PathId, Paths, Process, Section, WHOLE_RUN};
use crate::runs::Run;
use crate::straggler::Balance;

/// What is judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    /// One path. The first is the whole run.
    Node(NodeId),
    /// One site, summed over its callers.
    Site(Identity),
}

/// Times in nanoseconds.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub wall: f64,
    pub wall_error: f64,
    /// The wall time outside other shared zones.
    pub own: f64,
    /// See [`Figures::weight`].
    pub weight: f64,
    pub threads: f64,
    /// From here on, the figures are sums over the ranks.
    pub calls: f64,
    pub busy: f64,
    pub busy_error: f64,
    /// Percentiles do not add up. Times the calls, they give a mean over callers and ranks.
    pub p50_by_calls: f64,
    pub p99_by_calls: f64,
    /// The part of the wall time that ran beside the main thread's zones, and not inside them.
    pub alongside: f64,
}

impl Totals {
    fn of(figures: &Figures, wall: f64) -> Self {
        let calls = figures.calls as f64;
        Self {
            wall,
            wall_error: figures.wall_error as f64,
            own: 0.0,
            weight: figures.weight as f64,
            threads: figures.threads as f64,
            calls,
            busy: figures.busy as f64,
            busy_error: figures.busy_error as f64,
            p50_by_calls: figures.p50 as f64 * calls,
            p99_by_calls: figures.p99 as f64 * calls,
            alongside: if figures.is_alongside { wall } else { 0.0 },
        }
    }

    /// Takes in another path of the same process.
    fn add_path(&mut self, other: &Self) {
        self.wall += other.wall;
        self.wall_error += other.wall_error;
        self.own += other.own;
        self.weight += other.weight;
        self.add_counts(other);
    }

    fn add_rank(&mut self, other: &Self) {
        if other.wall > self.wall {
            (self.wall, self.wall_error, self.weight) =
                (other.wall, other.wall_error, other.weight);
        }
        self.own = self.own.max(other.own);
        self.add_counts(other);
    }

    fn add_counts(&mut self, other: &Self) {
        self.threads = self.threads.max(other.threads);
        self.calls += other.calls;
        self.busy += other.busy;
        self.busy_error += other.busy_error;
        self.p50_by_calls += other.p50_by_calls;
        self.p99_by_calls += other.p99_by_calls;
        self.alongside += other.alongside;
    }

    /// Paths that ran at the same time must not add up to more than the time that passed.
    fn discount_overlap(&mut self, caller_ns: Option<f64>) {
        self.wall =
            self.alongside.max(self.wall - self.alongside).min(caller_ns.unwrap_or(f64::MAX));
        self.alongside = self.alongside.min(self.wall);
    }
}

pub struct RunTotals {
    pub subjects: HashMap<Subject, Totals>,
    /// The self time of each path that only one side has.
    pub unshared: HashMap<PathId, f64>,
    ranks: f64,
}

/// The typical value of one figure over a side's runs. A run without the subject counts as 0.
pub fn typical(runs: &[RunTotals], subject: Subject, figure: fn(&Totals) -> f64) -> f64 {
    let of = |run: &RunTotals| run.subjects.get(&subject).map_or(0.0, figure);
    noise::typical(&runs.iter().map(of).collect::<Vec<_>>())
}

/// The mean over a side's runs and ranks, which is 0 only if none has the subject.
pub fn calls_per_rank(runs: &[RunTotals], subject: Subject) -> f64 {
    let calls = runs.iter().filter_map(|run| Some(run.subjects.get(&subject)?.calls));
    calls.sum::<f64>() / runs.iter().map(|run| run.ranks).sum::<f64>()
}

pub struct Reader<'a> {
    pub paths: &'a Paths,
    pub identities: &'a Identities,
    pub tree: &'a SharedTree,
    /// Whether some report is of version 1, which has no wall times. All are then read as it is:
    /// as if the threads of a row shared it evenly.
    pub is_by_busy_time: bool,
}

impl Reader<'_> {
    pub fn run(&self, run: &Run) -> RunTotals {
        let waits = Balance::of(self.paths, &run.processes).waits;
        let waits: HashSet<_> = waits.into_iter().map(|site| self.identities.of[site]).collect();
        let ranks = run.processes.len();
        let mut totals =
            RunTotals { subjects: [].into(), unshared: [].into(), ranks: ranks as f64 };
        let mut shortest_waits = HashMap::<Subject, Vec<f64>>::new();
        for process in &run.processes {
            for (subject, part) in self.process(process) {
                totals.subjects.entry(subject).or_default().add_rank(&part);
                let identity = match subject {
                    Subject::Node(node) => self.tree.nodes[node].identity,
                    Subject::Site(identity) => identity,
                };
                if waits.contains(&identity) {
                    shortest_waits.entry(subject).or_default().push(part.own);
                }
            }
            for figures in process.figures.iter().filter(|it| !self.tree.is_shared[it.path]) {
                let longest = totals.unshared.entry(figures.path).or_default();
                *longest = longest.max(figures.self_wall as f64);
            }
        }
        for (subject, times) in shortest_waits {
            let ceiling = if times.len() < ranks { 0.0 } else { f64::MAX };
            let wait = totals.subjects.entry(subject).or_default();
            let shortest = times.into_iter().fold(ceiling, f64::min);
            // A zone that does more than wait ends at the same time on all ranks anyway.
            if wait.own > 0.99 * wait.wall && subject != Subject::Node(WHOLE_RUN) {
                wait.wall -= wait.own - shortest;
            }
            wait.own = shortest;
        }
        totals
    }

    fn wall(&self, figures: &Figures) -> f64 {
        match self.paths.site(figures.path).section {
            _ if !self.is_by_busy_time => figures.wall as f64,
            Section::Zones => figures.busy as f64 / figures.threads.max(1) as f64,
            _ => figures.busy as f64,
        }
    }

    fn process(&self, process: &Process) -> BTreeMap<Subject, Totals> {
        // Each subject, and how many paths went into it.
        let mut sums = BTreeMap::<Subject, (Totals, usize)>::new();
        for figures in &process.figures {
            let own_node = self.tree.own_node(figures.path);
            let node = self.tree.node_of[figures.path];
            // A worker's root takes nothing from the main thread's time outside zones.
            if own_node.is_some() || !figures.is_alongside || node != WHOLE_RUN {
                sums.entry(Subject::Node(node)).or_default().0.own += figures.self_wall as f64;
            }
            let site = Subject::Site(self.identities.of[self.paths.all[figures.path].site]);
            let (totals, paths) = sums.entry(own_node.map_or(site, Subject::Node)).or_default();
            totals.add_path(&Totals::of(figures, self.wall(figures)));
            *paths += 1;
        }

        // Nodes come before sites and parents before children, so each caller is done in time.
        let mut done = BTreeMap::<Subject, Totals>::new();
        while let Some((subject, (mut totals, paths))) = sums.pop_first() {
            let caller = match subject {
                Subject::Node(node) => self.tree.nodes[node].parent,
                Subject::Site(identity) => self.tree.common_caller.get(&identity).copied(),
            };
            if paths > 1 {
                let caller = caller.and_then(|caller| done.get(&Subject::Node(caller)));
                totals.discount_overlap(caller.filter(|it| it.calls > 0.0).map(|it| it.wall));
            }
            if let Subject::Node(node) = subject
                && caller.is_some()
            {
                let node = &self.tree.nodes[node];
                let (site, paths) = sums.entry(Subject::Site(node.identity)).or_default();
                if node.is_nested {
                    site.own += totals.own;
                } else {
                    site.add_path(&totals);
                    *paths += 1;
                }
            }
            done.insert(subject, totals);
        }
        done
    }
}
