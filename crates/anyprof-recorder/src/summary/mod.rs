//! Makes a report from the totals.

mod tree;

use std::cmp::Reverse;

use anyprof_core::Kind;
use anyprof_report::units::portion;
use anyprof_report::{GpuStream, Report, Row, RowKind, SlowFrame, Tree};
use foldhash::HashMap;

use self::tree::{CallTree, Sources};
use crate::clocks::Window;
use crate::lifetimes::Lifetimes;
use crate::pauses;
use crate::places::PlaceId;
use crate::storage::Sparse;
use crate::totals::Totals;

/// Fills in all of `report` that is not about the process itself.
pub(crate) fn summarise(mut totals: Totals, window: Window, report: &mut Report) {
    totals.close(window.now);
    let Totals { zones, events, threads, gpu, .. } = totals;
    let (threads, shares) = threads.into_shares();
    let tree = Sources { zones: &zones, lifetimes: &events.in_tree, shares: &shares, window };
    let tree = tree.call_tree();
    let indices: HashMap<PlaceId, usize> = tree.places.iter().copied().zip(0..).collect();
    let zone_of = |place| indices.get(&place).copied();

    report.since_ns = window.at_ns(window.since);
    report.elapsed_ns = window.elapsed_ns();
    report.wall_ns = tree.wall_ns;
    report.paused_ns = window.ns(pauses::between(window.since, window.now));
    report.threads = threads;
    report.calls_without_row = zones.calls_without_row;
    report.futures = futures(&tree, &events.in_tree, window);
    report.zones = tree.rows;
    report.ranges = events.ranges.iter().map(|(_, range)| range_row(range, window)).collect();
    for (_, frames) in events.frames.iter() {
        if let Some(row) = frames.row(window) {
            report.slow_frames.extend(frames.slowest(report.frames.len(), window, zone_of));
            report.frames.push(row);
        }
    }
    report.slow_frames.sort_by_key(|frame| Reverse(frame.length_ns));
    follow_causes_to_other_threads(&mut report.slow_frames, &report.zones);
    report.locks = events.locks.iter().map(|(_, lock)| lock.describe(window, zone_of)).collect();
    report.plots = events.plots.iter().map(|(_, plot)| plot.describe(window)).collect();
    report.logs = events.logs.iter().flat_map(|(_, site)| site.describe(window)).collect();
    report.logs.sort_by_key(|log| log.first_ns);

    let (lifetimes, shares) = (&Sparse::default(), &HashMap::default());
    for (name, zones) in gpu.by_stream() {
        let sources = Sources { zones: &zones, lifetimes, shares, window: window.in_nanoseconds() };
        let mut zones = sources.call_tree().rows;
        // The GPU's times are not readings of this process's clock.
        zones.iter_mut().flat_map(|row| &mut row.slowest).for_each(|call| call.at_ns = 0);
        report.gpu.push(GpuStream { name, zones });
    }
}

fn range_row(range: &Lifetimes, window: Window) -> Row {
    let kind = match range.site.kind {
        Kind::Range => RowKind::Range,
        Kind::FutureRange => RowKind::Future,
        _ => RowKind::Outlived,
    };
    range.row(kind, window)
}

/// The futures of the call tree, each under the nearest future above it.
fn futures(tree: &CallTree, lifetimes: &Sparse<Lifetimes>, window: Window) -> Vec<Row> {
    let mut futures = Vec::new();
    // The depths in the call tree of the futures above the current row.
    let mut above = Vec::new();
    for (polled, place) in tree.rows.iter().zip(&tree.places) {
        above.retain(|&depth| depth < polled.depth);
        if let Some(future) = lifetimes.get(place.index()).filter(|_| polled.polls.is_some()) {
            futures.push(Row {
                depth: above.len() as u32,
                calls: polled.calls,
                unfinished: polled.unfinished,
                recursive: polled.recursive,
                polls: polled.polls.clone(),
                ..future.row(RowKind::Future, window)
            });
            above.push(polled.depth);
        }
    }
    for (child, parent) in Tree::new(&futures).parents.into_iter().enumerate() {
        let awaited_ns = futures[child].total_ns;
        if let Some(parent) = parent.map(|parent| &mut futures[parent]) {
            parent.self_ns = parent.self_ns.saturating_sub(awaited_ns);
            parent.self_wall_ns = portion(parent.wall_ns, parent.self_ns, parent.total_ns);
        }
    }
    futures
}

/// A frame's thread sees only that it waited for others. If a zone under the one that waited had
/// its slowest call in that frame, and that explains most of the wait, it is the better answer.
fn follow_causes_to_other_threads(frames: &mut [SlowFrame], zones: &[Row]) {
    let tree = Tree::new(zones);
    let upwards = |row: Option<usize>| std::iter::successors(row, |&row| tree.parents[row]);
    for frame in frames {
        let during = frame.at_ns..frame.at_ns + frame.length_ns;
        let explained: Vec<_> = frame.causes.iter().flat_map(|cause| upwards(cause.zone)).collect();
        for cause in &mut frame.causes {
            let explains = |&index: &usize| {
                let row = &zones[index];
                let usual_ns = if row.calls > 1 { row.p50_ns } else { 0 };
                row.slowest.as_ref().is_some_and(|call| during.contains(&call.at_ns))
                    && (cause.excess_ns / 2..=frame.length_ns).contains(&(row.max_ns - usual_ns))
                    && row.kind == RowKind::Zone
                    && !explained.contains(&index)
                    && cause.zone.is_none_or(|zone| upwards(Some(index)).any(|row| row == zone))
            };
            let deepest = (0..zones.len()).filter(explains).max_by_key(|&index| zones[index].depth);
            cause.zone = deepest.or(cause.zone);
        }
    }
}
