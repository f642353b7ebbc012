//! What changed between two runs.

use std::time::Duration;

use anyprof_report::table::{Look, Table, Tone};
use anyprof_report::units::{count, time};
use anyprof_report::{Report, Tree};

use crate::aligned::{self, Section};

/// Without `--fail-above`, a change of this much is marked.
const NOTABLE: f64 = 0.05;
/// A longer path shows only its end.
const LONGEST_PATH: usize = 4;

pub struct Rules {
    pub fail_above: Option<f64>,
    pub min_time: Duration,
    pub min_share: f64,
}

struct Change {
    path: String,
    /// The calls and the total time in each run.
    base: Option<(u64, u64)>,
    new: Option<(u64, u64)>,
}

impl Change {
    fn ns(&self) -> [u64; 2] {
        [self.base, self.new].map(|figures| figures.map_or(0, |(_, ns)| ns))
    }

    /// By what fraction it is slower, if both runs have it.
    fn growth(&self) -> Option<f64> {
        let ((_, base), (_, new)) = self.base.zip(self.new)?;
        Some((new as f64 - base as f64) / base.max(1) as f64)
    }
}

fn changes(section: Section) -> Vec<Change> {
    let parents = Tree::new(&section.rows).parents;
    let change = |(index, figures): (usize, &Vec<_>)| {
        let ancestors = std::iter::successors(Some(index), |&row| parents[row]);
        let mut names: Vec<_> =
            ancestors.take(LONGEST_PATH + 1).map(|row| &*section.rows[row].name).collect();
        if let Some(cut) = names.get_mut(LONGEST_PATH) {
            *cut = "…";
        }
        names.reverse();
        let table = if section.heading == "zone" {
            String::new()
        } else {
            format!("{}: ", section.heading)
        };
        Change { path: table + &names.join(" › "), base: figures[0], new: figures[1] }
    };
    section.figures.iter().enumerate().map(change).collect()
}

/// The comparison, as Markdown if there is no `look`, and whether it fails the rules. `None` if the
/// reports have nothing to compare, which must not pass for "no regression".
pub fn render(reports: &[Report; 2], rules: &Rules, look: Option<Look>) -> Option<(String, bool)> {
    let mut changes: Vec<_> = aligned::sections(reports).into_iter().flat_map(changes).collect();
    changes.iter().find_map(Change::growth)?;

    let longest_ns = changes.iter().flat_map(Change::ns).max().unwrap_or(0);
    let least_ns = (rules.min_time.as_nanos() as f64).max(longest_ns as f64 * rules.min_share);
    let rows = changes.len();
    changes.retain(|change| change.ns().iter().any(|&ns| ns as f64 >= least_ns));
    changes.sort_by_key(|change| std::cmp::Reverse(change.ns()[0].abs_diff(change.ns()[1])));

    let threshold = rules.fail_above.unwrap_or(NOTABLE);
    let mut table =
        Table::new(&["row", "calls", "base", "new", "change", ""], &[1, 2, 3]).ending_in_text();
    let mut slower = 0;
    for change in &changes {
        let (tone, verdict) = match change.growth() {
            Some(growth) if growth > threshold => (Tone::Bad, "slower"),
            Some(growth) if growth < -threshold => (Tone::Good, "faster"),
            Some(_) => (Tone::Plain, ""),
            None => (Tone::Warning, if change.base.is_none() { "added" } else { "removed" }),
        };
        slower += usize::from(tone == Tone::Bad);
        let calls = match [change.base, change.new]
            .map(|figures| count(figures.map_or(0, |(calls, _)| calls)))
        {
            [base, new] if base == new => new,
            [base, new] => format!("{base} → {new}"),
        };
        let [base, new] =
            [change.base, change.new].map(|figures| figures.map_or("-".into(), |(_, ns)| time(ns)));
        let growth =
            change.growth().map_or(String::new(), |growth| format!("{:+.1}%", 100.0 * growth));
        table.row(tone, &[change.path.as_str(), &calls, &base, &new, &growth, verdict]);
    }

    let summary = format!(
        "{slower} of {} rows slower by more than {}%; {} under {} not judged",
        changes.len(),
        (threshold * 1e8).round() / 1e6,
        rows - changes.len(),
        time(least_ns as u64),
    );
    let mut out = String::new();
    match look {
        Some(look) => {
            look.paragraph(&mut out, Tone::Heading, &summary);
            table.write(&mut out, look);
        }
        None => {
            out = summary + "\n\n";
            table.write_markdown(&mut out);
        }
    }
    Some((out, slower > 0 && rules.fail_above.is_some()))
}
