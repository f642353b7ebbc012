//! Running statistics of plots, in bounded memory.

use anyprof_core::Site;
use anyprof_host::clock::Scale;
use anyprof_host::{PerName, grown_to};
use anyprof_report::{NonFinite, Plot};

/// The most samples that are kept to draw a plot's shape.
const SHAPE_SAMPLES: usize = 128;

#[derive(Clone, Copy, Default)]
struct Sample {
    ticks: u64,
    value: f64,
}

#[derive(Clone, Copy)]
struct Diverged {
    first: Sample,
    first_index: u64,
    count: u64,
}

#[derive(Clone)]
struct Series {
    site: &'static Site,
    count: u64,
    min: f64,
    max: f64,
    /// Of the samples divided by [`Series::SUM_SCALE`].
    sum: f64,
    last: Sample,
    /// Every sample whose index has none of the bits of `skip_mask`.
    shape: Vec<Sample>,
    skip_mask: u64,
    diverged: Option<Diverged>,
}

impl Series {
    /// A power of two, so exact, which keeps the sum finite while a solver blows up.
    const SUM_SCALE: f64 = (1u64 << 48) as f64;

    fn new(site: &'static Site) -> Box<Self> {
        let (min, max, last) = (f64::MAX, f64::MIN, Sample::default());
        Box::new(Self {
            site,
            count: 0,
            min,
            max,
            sum: 0.0,
            last,
            shape: Vec::new(),
            skip_mask: 0,
            diverged: None,
        })
    }

    #[inline]
    fn add(&mut self, sample: Sample) {
        if !sample.value.is_finite() {
            let first = Diverged { first: sample, first_index: self.count, count: 0 };
            self.diverged.get_or_insert(first).count += 1;
            return;
        }
        if self.count & self.skip_mask == 0 {
            self.shape.push(sample);
            self.thin();
        }
        self.count += 1;
        self.min = self.min.min(sample.value);
        self.max = self.max.max(sample.value);
        self.sum += sample.value / Self::SUM_SCALE;
        self.last = sample;
    }

    fn thin(&mut self) {
        while self.shape.len() >= SHAPE_SAMPLES {
            self.shape = every(2, &self.shape).collect();
            self.skip_mask = self.skip_mask << 1 | 1;
        }
    }

    fn merge(&mut self, other: &Self) {
        // Both sides are thinned to one rate first, so that neither outweighs the other.
        let skip_mask = self.skip_mask.max(other.skip_mask);
        let step = |side: &Self| ((skip_mask + 1) / (side.skip_mask + 1)) as usize;
        let phase = (self.count & skip_mask) + other.count > skip_mask || self.count == 0;
        let theirs = every(step(other), &other.shape).filter(|_| phase);
        self.shape = every(step(self), &self.shape).chain(theirs).collect();
        self.shape.sort_by_key(|sample| sample.ticks);
        self.skip_mask = skip_mask;
        self.thin();

        self.count += other.count;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.sum += other.sum;
        if other.last.ticks >= self.last.ticks {
            self.last = other.last;
        }
        let both = self.diverged.into_iter().chain(other.diverged);
        let count = both.clone().map(|side| side.count).sum();
        self.diverged =
            both.min_by_key(|side| side.first.ticks).map(|first| Diverged { count, ..first });
    }

    fn plot(&self, scale: Scale) -> Plot {
        let mut plot = Plot {
            name: self.site.name.to_owned(),
            domain: self.site.domain.map(str::to_owned),
            unit: self.site.unit.symbol().map(str::to_owned),
            count: self.count,
            non_finite: self.diverged.map(|diverged| NonFinite {
                count: diverged.count,
                first: diverged.first.value.to_string(),
                first_sample: diverged.first_index + 1,
                first_ns: scale.since_start(diverged.first.ticks),
            }),
            ..Plot::default()
        };
        if self.count > 0 {
            (plot.min, plot.max, plot.last) = (self.min, self.max, self.last.value);
            plot.mean = (self.sum / self.count as f64 * Self::SUM_SCALE).clamp(self.min, self.max);
            let lacks_last = self.skip_mask > 0;
            plot.shape = self
                .shape
                .iter()
                .chain(lacks_last.then_some(&self.last))
                .map(|sample| sample.value)
                .collect();
        }
        plot
    }
}

fn every(step: usize, samples: &[Sample]) -> impl Iterator<Item = Sample> {
    samples.iter().copied().step_by(step)
}

/// The plots of one thread, or of several merged, in order of first use.
#[derive(Clone, Default)]
pub(crate) struct Plots(Vec<Option<Box<Series>>>);

impl Plots {
    #[inline]
    pub fn add(&mut self, site: &'static Site, value: f64, ticks: u64) {
        static INDICES: PerName<(usize, &Site)> = PerName::new();
        let &(index, first_site) = INDICES.get_or_init(site, |index| (index, site));
        self.series(index, first_site).add(Sample { ticks, value });
    }

    #[inline]
    fn series(&mut self, index: usize, site: &'static Site) -> &mut Series {
        grown_to(&mut self.0, index).get_or_insert_with(|| Series::new(site))
    }

    pub fn merge(&mut self, other: &Self) {
        for (index, series) in other.0.iter().enumerate() {
            if let Some(series) = series {
                self.series(index, series.site).merge(series);
            }
        }
    }

    pub fn plots(&self, scale: Scale) -> Vec<Plot> {
        self.0.iter().flatten().map(|series| series.plot(scale)).collect()
    }
}
