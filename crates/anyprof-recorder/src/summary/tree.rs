//! Turns the figures of places into the rows of a call tree.
//!
//! Busy times are worked out from the leaves up. A row's total is its own time plus the totals of
//! the children that ran inside it. So time in a recursive call, or in a stolen task, leaves the
//! rows that it happened to run in, and each moment of each thread counts once.
//!
//! Wall times come from the busy times, divided by how many threads the
//! [coverage](crate::coverage) shows in the row at once.

use std::collections::BTreeMap;

use anyprof_core::Kind;
use anyprof_report::units::portion;
use anyprof_report::{CpuTime, Estimate, Polls, Row, RowKind};
use foldhash::HashMap;

use crate::clocks::Window;
use crate::coverage::{Coverage, Ruler};
use crate::labels::row_for;
use crate::lifetimes::Lifetimes;
use crate::places::PlaceId;
use crate::storage::Sparse;
use crate::threads::Shares;
use crate::zones::calls::{CallTable, Calls};

/// What the rows are made from.
pub(super) struct Sources<'a> {
    pub zones: &'a CallTable,
    pub lifetimes: &'a Sparse<Lifetimes>,
    pub shares: &'a HashMap<usize, Shares>,
    pub window: Window,
}

/// A finished row, with what its parent needs to know of it.
struct Finished<'a> {
    id: PlaceId,
    row: Row,
    coverage: &'a Coverage,
    /// The length of the calls that ran directly inside the parent, and its part of their total.
    nested: i128,
    nested_total: i128,
    is_adopted: bool,
}

/// By the index of their parent: its children, the latest first.
type Families<'a> = BTreeMap<usize, Vec<Finished<'a>>>;

pub(super) struct CallTree {
    /// Parents first.
    pub rows: Vec<Row>,
    pub places: Vec<PlaceId>,
    /// The time in which some root was open.
    pub wall_ns: u64,
}

impl Sources<'_> {
    pub fn call_tree(&self) -> CallTree {
        let no_calls = Calls::default();
        let in_use = self.zones.rows.iter().map(|(index, _)| index);
        let last = in_use.chain(self.lifetimes.iter().map(|(index, _)| index)).max();
        let mut families = Families::new();
        for index in (0..last.map_or(0, |last| last + 1)).rev() {
            let id = PlaceId::from_index(index);
            let calls = self.zones.rows.get(index).unwrap_or(&no_calls);
            let children = families.get(&index).map_or(&[][..], Vec::as_slice);
            let has_calls =
                calls.count() > 0 || calls.sum > 0 || self.lifetimes.get(index).is_some();
            if let Some(place) = id.get().filter(|_| has_calls || !children.is_empty()) {
                let finished =
                    self.finish(id, row_for(place.site, kind(place.site.kind)), calls, children);
                families.entry(place.parent.index()).or_default().push(finished);
            }
        }
        let roots = families.remove(&PlaceId::ROOT.index()).unwrap_or_default();
        let longest = roots.iter().map(|root| root.row.wall_ns).max().unwrap_or(0);
        let wall_ns = self.covered_ns(&roots, None).min(self.window.elapsed_ns()).max(longest);

        let mut tree = CallTree { rows: Vec::new(), places: Vec::new(), wall_ns };
        let mut pending = roots;
        while let Some(Finished { id, row, .. }) = pending.pop() {
            let mut children = families.remove(&id.index()).unwrap_or_default();
            fit_under(&row, &mut children);
            pending.extend(children);
            tree.rows.push(row);
            tree.places.push(id);
        }
        tree
    }

    fn finish<'a>(
        &'a self,
        id: PlaceId,
        mut row: Row,
        calls: &'a Calls,
        children: &[Finished<'_>],
    ) -> Finished<'a> {
        let window = self.window;
        let lifetimes = self.lifetimes.get(id.index());
        if let Some(range) = lifetimes.filter(|_| row.kind == RowKind::Range) {
            let (row, coverage) = (range.row(RowKind::Range, window), &range.coverage);
            return Finished { id, row, coverage, nested: 0, nested_total: 0, is_adopted: true };
        }
        row.recursive = id.is_recursive();
        let inside = calls.guests + children.iter().map(|child| child.nested).sum::<i128>();
        let mut sum = calls.sum + if row.recursive { 0 } else { calls.pace.correction() };
        // The children of a call that was cut short still took their time.
        if calls.cut_short > 0 || calls.pace.untimed > 0 {
            sum = sum.max(inside);
        }
        let total = sum - inside + children.iter().map(|child| child.nested_total).sum::<i128>();
        let paused = calls.paused.clamp(0, (sum - inside).max(0));
        (row.total_ns, row.paused_ns) = (window.ns(total), window.ns(paused));
        row.self_ns = window.ns(sum - inside - paused);
        self.describe_calls(&mut row, id, calls);
        self.describe_wall_time(&mut row, calls, window.ns(sum - calls.repeated), children);
        if let Some(future) = lifetimes {
            describe_future(&mut row, calls, future, window);
        }

        let outermost = (calls.sum - calls.repeated) as f64;
        let is_adopted = calls.adopted > 0;
        let of_nested = |ticks: i128| match is_adopted {
            true => (ticks as f64 * (calls.nested() as f64 / outermost).clamp(0.0, 1.0)) as i128,
            false => ticks,
        };
        let (nested, nested_total) = (of_nested(sum - calls.repeated), of_nested(total));
        Finished { id, row, coverage: &calls.coverage, nested, nested_total, is_adopted }
    }

    fn describe_calls(&self, row: &mut Row, id: PlaceId, calls: &Calls) {
        let window = self.window;
        (row.calls, row.unfinished) = (calls.count().max(calls.unfinished), calls.unfinished);
        (row.allocations, row.allocated_bytes) = (calls.allocations, calls.allocated_bytes);
        calls.durations.describe(row, calls.slowest.ticks, window);
        row.slowest = calls.slowest.describe(window);
        row.amounts = calls.amounts.describe();
        let shares = self.shares.get(&id.index());
        row.by_thread = shares.map(|shares| shares.describe(row.total_ns)).unwrap_or_default();
        row.threads = row.by_thread.iter().map(|share| share.threads).sum::<u64>().max(1);
        let is_long = calls.cpu_measured > 0;
        let measured_ns = window.ns(calls.cpu_measured);
        row.cpu =
            is_long.then(|| CpuTime { measured_ns, on_cpu_ns: calls.cpu_ns.min(measured_ns) });
        row.estimate = (calls.pace.untimed > 0).then(|| Estimate {
            untimed_calls: calls.pace.untimed,
            cheap_calls: calls.pace.on_passes,
            error_ns: window.ns(calls.pace.error()),
        });
    }

    /// `inclusive_ns` is the busy time with the tasks that were stolen meanwhile.
    fn describe_wall_time(
        &self,
        row: &mut Row,
        calls: &Calls,
        inclusive_ns: u64,
        children: &[Finished<'_>],
    ) {
        // The rows of a cycle hold each other, so their inclusive times would not fit in a tree.
        let busy_ns = if row.recursive { row.total_ns } else { inclusive_ns };
        // An open zone counts up to when its thread was visited, which is just before each report.
        row.wall_ns = busy_ns.min(self.window.elapsed_ns());
        if row.threads > 1 {
            let coverage = [&calls.coverage];
            let extent = Ruler::new(coverage, self.window.since).measure(coverage);
            let busiest = row.imbalance().map_or(0, |(thread, _)| thread.busy_ns);
            let wall_ns = (busy_ns as f64 * extent.wall_per_busy().unwrap_or(0.0)) as u64;
            row.wall_ns = wall_ns.max(busiest).min(self.window.elapsed_ns());
            if extent.error > 0.0 {
                let error_ns = (3.0 * extent.error * row.wall_ns as f64) as u64;
                let estimate = row.estimate.get_or_insert_default();
                estimate.error_ns = estimate.error_ns.max(error_ns);
            }
        }
        row.self_wall_ns = portion(row.wall_ns, row.self_ns, busy_ns).min(row.wall_ns);
        if children.iter().any(|child| child.is_adopted) {
            let covered_ns = self.covered_ns(children, Some(&calls.coverage));
            row.self_wall_ns = row.self_wall_ns.min(row.wall_ns.saturating_sub(covered_ns));
        }
    }

    /// The time in which at least one of these siblings was open, and so was `parent` if given.
    fn covered_ns(&self, siblings: &[Finished<'_>], parent: Option<&Coverage>) -> u64 {
        let all = || siblings.iter().map(|sibling| sibling.coverage);
        let ruler = Ruler::new(all().chain(parent), self.window.since);
        let one_by_one: f64 = all().map(|coverage| ruler.measure([coverage]).union).sum();
        let mut together = ruler.measure(all()).union;
        if parent.is_some() {
            together += ruler.measure(parent).union - ruler.measure(all().chain(parent)).union;
        }
        let walls: f64 = siblings.iter().map(|sibling| sibling.row.wall_ns as f64).sum();
        (if one_by_one > 0.0 { walls * together / one_by_one } else { walls }) as u64
    }
}

fn kind(kind: Kind) -> RowKind {
    match kind {
        Kind::LockWait => RowKind::LockWait,
        Kind::Range | Kind::FutureRange => RowKind::Range,
        _ => RowKind::Zone,
    }
}

/// Makes a row of polls into one of futures.
fn describe_future(row: &mut Row, polls: &Calls, future: &Lifetimes, window: Window) {
    let lives = future.row(RowKind::Future, window);
    // A `tracing` span is also entered to drop its future, which is no poll.
    let count = polls.count().saturating_sub(future.ended_in_unknown_way);
    row.polls = Some(Polls { count, busy_ns: row.total_ns, longest_ns: row.max_ns });
    // Such a span's first poll comes as a plain zone, and some have not had a second one.
    let entered_once = (polls.count().saturating_sub(polls.polls)).saturating_sub(future.begun);
    (row.kind, row.calls) = (RowKind::Future, lives.calls + entered_once);
    (row.unfinished, row.cancelled, row.slowest) =
        (lives.unfinished, lives.cancelled, lives.slowest);
    (row.p50_ns, row.p95_ns, row.p99_ns) = (lives.p50_ns, lives.p95_ns, lives.p99_ns);
    row.max_ns = lives.max_ns;
}

/// Sets the depth of the children, and trims their estimates to what is known of the parent.
fn fit_under(parent: &Row, children: &mut [Finished<'_>]) {
    let is_untimed = |row: &Row| row.estimate.as_ref().is_some_and(|it| it.untimed_calls > 0);
    let sum_of = |untimed: bool| {
        let nested = children.iter().filter(|child| !child.is_adopted);
        let alike = nested.filter(|child| is_untimed(&child.row) == untimed);
        alike.map(|child| child.row.total_ns).fold(0, u64::saturating_add)
    };
    let (room, estimated) = (parent.total_ns.saturating_sub(sum_of(false)), sum_of(true));
    for Finished { row, is_adopted, .. } in children {
        row.depth = parent.depth + 1;
        if *is_adopted {
            continue;
        }
        if is_untimed(row) && estimated > room {
            let busy = row.by_thread.iter_mut().map(|share| &mut share.busy_ns);
            let times =
                [&mut row.total_ns, &mut row.self_ns, &mut row.wall_ns, &mut row.self_wall_ns];
            times.into_iter().chain(busy).for_each(|ns| *ns = portion(*ns, room, estimated));
        }
        row.wall_ns = row.wall_ns.min(parent.wall_ns);
        row.self_wall_ns = row.self_wall_ns.min(row.wall_ns);
        if let Some(estimate) = &mut row.estimate {
            let furthest = row.total_ns.max(parent.total_ns.saturating_sub(row.total_ns));
            estimate.error_ns = estimate.error_ns.min(furthest + parent.error_ns());
        }
    }
}
