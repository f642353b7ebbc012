//! Hot, tiny zones and the coarse clock.

use anyprof_report::{Report, Row};

use crate::parallel::assert_shares_fit;
use crate::{MS, cells, line, reported, row, saving};

fn untimed(row: &Row) -> u64 {
    row.estimate.as_ref().map_or(0, |estimate| estimate.untimed_calls)
}

#[test]
fn calls_stay_exact_and_a_slow_one_among_them_is_found() {
    let run = saving("tiny_with_a_slow_call").env("COLUMNS", "200").run().succeeded();
    let report =
        Report::from_json(&std::fs::read_to_string(run.path("run.json")).unwrap()).unwrap();
    let numbers: Vec<u64> = run.stdout.split_whitespace().map(|it| it.parse().unwrap()).collect();
    let (term, neighbour) = (row(&report.zones, "sum/term"), row(&report.zones, "sum/neighbour"));
    assert_eq!([term.calls, term.slowest.as_ref().unwrap().number], numbers[..], "{report}");
    assert_eq!(neighbour.calls, 200_000);
    assert!(untimed(term) > 0 && term.p99_ns < MS / 10, "{report}");
    assert!(term.estimate.as_ref().unwrap().cheap_calls > 0, "{report}");
    assert!(term.max_ns >= 700 * MS && term.total_ns + term.error_ns() >= 700 * MS, "{report}");
    assert!(neighbour.max_ns < 600 * MS, "{report}");
    assert!(cells(&run.stderr, "term")[1].starts_with('~'), "{report}");
    assert!(line(&run.stderr, "term").contains("estimate ±"), "{report}");
    assert_shares_fit(&report);
}

#[test]
fn a_variable_or_a_timeline_keeps_the_exact_clock() {
    for (name, value) in [("ANYPROF_EXACT", "1"), ("ANYPROF_TRACE", "/dev/null")] {
        let (report, printed) = reported(saving("tiny_with_a_slow_call").env(name, value));
        assert!(report.zones.iter().all(|zone| zone.estimate.is_none()), "{printed}");
        assert_eq!(row(&report.zones, "sum/term").calls, 300_000);
    }
}

#[test]
fn the_coarse_clock_stops_when_no_zone_needs_it_and_slow_calls_are_timed_again() {
    let (report, printed) = reported(saving("tiny_then_slow"));
    let term = row(&report.zones, "term");
    assert_eq!((term.calls, untimed(term)), (20, 0), "{printed}");
    assert!(term.p50_ns >= 2 * MS, "{printed}");
}

#[test]
fn calls_stay_exact_with_two_callers_texts_recursion_and_threads() {
    let (report, printed) = reported(saving("tiny_in_every_way"));
    let paths = ["first", "first/term", "second {round}", "second {round}/term"];
    let calls = paths.map(|path| row(&report.zones, &format!("main/{path}")).calls);
    assert_eq!(calls, [180_000; 4], "{printed}");
    assert_eq!(row(&report.zones, "main/second {round}/descend").calls, 360_000, "{printed}");
    assert_shares_fit(&report);
}
