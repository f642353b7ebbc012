//! All that a run has found. It is saved as JSON, and everything else is made from it.

use protocol::State;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Results {
    /// A sentence on where the figures come from. Merged results have several.
    pub origins: Vec<String>,
    pub timings: Vec<Timing>,
    pub sections: Vec<Section>,
    /// What failed, and so is missing or doubtful.
    pub problems: Vec<String>,
}

/// What one event costs each of some threads.
#[derive(Serialize, Deserialize)]
pub struct Timing {
    pub state: State,
    pub event: String,
    pub who: String,
    pub threads: usize,
    /// The median of the samples.
    pub ns: f64,
    /// One for each round, fastest first.
    pub samples: Vec<f64>,
}

/// What a group that is no state has measured.
#[derive(Default, Serialize, Deserialize)]
pub struct Section {
    pub group: String,
    pub markdown: String,
    pub verdicts: Vec<Verdict>,
}

impl Section {
    pub fn without_targets(markdown: String) -> Self {
        Self { markdown, ..Self::default() }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub subject: String,
    pub target: String,
    pub measured: String,
    pub is_met: bool,
}

impl Results {
    pub fn ns(&self, state: State, event: &str, who: &str, threads: usize) -> Option<f64> {
        let is_it = |t: &&Timing| t.threads == threads && t.event == event && t.who == who;
        self.of(state).find(is_it).map(|timing| timing.ns)
    }

    pub fn of(&self, state: State) -> impl Iterator<Item = &Timing> {
        self.timings.iter().filter(move |timing| timing.state == state)
    }

    /// The states that have timings.
    pub fn states(&self) -> impl Iterator<Item = State> {
        State::ALL.into_iter().filter(|&state| self.of(state).next().is_some())
    }

    /// The numbers of threads that were timed in a state, in rising order.
    pub fn thread_counts(&self, state: State) -> Vec<usize> {
        distinct(self.of(state).map(|timing| timing.threads))
    }

    pub fn events(&self, state: State) -> Vec<&str> {
        distinct(self.of(state).map(|timing| timing.event.as_str()))
    }

    /// Adds a later run. An event that it has in some state replaces all that was known of it
    /// there, so that anyprof is only ever compared with a peer of the same run.
    pub fn merge(&mut self, later: Self) {
        self.timings.retain(|old| !later.of(old.state).any(|new| new.event == old.event));
        self.sections.retain(|old| !later.sections.iter().any(|new| new.group == old.group));
        self.timings.extend(later.timings);
        self.sections.extend(later.sections);
        self.origins.extend(later.origins);
        self.problems.extend(later.problems);
    }
}

/// Sorted, and each once.
pub fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
