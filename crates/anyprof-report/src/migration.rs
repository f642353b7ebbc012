//! Brings reports of earlier format versions up to date.

use crate::units::portion;
use crate::{Report, Row, RowKind};

/// Version 1 had only busy times. Its wall times are derived as if threads shared a row evenly.
pub(crate) fn from_version_1(report: &mut Report) {
    let elapsed_ns = report.elapsed_ns;
    let streams = report.gpu.iter_mut().map(|stream| (&mut stream.zones, RowKind::Zone));
    let tables = [
        (&mut report.zones, RowKind::Zone),
        (&mut report.ranges, RowKind::Range),
        (&mut report.frames, RowKind::Frame),
    ];
    for (rows, kind) in tables.into_iter().chain(streams) {
        for row in rows {
            row.kind = kind;
            row.wall_ns = wall_ns(row, elapsed_ns);
            row.self_wall_ns = portion(row.wall_ns, row.self_ns, row.total_ns);
        }
    }
    let roots = report.zones.iter().filter(|row| row.depth == 0);
    let in_roots = roots.fold(0, |sum, row| row.wall_ns.saturating_add(sum));
    report.wall_ns = in_roots.min(elapsed_ns);
}

fn wall_ns(row: &Row, elapsed_ns: u64) -> u64 {
    let per_thread = row.total_ns / row.threads.max(1);
    per_thread.min(elapsed_ns).max(row.max_ns).min(row.total_ns)
}

#[test]
fn version_1_opens_with_wall_times() {
    let row = |name: &str, depth: u32, threads: u64, total: u64, own: u64, max: u64| {
        serde_json::json!({
            "name": name, "depth": depth, "module": "m", "file": "m.rs", "line": 1,
            "domain": null, "category": null, "calls": 8, "unfinished": 0, "threads": threads,
            "recursive": false, "total_ns": total, "self_ns": own, "p50_ns": 1, "p95_ns": 1,
            "p99_ns": 1, "max_ns": max, "allocations": 0, "allocated_bytes": 0,
        })
    };
    let saved = serde_json::json!({
        "format": "anyprof-report", "version": 1, "program": "p", "host": "h", "pid": 1,
        "rank": null, "elapsed_ns": 1000, "threads": 5, "zone_cost_ns": 25, "calls_without_row": 0,
        "zones": [
            row("solve", 0, 1, 900, 300, 200),
            row("step", 1, 1, 600, 600, 100),
            row("band", 0, 4, 2000, 2000, 300),
        ],
        "gpu": [], "ranges": [row("request", 0, 1, 5000, 5000, 700)], "frames": [],
        "plots": [], "logs": [],
    });
    let report = Report::from_json(&saved.to_string()).unwrap();
    let times = |row: &Row| (row.total_ns, row.wall_ns, row.self_wall_ns);
    let zones: Vec<_> = report.zones.iter().map(times).collect();
    assert_eq!(zones, [(900, 900, 300), (600, 600, 600), (2000, 500, 500)]);
    assert_eq!((report.ranges[0].kind, report.ranges[0].wall_ns), (RowKind::Range, 1000));
    assert_eq!((report.wall_ns, report.ending), (1000, crate::Ending::Exit));
    assert_eq!(Report::from_json(&report.to_json()).unwrap(), report);
}
