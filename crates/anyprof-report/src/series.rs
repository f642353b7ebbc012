//! Plots, warnings and errors as text.

use crate::table::{Table, Tone, clipped};
use crate::units::{count, time, value};
use crate::{Plot, Report};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const SPARKLINE_WIDTH: usize = 16;
/// Positive values that span this ratio are drawn on a log scale.
const LOG_RATIO: f64 = 1000.0;
const MOST_SHOWN: usize = 30;
const LONGEST_MESSAGE: usize = 400;

fn sparkline(plot: &Plot) -> String {
    let bars = plot.shape.len().min(SPARKLINE_WIDTH);
    let picked = (0..bars).map(|bar| plot.shape[bar * (plot.shape.len() - 1) / (bars - 1).max(1)]);
    // A residual may end at exactly 0, but a count that starts there needs no log scale.
    let least = plot.shape.iter().copied().filter(|&value| value > 0.0).fold(f64::MAX, f64::min);
    let is_log = plot.min >= 0.0 && plot.max / least >= LOG_RATIO;
    let height = |value: f64| if is_log { value.max(least).ln() } else { value / 2.0 };
    let (low, high) = (height(plot.min), height(plot.max));
    let bar = |value| BARS[(((height(value) - low) / (high - low) * 8.0) as usize).min(7)];
    picked.map(bar).collect::<String>() + if is_log { " log" } else { "" }
}

pub(crate) fn plots(plots: &[Plot], folds: bool) -> Table {
    let mut table =
        Table::new(&["plot", "count", "min", "mean", "max", "last", "shape"], &[3, 6, 1]);
    let (shown, folded) =
        plots.split_at(if folds { plots.len().min(MOST_SHOWN) } else { plots.len() });
    for plot in shown {
        let mut cells = vec![plot.name.clone(), count(plot.count)];
        if plot.count > 0 {
            cells.extend(
                [plot.min, plot.mean, plot.max, plot.last].map(|x| value(x, plot.unit.as_deref())),
            );
            cells.push(sparkline(plot));
        }
        table.row(if plot.non_finite.is_some() { Tone::Warning } else { Tone::Plain }, &cells);
    }
    if !folded.is_empty() {
        table.row(Tone::Aside, &[format!("({} more)", folded.len())]);
    }
    table
}

impl Report {
    /// A line for each diverged plot, error and warning. With `folds`, only for the first few.
    pub fn notices(&self, folds: bool) -> Vec<(Tone, String)> {
        let mut notices = Vec::new();
        for plot in &self.plots {
            notices.extend(plot.non_finite.as_ref().map(|bad| {
                let (first, sample, at, total) = (&bad.first, bad.first_sample, time(bad.first_ns), bad.count);
                (Tone::Bad, format!("plot {}: first {first} at sample {sample}, after {at} ({total} not finite)", plot.name))
            }));
        }
        let mut logs: Vec<_> = self.logs.iter().collect();
        logs.sort_by_key(|log| (log.level != "error", log.first_ns));
        for log in logs {
            let text = log.text.as_deref().unwrap_or("other messages");
            let text = clipped(text, if folds { LONGEST_MESSAGE } else { usize::MAX });
            let repeats =
                if log.count > 1 { format!(", {} times", log.count) } else { String::new() };
            let notice = format!(
                "{} after {}: {text} ({}:{}{repeats})",
                log.level,
                time(log.first_ns),
                log.file,
                log.line
            );
            notices.push((if log.level == "error" { Tone::Bad } else { Tone::Warning }, notice));
        }
        if folds && notices.len() > MOST_SHOWN {
            let more = notices.split_off(MOST_SHOWN).len();
            notices.push((Tone::Aside, format!("({more} more)")));
        }
        if self.calls_without_row > 0 {
            let calls = count(self.calls_without_row);
            notices.push((
                Tone::Warning,
                format!("the call tree is full: {calls} calls count as time in their parents"),
            ));
        }
        notices
    }
}
