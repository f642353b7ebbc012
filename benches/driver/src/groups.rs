//! The groups that can be run, and the programs that each needs.

use protocol::State::{self, *};

use crate::kit::{Program, RAPIER};
use crate::lab::Lab;
use crate::results::Section;
use crate::shell::Result;
use crate::{compiler, growth, processes, rapier, recorders};

/// Stands for all states on the command line.
const ALL_STATES: &str = "states";

/// A group that is not a state. It gives one table.
pub struct Study {
    pub group: &'static str,
    pub measure: fn(&Lab) -> Result<Section>,
    /// Each program's name, and the states whose builds of it are needed.
    needs: &'static [(&'static str, &'static [State])],
}

const BACKENDS: &[State] = &[Report, Tracy, Nsys];
const BACKENDS_AND_OFF: &[State] = &[Off, Report, Tracy, Nsys];

#[rustfmt::skip]
static STUDIES: [Study; 9] = [
    Study { group: "sustained", measure: processes::sustained, needs: &[("workload", &[Tracy, Nsys])] },
    Study { group: "recorders", measure: recorders::long_run, needs: &[("long_run", &[Report])] },
    Study { group: "processes", measure: processes::budgets, needs: &[("workload", BACKENDS), ("long_run", &[Report]), ("accuracy", &[Report])] },
    Study { group: "growth", measure: growth::tenfold, needs: &[("workload", BACKENDS)] },
    Study { group: "solver", measure: processes::solver, needs: &[("solver", BACKENDS_AND_OFF)] },
    Study { group: "estimates", measure: processes::estimates, needs: &[("estimates", &[Report])] },
    Study { group: "rapier", measure: rapier::phases, needs: &[(RAPIER.name, &[Report])] },
    Study { group: "code-size", measure: compiler::code_size, needs: &[("events", BACKENDS_AND_OFF)] },
    Study { group: "build-time", measure: compiler::build_time, needs: &[] },
];

pub fn names() -> Vec<&'static str> {
    let states = State::ALL.map(State::group);
    [ALL_STATES].into_iter().chain(states).chain(STUDIES.iter().map(|study| study.group)).collect()
}

pub struct Groups {
    pub states: Vec<State>,
    pub studies: Vec<&'static Study>,
}

impl Groups {
    /// With no names, all.
    pub fn named(names: &[String]) -> Self {
        let has = |group| names.is_empty() || names.iter().any(|name| name == group);
        Self {
            states: State::ALL.into_iter().filter(|s| has(ALL_STATES) || has(s.group())).collect(),
            studies: STUDIES.iter().filter(|study| has(study.group)).collect(),
        }
    }

    pub fn programs(&self) -> impl Iterator<Item = Program> {
        let needs = self.studies.iter().flat_map(|study| study.needs).copied();
        needs.chain([("events", &self.states[..])]).flat_map(|(name, states)| {
            states.iter().map(move |state| Program { feature: state.feature(), name })
        })
    }
}
