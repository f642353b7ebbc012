//! How much two sides can differ by chance.
//!
//! This is the trimmed t-test of Yuen and Dixon, on the logarithms of the times. Logarithms, because
//! noise grows with the time. Trimmed, because a shared machine spoils the odd run, which must
//! neither raise an alarm nor drown a real one. Unlike a test on ranks, it can be sure of a large
//! change after two or three runs.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use super::sides::Sides;

/// The chance that noise alone makes any row of a comparison look slower. With few runs the
/// trimmed test errs up to two and a half times as often as it claims, which makes this 1 in 100.
const FALSE_ALARMS: f64 = 0.004;

/// The values in order, and how many to leave out at each end: a fifth.
fn sorted(values: impl Iterator<Item = f64>) -> (Vec<f64>, usize) {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let trimmed = values.len() / 5;
    (values, trimmed)
}

/// The mean without the fastest and the slowest fifth.
pub fn typical(values: &[f64]) -> f64 {
    let (values, trimmed) = sorted(values.iter().copied());
    if values.is_empty() { 0.0 } else { values[trimmed..values.len() - trimmed].mean() }
}

struct Sample {
    kept: f64,
    mean: f64,
    /// The squared deviations, with each trimmed value replaced by the nearest one that is kept.
    squares: f64,
}

impl Sample {
    fn of(times: &[f64]) -> Self {
        let (logs, trimmed) = sorted(times.iter().map(|ns| ns.ln_1p()));
        let kept = &logs[trimmed..logs.len() - trimmed];
        let clamped = logs.iter().map(|log| log.clamp(kept[0], kept[kept.len() - 1]));
        let squares = clamped.population_variance() * logs.len() as f64;
        Self { kept: kept.len() as f64, mean: kept.mean(), squares }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Noise {
    /// The growth that chance can explain, as a fraction.
    pub margin: f64,
    /// Whether the sides differ by more.
    pub is_exceeded: bool,
}

impl Noise {
    /// `None` unless each side has a run, and one has two. `tests` is the number of rows that are
    /// judged, each of which is one more chance of a false alarm.
    pub fn between(times: &Sides<Vec<f64>>, tests: usize) -> Option<Self> {
        if times.base.is_empty() || times.new.is_empty() {
            return None;
        }
        let Sides { base, new } = times.map(|times| Sample::of(times));
        let freedom = base.kept + new.kept - 2.0;
        let distribution = StudentsT::new(0.0, 1.0, freedom).ok()?;
        let variance = (base.squares + new.squares) / freedom;
        let error = (variance * (base.kept.recip() + new.kept.recip())).sqrt();
        let margin = error * distribution.inverse_cdf(1.0 - FALSE_ALARMS / tests.max(1) as f64);
        Some(Self { margin: margin.exp_m1(), is_exceeded: (new.mean - base.mean).abs() > margin })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(base: &[f64], new: &[f64], tests: usize) -> Option<Noise> {
        let ns = |ms: &[f64]| ms.iter().map(|ms| ms * 1e6).collect();
        Noise::between(&Sides { base: ns(base), new: ns(new) }, tests)
    }

    #[test]
    fn the_margin_is_that_of_the_t_table() {
        // The logarithms are 0, 0.1 and 0.2 apart, and t is 7.173 for 0.1% and 4 degrees of freedom.
        let times = [0.0, 0.1, 0.2].map(|log: f64| 100.0 * log.exp());
        let expected = (7.173 * 0.1 * (2.0_f64 / 3.0).sqrt()).exp_m1();
        assert!((noise(&times, &times, 4).unwrap().margin - expected).abs() < 1e-4);
        assert!(noise(&times, &times, 400).unwrap().margin > 3.0 * expected);
    }

    #[test]
    fn one_run_a_side_has_no_known_noise() {
        assert!(noise(&[100.0], &[400.0], 1).is_none());
        assert!(noise(&[100.0, 101.0, 99.0], &[400.0], 5).unwrap().is_exceeded);
    }
}
