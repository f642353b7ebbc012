//! Finds the ranks that the others wait for.
//!
//! Ranks that meet at barriers all take equally long, so the longest run says nothing, and the rank
//! with the most time in a barrier is a victim. The straggler is the rank that *works* longest: its
//! run, less its waits. A wait is a site whose self time evens out the ranks' differences.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};

use crate::aligned::{Paths, Process, Section, SiteId};

/// Differences under this share of the run are not worth a word.
const NOTABLE: f64 = 0.05;
const LEAST_NOTABLE_NS: f64 = 1e6;
/// The straggler spends less than this share of the others' time in a pure wait.
const HARDLY: f64 = 0.1;
/// And less than this in one that also moves data.
const LITTLE: f64 = 0.25;
/// With two ranks, a wait and the work that it waits for can look alike. These names then decide.
const WAITING_WORDS: [&str; 14] = [
    "barrier",
    "wait",
    "idle",
    "sync",
    "mpi_",
    "reduce",
    "gather",
    "bcast",
    "broadcast",
    "alltoall",
    "recv",
    "receive",
    "halo",
    "exchange",
];

#[derive(Default)]
pub struct Balance {
    /// The sites in which ranks wait for each other.
    pub waits: HashSet<SiteId>,
    /// Indices of processes, worst first.
    pub stragglers: Vec<usize>,
    /// For how long the worst one works.
    pub worst_ns: f64,
    /// For how long the median rank works.
    pub usual_ns: f64,
}

/// A site that may be a wait, with its self time on each rank.
struct Candidate {
    site: SiteId,
    is_named: bool,
    /// Its self time may then hide a wait that has no zone.
    has_children: bool,
    times: Vec<f64>,
    least: f64,
    most: f64,
}

impl Candidate {
    fn is_pure(&self) -> bool {
        self.least < HARDLY * self.most
    }

    /// How the ranks that spend long in it compare with half of all ranks.
    fn long_ranks(&self) -> Ordering {
        let long = self.times.iter().filter(|&&ns| ns > self.least.midpoint(self.most)).count();
        (2 * long).cmp(&self.times.len())
    }

    /// Ranks that merely divide their work differently show none of these signs.
    fn looks_like_a_wait(&self) -> bool {
        let is_short_for_few = match self.has_children {
            true => self.long_ranks().is_ge(),
            false => self.long_ranks().is_gt() && self.least < LITTLE * self.most,
        };
        self.is_named || self.is_pure() || is_short_for_few
    }

    /// The lower, the surer: most ranks spend long in a wait, and one hardly any time.
    fn doubt(&self) -> impl Ord + use<> {
        let floor = (1e6 * self.least / self.most) as u32;
        (!self.is_named, !self.is_pure(), self.long_ranks().is_lt(), !self.has_children, floor)
    }
}

fn candidates(paths: &Paths, ranks: &[Process], least_spread_ns: f64) -> Vec<Candidate> {
    let mut by_site = BTreeMap::<SiteId, Vec<(usize, f64)>>::new();
    for (rank, process) in ranks.iter().enumerate() {
        for figures in &process.figures {
            if paths.site(figures.path).section == Section::Zones {
                let times = by_site.entry(paths.all[figures.path].site).or_default();
                match times.last_mut() {
                    Some((last, ns)) if *last == rank => *ns += figures.self_wall as f64,
                    _ => times.push((rank, figures.self_wall as f64)),
                }
            }
        }
    }
    let callers: HashSet<_> =
        paths.all.iter().filter_map(|path| Some(paths.all[path.parent?].site)).collect();
    let candidate = |(site, present): (SiteId, Vec<(usize, f64)>)| {
        let name = paths.sites[site].name.as_deref().unwrap_or_default();
        let name = name.to_lowercase().replace("async", "");
        let is_named = WAITING_WORDS.iter().any(|word| name.contains(word));
        // All ranks take part in a collective. Where they poll instead, the late one need not.
        let quorum = if is_named { ranks.len().div_ceil(2) } else { ranks.len() };
        if present.len() < quorum {
            return None;
        }
        let mut times = vec![0.0; ranks.len()];
        for (rank, ns) in present {
            times[rank] = ns;
        }
        let least = times.iter().copied().fold(f64::MAX, f64::min);
        let most = times.iter().copied().fold(0.0, f64::max);
        let has_children = callers.contains(&site);
        Some(Candidate { site, is_named, has_children, times, least, most })
            .filter(|it| most - least > least_spread_ns && it.looks_like_a_wait())
    };
    by_site.into_iter().filter_map(candidate).collect()
}

/// The sum of the squared distances from the mean.
fn scatter(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|value| (value - mean).powi(2)).sum()
}

impl Balance {
    pub fn of(paths: &Paths, ranks: &[Process]) -> Self {
        if ranks.len() < 2 {
            return Self::default();
        }
        let mut work: Vec<_> = ranks.iter().map(|rank| rank.elapsed_ns as f64).collect();
        let notable_ns = (NOTABLE * work.iter().copied().fold(0.0, f64::max)).max(LEAST_NOTABLE_NS);

        // Several small waits may add up to a notable one.
        let mut candidates = candidates(paths, ranks, notable_ns / 10.0);
        candidates.sort_by_cached_key(|it| (it.most - it.least < notable_ns, it.doubt()));
        let mut waits = HashSet::new();
        for Candidate { site, times, .. } in candidates {
            // Taking out a wait uncovers differences. Taking out work hides them again.
            let without: Vec<_> = work.iter().zip(&times).map(|(work, ns)| work - ns).collect();
            if scatter(&without) - scatter(&work) > scatter(&times) / 2.0 {
                work = without;
                waits.insert(site);
            }
        }

        let mut order: Vec<_> = (0..ranks.len()).collect();
        order.sort_by(|&one, &other| work[other].total_cmp(&work[one]));
        let (worst_ns, usual_ns) = (work[order[0]], work[order[order.len() / 2]]);
        let is_notable = worst_ns - usual_ns > notable_ns;
        order.retain(|&rank| is_notable && work[rank] > usual_ns + 0.75 * (worst_ns - usual_ns));
        Self { waits, stragglers: order, worst_ns, usual_ns }
    }
}
