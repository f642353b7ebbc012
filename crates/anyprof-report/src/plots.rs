//! The table of plots.

use crate::Plot;
use crate::table::{Table, Tone};
use crate::units::{count, values};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const MOST_BARS: usize = 16;
/// Only positive values that span this ratio may be drawn on a log scale.
const LOG_RATIO: f64 = 1000.0;
const MOST_SHOWN: usize = 30;

/// The foot of a log scale, if a linear one would flatten much of the plot. A residual needs one,
/// also if it ends at exactly 0, and a count from 1 to a million does not.
fn log_floor(plot: &Plot) -> Option<f64> {
    let positive = || plot.shape.iter().copied().filter(|&value| value > 0.0);
    let least = positive().fold(f64::MAX, f64::min);
    let flattened = positive().filter(|&value| value < plot.max / BARS.len() as f64).count();
    let spans_much = plot.min >= 0.0 && plot.max / least >= LOG_RATIO;
    (spans_much && flattened * 5 > plot.shape.len()).then_some(least)
}

/// For each stretch of a plot, given as its minimum and maximum, the one that lies further from
/// what is usual for the plot. So a spike survives however far the plot is shrunk.
pub fn peaks(stretches: &[(f64, f64)]) -> Vec<f64> {
    let mut middles: Vec<_> = stretches.iter().map(|&(min, max)| min.midpoint(max)).collect();
    middles.sort_by(f64::total_cmp);
    let usual = middles.get(middles.len() / 2).copied().unwrap_or(0.0);
    stretches.iter().map(|&(min, max)| if min.midpoint(max) < usual { min } else { max }).collect()
}

fn sparkline(plot: &Plot, most_bars: usize) -> String {
    let bars = plot.shape.len().min(most_bars);
    let extremes = |bar: usize| {
        let stretch =
            &plot.shape[bar * plot.shape.len() / bars..(bar + 1) * plot.shape.len() / bars];
        stretch.iter().fold((f64::MAX, f64::MIN), |(min, max), &x| (min.min(x), max.max(x)))
    };
    let picked = peaks(&(0..bars).map(extremes).collect::<Vec<_>>()).into_iter();
    let floor = log_floor(plot);
    // Halved, so that the span between the extremes stays finite.
    let height = |value: f64| floor.map_or(value / 2.0, |floor| value.max(floor).ln());
    let (low, high) = (height(plot.min), height(plot.max));
    let bar = |value| BARS[(((height(value) - low) / (high - low) * 8.0) as usize).min(7)];
    picked.map(bar).collect::<String>() + floor.map_or("", |_| " log")
}

pub(crate) fn table(plots: &[Plot], width: usize, folds: bool) -> Table {
    let headings = ["plot", "count", "min", "mean", "max", "last", "shape"];
    let mut table = Table::new(&headings, &[3, 1, 2, 4, 6]).ending_in_text();
    let (shown, folded) =
        plots.split_at(if folds { plots.len().min(MOST_SHOWN) } else { plots.len() });
    for plot in shown {
        let mut cells = vec![plot.name.clone(), count(plot.count)];
        if plot.count > 0 {
            let figures = [plot.min, plot.mean, plot.max, plot.last];
            cells.extend(values(figures, (plot.min, plot.max), plot.unit.as_deref()));
            cells.push(sparkline(plot, MOST_BARS.min(width / 6)));
        }
        table.row(if plot.non_finite.is_some() { Tone::Warning } else { Tone::Plain }, &cells);
    }
    if !folded.is_empty() {
        table.row(Tone::Aside, &[format!("({} more)", folded.len())]);
    }
    table
}

#[test]
fn a_residual_gets_a_log_scale_and_a_count_does_not() {
    let drawn = |sample: fn(f64) -> f64| {
        let shape: Vec<_> = (0..8).map(|step| sample(step.into())).collect();
        let (min, max) = (shape[0].min(shape[7]), shape[0].max(shape[7]));
        sparkline(&Plot { min, max, shape, ..Plot::default() }, MOST_BARS)
    };
    assert_eq!(drawn(|step| 0.1f64.powf(step)), "█▇▆▅▄▃▂▁ log");
    assert_eq!(drawn(|step| 1.0 + 1e6 * step), "▁▂▃▄▅▆▇█");
    assert_eq!(drawn(|step| f64::MAX / 4.0 * (3.5 - step)), "█▇▆▅▄▃▂▁");
}
