//! Reports that are made before the end: taken by the program, or saved along the way.

use std::path::Path;

use anyprof_report::{Ending, Report};

use crate::{MS, row, saving};

fn read(path: &Path) -> Option<Report> {
    Some(Report::from_json(&std::fs::read_to_string(path).ok()?).unwrap())
}

#[test]
fn each_taken_report_has_only_its_own_stretch_of_time() {
    let run = saving("takes_reports").run().succeeded();
    let taken = run.stdout.split_terminator('\0').map(|json| Report::from_json(json).unwrap());
    let reports: Vec<_> = taken.chain(read(&run.path("run.json"))).collect();
    let mut since_ns = 0;
    for (report, (calls, least_ms, logs)) in
        reports.iter().zip([(10, 200, 1), (3, 20, 1), (1, 0, 0)])
    {
        assert_eq!((row(&report.zones, "outer/work").calls, report.logs.len()), (calls, logs));
        assert!(report.since_ns.abs_diff(since_ns) < MS, "{report}");
        for open in [row(&report.zones, "outer"), row(&report.ranges, "connection")] {
            assert!((least_ms * MS..report.elapsed_ns + MS).contains(&open.total_ns), "{report}");
        }
        since_ns += report.elapsed_ns;
    }
    let endings: Vec<_> = reports.iter().map(|report| report.ending).collect();
    assert_eq!(endings, [Ending::Requested, Ending::Requested, Ending::Exit]);
    assert!(row(&reports[2].zones, "outer").max_ns >= 220 * MS, "a call keeps its whole length");
}

#[test]
fn a_killed_run_leaves_a_report_that_is_marked_unfinished() {
    let running = saving("serves").start();
    let path = running.folder().join("run.json");
    let has_all_work = |report: Report| report.zones.iter().any(|zone| zone.calls == 1000);
    running.wait_until(|| read(&path).is_some_and(has_all_work));
    let run = running.kill();
    let report = read(&run.path("run.json")).unwrap();
    assert_eq!((report.ending, row(&report.zones, "serve").unfinished), (Ending::Unfinished, 1));
    assert!(report.to_string().lines().next().unwrap().contains("unfinished"), "{report}");
}
