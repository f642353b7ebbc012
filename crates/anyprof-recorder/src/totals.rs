//! Merges threads into a report.

use std::hint::black_box;
use std::sync::{LazyLock, Mutex};

use anyprof_core::{Kind, Site};
use anyprof_host::clock::{self, Scale};
use anyprof_host::lock;
use anyprof_report::Report;

use crate::plots::Plots;
use crate::tree::Tree;
use crate::{RUN, RecorderThread, gpu, logs, output};

static FINISHED: LazyLock<Mutex<Totals>> = LazyLock::new(Mutex::default);

/// The sum of some threads.
#[derive(Clone, Default)]
pub struct Totals {
    threads: u64,
    zones: Tree,
    ranges: Tree,
    frames: Tree,
    plots: Plots,
}

pub(crate) fn retire(thread: &RecorderThread) {
    lock(&FINISHED).add(thread);
}

impl Totals {
    /// The threads that have had their last flush.
    pub fn of_finished_threads() -> Self {
        lock(&FINISHED).clone()
    }

    /// Adds one more.
    pub fn add(&mut self, thread: &RecorderThread) {
        let now = clock::ticks();
        self.threads += u64::from(thread.is_in_use);
        self.zones.merge(&thread.zones, now);
        self.ranges.merge(&thread.ranges, now);
        self.frames.merge(&thread.frames, now);
        self.plots.merge(&thread.plots);
    }

    /// The report of these threads, with the logs and GPU zones of the whole process.
    pub fn into_report(self) -> Report {
        let elapsed_ns = clock::elapsed_ns();
        let scale = Scale::measure();
        let rows = |tree: &Tree| tree.rows(|ticks| scale.ns(ticks));
        Report {
            program: output::program(),
            host: output::host(),
            pid: std::process::id(),
            rank: RUN
                .get()
                .and_then(|run| run.rank)
                .filter(|rank| !rank.alone)
                .map(|rank| rank.index),
            elapsed_ns,
            threads: self.threads,
            zone_cost_ns: scale.ns(zone_cost()),
            calls_without_row: self.zones.calls_without_row,
            zones: rows(&self.zones),
            gpu: gpu::streams(),
            ranges: rows(&self.ranges),
            frames: rows(&self.frames),
            plots: self.plots.plots(scale),
            logs: logs::all(),
        }
    }
}

/// The ticks that recording one zone takes here: the best of a few short trials.
fn zone_cost() -> u64 {
    const ZONES: u64 = 200;
    static SITE: Site = Site::new(Kind::Zone, "", "", "", 0);
    let mut tree = Tree::default();
    let trial = |_| {
        let start = clock::ticks();
        for _ in 0..ZONES {
            black_box(&mut tree).enter(&SITE, clock::ticks);
            black_box(&mut tree).exit(clock::ticks());
        }
        clock::ticks().saturating_sub(start) / ZONES
    };
    (0..5).map(trial).min().unwrap_or(0)
}
