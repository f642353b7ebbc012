//! What is said after a row's figures, where there is something to say.

use std::cmp::Reverse;

use crate::text::shortened;
use crate::tree::{LEAST_SPIKE_NS, Tree};
use crate::units::{bytes, quantity, share, time, value};
use crate::{Amount, Row, RowKind};

/// The most rows whose slowest call is pointed out although it has no text.
const MOST_SPIKES: usize = 3;
const LONGEST_TEXT: usize = 60;

pub(super) struct Remarks<'a> {
    rows: &'a [Row],
    tree: &'a Tree<'a>,
    spikes: Vec<usize>,
}

/// Whether a row's times are marked as estimates. A sampled wall time is, if it may be 5% off.
pub(super) fn is_rough(row: &Row) -> bool {
    row.estimate.as_ref().is_some_and(|it| it.untimed_calls > 0 || it.error_ns > row.wall_ns / 20)
}

impl<'a> Remarks<'a> {
    pub fn new(
        rows: &'a [Row],
        tree: &'a Tree<'a>,
        shown: impl Iterator<Item = usize>,
        folds: bool,
    ) -> Self {
        let is_spike = |row: &Row| row.max_ns / 10 > row.p50_ns && row.max_ns > LEAST_SPIKE_NS;
        let mut spikes: Vec<_> = shown.filter(|&row| is_spike(&rows[row])).collect();
        spikes.sort_by_key(|&row| Reverse(rows[row].max_ns));
        spikes.truncate(if folds { MOST_SPIKES } else { usize::MAX });
        Self { rows, tree, spikes }
    }

    pub fn about(&self, index: usize) -> String {
        let row = &self.rows[index];
        let mut remarks: Vec<_> = row.amounts.iter().map(|it| amount(it, row.wall_ns)).collect();
        remarks.extend(is_rough(row).then(|| format!("estimate ±{}", time(row.error_ns()))));
        let was_paused = row.paused_ns > row.total_ns / 100;
        remarks.extend(was_paused.then(|| format!("paused for {}", time(row.paused_ns))));
        remarks.extend(self.threads(index));
        remarks.extend(self.waiting(index));
        remarks.extend(self.slowest(index));
        remarks.join("; ")
    }

    fn threads(&self, index: usize) -> Option<String> {
        let row = &self.rows[index];
        if row.threads < 2 || row.kind == RowKind::Range {
            return None;
        }
        let parent = self.tree.parents[index].map(|parent| &self.rows[parent]);
        // Which thread polls a future is the executor's business, and the parent may have said it.
        let is_news = |name: &str, ratio: f64| {
            let said = parent.and_then(Row::imbalance).filter(|(thread, _)| thread.name == name);
            parent.is_none_or(|parent| parent.kind != RowKind::Future)
                && row.kind != RowKind::Future
                && said.is_none_or(|(_, parents_ratio)| ratio > 1.1 * parents_ratio)
        };
        let busy = format!("busy {}", time(row.total_ns));
        match row.imbalance() {
            Some((thread, ratio)) if is_news(&thread.name, ratio) => {
                let name = shortened(&thread.name, LONGEST_TEXT);
                Some(format!("{busy}; {name} has {ratio:.2}x the mean"))
            }
            _ => (row.total_ns / 21 > row.wall_ns / 20).then_some(busy),
        }
    }

    /// Only for the row that does the waiting, and not for all those around it.
    fn waiting(&self, index: usize) -> Option<String> {
        let row = &self.rows[index];
        let cpu = row.cpu.as_ref().filter(|cpu| cpu.measured_ns >= row.total_ns / 2)?;
        let off_cpu = 1.0 - cpu.on_cpu_ns as f64 / cpu.measured_ns as f64;
        let own = row.self_wall_ns as f64 / row.wall_ns as f64;
        (off_cpu > 0.5 && own > off_cpu / 2.0 && row.kind != RowKind::LockWait)
            .then(|| format!("on the CPU {}", share(cpu.on_cpu_ns, cpu.measured_ns)))
    }

    fn slowest(&self, index: usize) -> Option<String> {
        let row = &self.rows[index];
        // With several threads the number alone says little, since each counts its own.
        let is_spike = self.spikes.contains(&index) && row.threads == 1;
        slowest(row, is_spike).filter(|_| row.kind != RowKind::Future)
    }
}

/// What is said in the table of futures.
pub(super) fn about_future(rows: &[Row], tree: &Tree<'_>, index: usize) -> String {
    let longest_poll = |row: usize| rows[row].polls.as_ref().map_or(0, |polls| polls.longest_ns);
    let in_child_ns = tree.children(index).iter().map(|&child| longest_poll(child)).max();
    // Only the innermost future of a long poll is to blame for it.
    let least_ns = (10 * LEAST_SPIKE_NS).max(in_child_ns.unwrap_or(0).saturating_mul(2));
    let blocks = longest_poll(index) > least_ns;
    let blocking = blocks.then(|| format!("longest poll {}", time(longest_poll(index))));
    blocking.into_iter().chain(slowest(&rows[index], false)).collect::<Vec<_>>().join("; ")
}

/// Names the slowest call if it has a text, or if it `is_spike`.
fn slowest(row: &Row, is_spike: bool) -> Option<String> {
    let call = row.slowest.as_ref().filter(|_| row.calls > 1)?;
    let number = format!("slowest: #{}", call.number);
    match &call.text {
        Some(text) => Some(format!("{number} \"{}\"", shortened(text, LONGEST_TEXT))),
        None => is_spike.then_some(number),
    }
}

/// A named value's rate and sum.
fn amount(Amount { name, unit, sum }: &Amount, wall_ns: u64) -> String {
    let name = shortened(name, LONGEST_TEXT);
    let rate = sum / (wall_ns as f64 / 1e9);
    match unit.as_deref() {
        None if wall_ns > 0 => format!("{}/s ({})", quantity(rate, &name), quantity(*sum, &name)),
        Some("bytes") if wall_ns > 0 && *sum >= 0.0 => {
            format!("{name} {}/s ({})", bytes(rate as u64), bytes(*sum as u64))
        }
        unit => format!("{name} {} in all", value(*sum, unit)),
    }
}
