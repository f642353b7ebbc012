//! Futures and ranges.

use anyprof_report::RowKind;

use crate::{MS, cells, line, reported, row, saving};

#[test]
fn a_future_is_one_call_whether_it_finishes_is_cancelled_or_hangs() {
    let (report, printed) = reported(saving("futures_of_all_fates"));
    for path in ["request", "request/query"] {
        let future = row(&report.futures, path);
        assert_eq!((future.calls, future.cancelled, future.unfinished), (22, 7, 5), "{printed}");
        assert!(future.p50_ns >= 15 * MS, "the cancelled ones are no fast completions:\n{printed}");
        let polls = future.polls.as_ref().unwrap();
        assert!(polls.count >= 10 * 4 + 7 + 5 && polls.busy_ns < future.total_ns / 2, "{printed}");
        assert_eq!(row(&report.zones, path).calls, 22);
    }
    assert_eq!(row(&report.zones, "request/query/parse").calls, 10);
    assert!(printed.lines().any(|line| line.starts_with("└ query  ") && line.ends_with(" 5")));

    let connection = row(&report.ranges, "connection");
    assert_eq!((connection.calls, connection.unfinished), (22, 5));
    assert!(connection.total_ns > connection.wall_ns && connection.wall_ns <= report.elapsed_ns);
    assert_eq!(cells(&printed, "connection").last(), Some(&"5"));
}

#[test]
#[cfg(feature = "tracing")]
fn an_instrumented_future_gets_the_same_row() {
    let (report, printed) = reported(saving("instrumented_futures"));
    let request = row(&report.futures, "request");
    assert_eq!((request.calls, request.polls.as_ref().unwrap().count), (10, 40), "{printed}");
    assert!(request.p50_ns >= 15 * MS, "{printed}");
    assert_eq!(printed.matches("request").count(), 1, "{printed}");
    assert!(line(&printed, "request").ends_with("slowest: #7 \"id=7\""), "{printed}");
}

#[test]
fn a_zone_across_an_await_has_its_true_length_and_a_note() {
    let (report, printed) = reported(saving("awaits_in_a_zone"));
    let slow = row(&report.ranges, "slow");
    assert!(slow.kind == RowKind::Outlived && slow.max_ns >= 300 * MS, "{printed}");
    assert!(report.zones.iter().map(|zone| &zone.name).eq(["fast"]), "{printed}");
    assert!(line(&printed, "#[profile]").starts_with("slow (tests/programs/recorder/tasks.rs:"));
}

#[test]
#[cfg(all(feature = "attributes", feature = "locks"))]
fn the_service_examples_slow_requests_are_traced_to_the_lock() {
    let (report, printed) = reported(saving("service"));
    let request = row(&report.futures, "request");
    assert_eq!(request.calls, 3200);
    assert!(request.cancelled >= 4 && request.max_ns >= 30 * MS, "{printed}");
    assert_eq!(row(&report.futures, "request/stock").calls, 3200);
    let lock = printed.lines().find(|line| line.starts_with("prices "));
    assert!(lock.is_some_and(|lock| lock.ends_with(" refresh")), "{printed}");
}
