//! Whether the zones inside a phase of rapier, many of them tiny, distort the phase's time.

use protocol::State;
use serde::Deserialize;

use crate::kit::RAPIER;
use crate::lab::{Lab, Setup};
use crate::results::{Section, Verdict, distinct};
use crate::shell::Result;
use crate::tables::{number, table};

/// A phase is a zone with children that takes at least this share of the run.
const LEAST_SHARE: f64 = 0.01;
const MOST_DISTORTION: f64 = 0.1;
const ROUNDS: u32 = 5;

#[derive(Deserialize)]
struct Row {
    name: String,
    module: String,
    depth: usize,
    total_ns: f64,
}

impl Row {
    /// The filter's pattern for this row's site. A comma would end it, and `?` matches one.
    fn pattern(&self) -> String {
        format!("{}::{}", self.module, self.name).replace(',', "?")
    }
}

/// A row, with the patterns of the rows from its root down to itself.
type Placed = (Vec<String>, Row);

fn call_tree(lab: &Lab, filter: &str) -> Result<Vec<Placed>> {
    let variables = &[("ANYPROF_FILTER", filter), ("ANYPROF_REPORT", protocol::REPORT_FILE)];
    let setup = Setup { variables, counts_zones: true, ..Setup::default() };
    let run = lab.run(State::Report, &[lab.program(State::Report, RAPIER.name)?], &setup)?;
    let rows: Vec<Row> = serde_json::from_value(run.succeeded()?.saved_report()?["zones"].take())?;
    let mut path = Vec::new();
    let place = |row: Row| {
        path.truncate(row.depth);
        path.push(row.pattern());
        (path.clone(), row)
    };
    Ok(rows.into_iter().map(place).collect())
}

/// The filter that mutes every zone below this path, if there is one.
fn muting_below(tree: &[Placed], path: &[String]) -> Option<String> {
    let below = tree.iter().filter(|(other, _)| other.starts_with(path));
    let patterns = below.map(|(_, row)| row.pattern()).filter(|pattern| !path.contains(pattern));
    let rules = distinct(patterns.map(|pattern| format!("-{pattern}")));
    (!rules.is_empty()).then(|| rules.join(","))
}

fn milliseconds(tree: &[Placed], path: &[String]) -> f64 {
    tree.iter().filter(|(other, _)| other == path).map(|(_, row)| row.total_ns / 1e6).sum()
}

pub fn phases(lab: &Lab) -> Result<Section> {
    let tree = call_tree(lab, "")?;
    let whole: f64 = tree.iter().filter(|(_, row)| row.depth == 0).map(|(_, r)| r.total_ns).sum();
    let long = tree.iter().filter(|(_, row)| row.total_ns >= LEAST_SHARE * whole);
    let phases: Vec<_> =
        long.filter_map(|(path, row)| Some((path, row, muting_below(&tree, path)?))).collect();

    // The shortest time of each phase, with all zones and with its children muted.
    let mut best = vec![[f64::MAX; 2]; phases.len()];
    for _ in 0..ROUNDS {
        let full = call_tree(lab, "")?;
        for ((path, _, filter), [all, muted]) in phases.iter().zip(&mut best) {
            *all = all.min(milliseconds(&full, path));
            *muted = muted.min(milliseconds(&call_tree(lab, filter)?, path));
        }
    }

    let (mut rows, mut verdicts) = (Vec::new(), Vec::new());
    for ((_, row, _), [all, muted]) in phases.iter().zip(best) {
        let distortion = all / muted - 1.0;
        let change = format!("{:+.1}%", 100.0 * distortion);
        let name = format!("{}::{}", row.module.rsplit("::").next().unwrap_or_default(), row.name);
        rows.push(vec![format!("`{name}`"), number(all), number(muted), change.clone()]);
        verdicts.push(Verdict {
            subject: format!("report: rapier's {name}"),
            target: "within 10% of its time with its children muted".into(),
            measured: change,
            is_met: distortion.abs() <= MOST_DISTORTION,
        });
    }
    let columns = "Phase|With all zones, ms:|Children muted, ms:|Change:";
    let markdown = table("The phases of rapier in the report", columns, rows);
    Ok(Section { verdicts, ..Section::without_targets(markdown) })
}
