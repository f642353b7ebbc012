//! The running statistics of one plot, in bounded memory.
//!
//! Arithmetic on floats has to be shielded from the program's traps, which takes some time. So
//! samples wait as they came, and are summed up a batch at a time.

use anyprof_core::{Site, Value};
use anyprof_host::as_internal;
use anyprof_report::{NonFinite, Plot, peaks};

use crate::clocks::Window;
use crate::storage::{Merge, push};

const BATCH: usize = 32;
/// The most stretches that are kept to draw a plot's shape.
const MOST_STRETCHES: usize = 128;
/// A power of two, so exact, by which samples are divided to keep their sum finite while a solver
/// blows up.
const SUM_SCALE: f64 = (1u64 << 48) as f64;

/// Some samples that follow each other.
#[derive(Clone, Copy)]
struct Stretch {
    begin: u64,
    count: u64,
    min: f64,
    max: f64,
}

impl Merge for Stretch {
    fn merge(&mut self, other: Self) {
        self.count += other.count;
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
    }
}

#[derive(Clone, Copy)]
struct Diverged {
    at: u64,
    value: f64,
    finite_before: u64,
    count: u64,
}

#[derive(Clone)]
pub(crate) struct Samples {
    site: &'static Site,
    waiting: Vec<(u64, Value)>,
    count: u64,
    scaled_sum: f64,
    last: (u64, f64),
    stretches: Vec<Stretch>,
    /// How many samples a stretch may hold.
    stretch_length: u64,
    diverged: Option<Diverged>,
}

impl Samples {
    pub fn new(site: &'static Site) -> Self {
        Self {
            site,
            waiting: Vec::new(),
            count: 0,
            scaled_sum: 0.0,
            last: (0, 0.0),
            stretches: Vec::new(),
            stretch_length: 1,
            diverged: None,
        }
    }

    #[inline]
    pub fn add(&mut self, now: u64, value: Value) {
        push(&mut self.waiting, (now, value));
        if self.waiting.len() == BATCH {
            as_internal(|| self.sum_up());
        }
    }

    pub fn sum_up(&mut self) {
        for index in 0..self.waiting.len() {
            let (at, value) = self.waiting[index];
            let value = value.to_f64();
            if value.is_finite() {
                self.count += 1;
                self.scaled_sum += value / SUM_SCALE;
                self.last = (at, value);
                self.append(Stretch { begin: at, count: 1, min: value, max: value });
            } else {
                let first = Diverged { at, value, finite_before: self.count, count: 0 };
                self.diverged.get_or_insert(first).count += 1;
            }
        }
        self.waiting.clear();
    }

    #[inline]
    fn append(&mut self, stretch: Stretch) {
        match self.stretches.last_mut() {
            Some(last) if last.count + stretch.count <= self.stretch_length => last.merge(stretch),
            _ => self.stretches.push(stretch),
        }
        while self.stretches.len() > MOST_STRETCHES {
            self.stretch_length *= 2;
            self.join_neighbours();
        }
    }

    #[cold]
    fn join_neighbours(&mut self) {
        self.stretches.dedup_by(|later, earlier| {
            let fits = earlier.count + later.count <= self.stretch_length;
            if fits {
                earlier.merge(*later);
            }
            fits
        });
    }

    pub fn describe(&self, window: Window) -> Plot {
        let mut plot = Plot {
            name: self.site.name.to_owned(),
            domain: self.site.domain.map(str::to_owned),
            unit: self.site.unit.symbol().map(str::to_owned),
            count: self.count,
            non_finite: self.diverged.map(|diverged| NonFinite {
                count: diverged.count,
                first: diverged.value.to_string(),
                first_sample: diverged.finite_before + 1,
                first_ns: window.at_ns(diverged.at),
            }),
            ..Plot::default()
        };
        if self.count > 0 {
            let extremes: Vec<_> = self.stretches.iter().map(|part| (part.min, part.max)).collect();
            plot.min = extremes.iter().fold(f64::MAX, |min, part| min.min(part.0));
            plot.max = extremes.iter().fold(f64::MIN, |max, part| max.max(part.1));
            plot.mean = (self.scaled_sum / self.count as f64 * SUM_SCALE).clamp(plot.min, plot.max);
            plot.last = self.last.1;
            plot.shape = peaks(&extremes);
        }
        plot
    }
}

impl Merge for Samples {
    fn merge(&mut self, other: Self) {
        self.stretch_length = self.stretch_length.max(other.stretch_length);
        let mut stretches = std::mem::take(&mut self.stretches);
        stretches.extend(other.stretches);
        stretches.sort_by_key(|stretch| stretch.begin);
        stretches.into_iter().for_each(|stretch| self.append(stretch));

        let later = |theirs: Diverged| Diverged {
            finite_before: theirs.finite_before + self.count,
            ..theirs
        };
        let both = self.diverged.into_iter().chain(other.diverged.map(later));
        let count = both.clone().map(|side| side.count).sum();
        self.diverged = both.min_by_key(|side| side.at).map(|first| Diverged { count, ..first });
        self.count += other.count;
        self.scaled_sum += other.scaled_sum;
        if other.last.0 >= self.last.0 {
            self.last = other.last;
        }
    }
}
