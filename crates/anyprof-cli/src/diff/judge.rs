//! Gives each row its verdict.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use super::comparison::Comparison;
use super::noise::{self, Noise};
use super::sides::Sides;
use super::totals::{RunTotals, Subject, Totals, calls_per_rank, typical};
use crate::aligned::{Section, WHOLE_RUN};

/// Without `--fail-above`, a change of this much is marked.
const NOTABLE: f64 = 0.05;
const USUAL_MIN_SHARE: f64 = 0.01;

/// Which time is judged.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Metric {
    /// The wall time of all calls
    #[value(alias = "wall")]
    Total,
    /// The mean call
    #[value(aliases = ["avg", "average"])]
    Mean,
    /// The median call
    #[value(alias = "median")]
    P50,
    /// The 99th percentile of the calls
    P99,
}

impl Metric {
    /// The time and its error. A time per call needs a call.
    fn of(self, totals: &Totals) -> Option<(f64, f64)> {
        let (sum, error) = match self {
            Self::Total => return Some((totals.wall, totals.wall_error)),
            Self::Mean => (totals.busy, totals.busy_error),
            Self::P50 => (totals.p50_by_calls, 0.0),
            Self::P99 => (totals.p99_by_calls, 0.0),
        };
        (totals.calls > 0.0).then(|| (sum / totals.calls, error / totals.calls))
    }
}

pub struct Rules {
    pub metric: Metric,
    pub fail_above: Option<f64>,
    pub min_time: Duration,
    pub min_share: Option<f64>,
}

impl Rules {
    pub fn threshold(&self) -> f64 {
        self.fail_above.unwrap_or(NOTABLE)
    }

    /// A service idles most of the time, so a request's share of it says nothing about its latency.
    fn min_share(&self) -> f64 {
        self.min_share.unwrap_or(if self.metric == Metric::Total { USUAL_MIN_SHARE } else { 0.0 })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Slower,
    /// Slower by more than the threshold, but not by more than the noise.
    WithinNoise,
    /// Slower by more than the threshold, but not if the estimates are allowed their errors.
    WithinError,
    /// Longer, but now on more threads, where it holds the run up no more than before.
    OnMoreThreads,
    Faster,
    Same,
    Added,
    Removed,
}

pub struct Change {
    pub subject: Subject,
    /// Per rank.
    pub calls: Sides<f64>,
    /// By the metric. The base allows for zones that have moved.
    pub ns: Sides<f64>,
    /// By how much zones that moved in or out have changed the base.
    pub moved_ns: f64,
    pub noise: Option<Noise>,
    pub verdict: Verdict,
    wall_ns: f64,
    error_ns: Sides<f64>,
    runs: Sides<Vec<f64>>,
    is_called_repeatedly: bool,
    /// If it is now on more threads than before: how long it holds up the run.
    parallel_weight_ns: Option<f64>,
}

impl Change {
    /// By what fraction it is slower.
    pub fn growth(&self) -> f64 {
        (self.ns.new - self.ns.base) / self.ns.base.max(1.0)
    }

    pub fn is_judged(&self) -> bool {
        !matches!(self.verdict, Verdict::Added | Verdict::Removed)
    }

    fn measure(comparison: &Comparison, subject: Subject, metric: Metric) -> Self {
        let sides = &comparison.totals;
        let both = |figure| sides.map(|runs| typical(runs, subject, figure));
        let (wall, threads) = (both(|it| it.wall), both(|it| it.threads));
        let calls = sides.map(|runs| calls_per_rank(runs, subject));
        let of =
            |run: &RunTotals| metric.of(&run.subjects.get(&subject).copied().unwrap_or_default());
        let measured: Sides<(Vec<_>, Vec<_>)> =
            sides.map(|runs| runs.iter().filter_map(of).unzip());
        let mut runs = measured.map(|(times, _)| times.clone());
        let mut error_ns = measured.map(|(_, errors)| noise::typical(errors));

        let unmoved_ns = noise::typical(&runs.base);
        let moved = comparison.moves.wall.get(&subject).unwrap_or(&0.0);
        let factor = (1.0 + moved / wall.base.max(1.0)).max(0.0);
        runs.base.iter_mut().for_each(|ns| *ns *= factor);
        let ns = runs.map(|times| noise::typical(times));

        // Without wall times, the base's threads may as well have run one after another.
        let is_wall_time =
            *comparison.section(subject) == Section::Zones && metric == Metric::Total;
        let is_by_busy_time = comparison.is_by_busy_time;
        if is_by_busy_time && is_wall_time && threads.base != threads.new {
            let whole = typical(&sides.base, Subject::Node(WHOLE_RUN), |it| it.wall);
            error_ns.base += ((ns.base * threads.base).min(whole) - ns.base).max(0.0);
        }
        Self {
            subject,
            calls,
            ns,
            moved_ns: ns.base - unmoved_ns,
            noise: None,
            verdict: match calls {
                Sides { base: 0.0, .. } => Verdict::Added,
                Sides { new: 0.0, .. } => Verdict::Removed,
                _ => Verdict::Same,
            },
            wall_ns: wall.base.max(wall.new),
            error_ns,
            runs,
            parallel_weight_ns: (is_wall_time && threads.new > threads.base && !is_by_busy_time)
                .then(|| both(|it| it.weight).new),
            is_called_repeatedly: calls.base > threads.base || calls.new > threads.new,
        }
    }

    fn judge(&mut self, threshold: f64, tests: usize) {
        self.noise = Noise::between(&self.runs, tests);
        let is_noise = self.noise.is_some_and(|noise| !noise.is_exceeded);
        let (Sides { base, new }, error) = (self.ns, self.error_ns);
        let growth = |new: f64, base: f64| (new - base) / base.max(1.0);
        self.verdict = if self.growth() > threshold {
            match growth(new - error.new, base + error.base) > threshold {
                false => Verdict::WithinError,
                true if is_noise => Verdict::WithinNoise,
                true if self.parallel_weight_ns.is_some_and(|ns| growth(ns, base) <= threshold) => {
                    Verdict::OnMoreThreads
                }
                true => Verdict::Slower,
            }
        } else if !is_noise && growth(new + error.new, base - error.base) < -threshold {
            Verdict::Faster
        } else {
            Verdict::Same
        };
    }
}

pub struct Judgement {
    /// The regressions first, and then the largest changes.
    pub changes: Vec<Change>,
    /// How many rows were too small to judge.
    pub too_small: usize,
}

/// Each path that both sides have, and each site that is more than one such path.
fn subjects(comparison: &Comparison, metric: Metric) -> Vec<Change> {
    let runs = comparison.totals.base.iter().chain(&comparison.totals.new);
    let all: BTreeSet<_> = runs.flat_map(|run| run.subjects.keys().copied()).collect();
    let mut paths_of_site = HashMap::<_, usize>::new();
    let mut changes = Vec::new();
    for subject in all {
        let change = Change::measure(comparison, subject, metric);
        let is_wanted = match subject {
            Subject::Node(WHOLE_RUN) => metric == Metric::Total,
            Subject::Node(id) => {
                let node = &comparison.tree.nodes[id];
                *paths_of_site.entry(node.identity).or_default() += 1;
                node.parent.is_some()
                    && change.is_judged()
                    && !comparison.moves.scattered.contains(&id)
            }
            Subject::Site(identity) => paths_of_site.get(&identity) != Some(&1),
        };
        changes.extend(is_wanted.then_some(change));
    }
    changes
}

impl Judgement {
    pub fn of(comparison: &Comparison, rules: &Rules) -> Self {
        let mut changes = subjects(comparison, rules.metric);
        // A zone around a service's whole life is as long as someone let the service run.
        let is_repeated = |change: &Change| change.is_judged() && change.is_called_repeatedly;
        if rules.metric != Metric::Total && changes.iter().any(is_repeated) {
            changes.retain(|change| change.is_called_repeatedly);
        }

        // Each table has a floor of its own: a long range must not hide a short zone.
        let mut longest_ns = HashMap::<&Section, f64>::new();
        for change in changes.iter().filter(|change| change.subject != Subject::Node(WHOLE_RUN)) {
            let longest = longest_ns.entry(comparison.section(change.subject)).or_default();
            *longest = longest.max(change.wall_ns);
        }
        let rows = changes.len();
        changes.retain(|change| {
            let longest_ns = longest_ns.get(comparison.section(change.subject)).unwrap_or(&0.0);
            change.wall_ns >= (rules.min_time.as_nanos() as f64).max(longest_ns * rules.min_share())
        });

        let tests = changes.iter().filter(|change| change.is_judged()).count();
        for change in changes.iter_mut().filter(|change| change.is_judged()) {
            change.judge(rules.threshold(), tests);
        }
        changes.sort_by(|one, other| {
            let size = |change: &Change| (change.ns.new - change.ns.base).abs();
            let is_fine = |change: &Change| change.verdict != Verdict::Slower;
            is_fine(one).cmp(&is_fine(other)).then(size(other).total_cmp(&size(one)))
        });
        Self { too_small: rows - changes.len(), changes }
    }

    pub fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(move |change| change.verdict == verdict)
    }
}
