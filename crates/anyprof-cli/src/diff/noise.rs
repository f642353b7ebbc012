//! How much two sides can differ by chance.
//!
//! There are two t-tests, and either is enough. Both take the logarithms of the times, because noise
//! grows with the time. Unlike a test on ranks, they can be sure of a large change after two or three
//! runs.
//!
//! - The trimmed test of Yuen and Dixon leaves out the odd run that a shared machine has spoiled,
//!   which must neither raise an alarm nor drown a real one.
//! - The paired test compares each run with its turn on the other side, and so cancels the slow
//!   changes in a machine's speed.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

use super::sides::Sides;

/// The chances that noise alone makes any row of a comparison look slower, in each test. With few
/// runs the trimmed test errs up to two and a half times as often as it claims, which makes their
/// sum 1 in 100.
const TRIMMED_FALSE_ALARMS: f64 = 0.002;
const PAIRED_FALSE_ALARMS: f64 = 0.005;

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

/// What one test has found, in logarithms.
struct Finding {
    difference: f64,
    margin: f64,
}

impl Finding {
    /// `None` if there are too few runs to know the noise.
    fn new(difference: f64, error: f64, freedom: f64, chance: f64) -> Option<Self> {
        let distribution = StudentsT::new(0.0, 1.0, freedom).ok()?;
        Some(Self { difference, margin: error * distribution.inverse_cdf(1.0 - chance) })
    }

    fn trimmed(times: &Sides<Vec<f64>>, chance: f64) -> Option<Self> {
        let Sides { base, new } = times.map(|times| Sample::of(times));
        let freedom = base.kept + new.kept - 2.0;
        let variance = (base.squares + new.squares) / freedom;
        let error = (variance * (base.kept.recip() + new.kept.recip())).sqrt();
        Self::new(new.mean - base.mean, error, freedom, chance)
    }

    fn paired(Sides { base, new }: &Sides<Vec<f64>>, chance: f64) -> Option<Self> {
        let pairs = (base.len() == new.len()).then_some(base.len() as f64)?;
        let steps = || base.iter().zip(new).map(|(base, new)| new.ln_1p() - base.ln_1p());
        Self::new(steps().mean(), (steps().variance() / pairs).sqrt(), pairs - 1.0, chance)
    }

    /// Over 1 if the sides differ by more than the margin.
    fn strength(&self) -> f64 {
        self.difference.abs() / self.margin.max(f64::MIN_POSITIVE)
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
    /// `None` unless each side has a run, and one has two. The runs are in the order of their starts.
    /// `tests` is the number of rows that are judged, each of which is one more chance of a false alarm.
    pub fn between(times: &Sides<Vec<f64>>, tests: usize) -> Option<Self> {
        if times.base.is_empty() || times.new.is_empty() {
            return None;
        }
        let tests = tests.max(1) as f64;
        let trimmed = Finding::trimmed(times, TRIMMED_FALSE_ALARMS / tests)?;
        let paired = Finding::paired(times, PAIRED_FALSE_ALARMS / tests);
        let clearer = paired.filter(|it| it.strength() > trimmed.strength()).unwrap_or(trimmed);
        Some(Self { margin: clearer.margin.exp_m1(), is_exceeded: clearer.strength() > 1.0 })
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
        assert!((noise(&times, &times, 2).unwrap().margin - expected).abs() < 1e-4);
        assert!(noise(&times, &times, 200).unwrap().margin > 3.0 * expected);
    }

    #[test]
    fn one_run_a_side_has_no_known_noise() {
        assert!(noise(&[100.0], &[400.0], 1).is_none());
        assert!(noise(&[100.0, 101.0, 99.0], &[400.0], 5).unwrap().is_exceeded);
    }
}
