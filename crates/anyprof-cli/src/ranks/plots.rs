//! The plots of all ranks together.

use std::collections::BTreeMap;

use anyprof_report::Plot;
use anyprof_report::table::{Table, Tone};
use anyprof_report::units::{count, value};

const MOST_SHOWN: usize = 30;

struct Samples {
    count: u64,
    min: f64,
    mean: f64,
    max: f64,
}

/// By name, domain and unit.
#[derive(Default)]
pub struct Plots(BTreeMap<(String, Option<String>, Option<String>), Samples>);

impl Plots {
    pub fn add<'a>(&mut self, plots: impl Iterator<Item = &'a Plot>) {
        for plot in plots.filter(|plot| plot.count > 0) {
            let key = (plot.name.clone(), plot.domain.clone(), plot.unit.clone());
            let none = Samples { count: 0, min: plot.min, mean: 0.0, max: plot.max };
            let all = self.0.entry(key).or_insert(none);
            all.count = all.count.saturating_add(plot.count);
            let weight = plot.count as f64 / all.count as f64;
            all.mean = all.mean * (1.0 - weight) + plot.mean * weight;
            (all.min, all.max) = (all.min.min(plot.min), all.max.max(plot.max));
        }
    }

    pub fn table(&self, folds: bool) -> Table {
        let mut table = Table::new(&["plot", "count", "min", "mean", "max"], &[1, 3]);
        let shown = if folds { self.0.len().min(MOST_SHOWN) } else { self.0.len() };
        for ((name, domain, unit), all) in self.0.iter().take(shown) {
            let name = domain.as_ref().map_or(name.clone(), |domain| format!("{name} ({domain})"));
            let mut cells = vec![name, count(all.count)];
            cells.extend([all.min, all.mean, all.max].map(|it| value(it, unit.as_deref())));
            table.row(Tone::Plain, &cells);
        }
        if shown < self.0.len() {
            table.row(Tone::Aside, &[format!("({} more)", self.0.len() - shown)]);
        }
        table
    }
}
