//! The report's figures.

use serde_json::{Value, json};

use crate::saved::{Saved, counts, integer};
use crate::{cells, complaints, program, saving};

fn report_of(name: &str, arguments: &[&str]) -> (Saved, String) {
    let run = saving(name).args(arguments).run().succeeded();
    (Saved::read(run.path("run.json")), run.stderr)
}

#[test]
fn every_call_has_its_row() {
    let (saved, printed) = report_of("every_call", &[]);
    let zones = [
        ("on renamed", 1),
        ("on worker", 1),
        ("outer", 1),
        ("outer/Solver::step", 2),
        ("outer/Solver::step/row {i}", 2),
        ("outer/guard", 1),
        ("outer/load", 2),
        ("outer/store", 1),
    ];
    assert_eq!(saved.calls("zones"), counts(&zones));
    assert_eq!(saved.calls("ranges"), counts(&[("100%s", 1), ("request {}", 1)]));
    assert_eq!(saved.calls("frames"), counts(&[("frame", 1), ("physics", 2), ("time step", 1)]));
    assert_eq!(saved.zone("outer/load")["domain"], "Pipeline");
    assert_eq!(saved.zone("outer/load")["category"], "input");
    assert_eq!(saved.0["threads"], 3);

    let headings = ["calls", "wall", "self", "share", "p50", "p95", "p99", "max"];
    assert_eq!(cells(&printed, "zone"), headings);
    assert_eq!(cells(&printed, "request {}")[0], "1");
    assert_eq!(cells(&printed, "physics")[0], "2");
    let residual = ["2", "1.00e-12", "0.25", "0.50", "1.00e-12", "█▁", "log"];
    assert_eq!(cells(&printed, "residual"), residual);
    assert_eq!(cells(&printed, "arena")[..3], ["2", "-1", "TiB"]);
    assert!(printed.contains(": half is 0.5 (tests/programs/calls.rs:"), "{printed}");
    assert!(!printed.contains("plain"), "only warnings and errors are shown:\n{printed}");
}

#[test]
fn the_saved_form_keeps_every_field_of_version_1() {
    fn assert_has_fields(today: &Value, then: &Value) {
        match then {
            Value::Object(fields) => fields.iter().for_each(|(name, then)| {
                assert_has_fields(today.get(name).unwrap_or_else(|| panic!("no {name}")), then);
            }),
            Value::Array(items) if !items.is_empty() => assert_has_fields(&today[0], &items[0]),
            Value::Number(_) => assert_eq!(today.is_u64(), then.is_u64(), "{today} for {then}"),
            _ => {}
        }
    }
    let (today, _) = report_of("every_call", &[]);
    let first = "/../crates/anyprof-cli/tests/data/version-1.json";
    assert_has_fields(&today.0, &Saved::read(env!("CARGO_MANIFEST_DIR").to_owned() + first).0);
    assert_eq!([&today.0["format"], &today.0["version"]], [&json!("anyprof-report"), &json!(2)]);
}

/// Each call lies between its times from inside and from outside, however loaded the machine is.
#[test]
fn totals_and_percentiles_agree_with_instant() {
    for calls in [50, 500] {
        let run = saving("timed").arg(calls.to_string()).run().succeeded();
        let [inside, outside] = [0, 1].map(|column| {
            let time = |line: &str| line.split(' ').nth(column).unwrap().parse::<u64>().unwrap();
            let mut times: Vec<_> = run.stdout.lines().map(time).collect();
            times.sort_unstable();
            times
        });
        let saved = Saved::read(run.path("run.json"));
        let (outer, spin) = (saved.zone("outer"), saved.zone("outer/spin"));
        let assert_within = |field, percent: f64, exact: &dyn Fn(&[u64]) -> u64| {
            let least = exact(&inside) as f64 * (1.0 - percent / 100.0);
            let most = exact(&outside) as f64 * (1.0 + percent / 100.0);
            let reported = integer(spin, field) as f64;
            assert!((least..=most).contains(&reported), "{field} {reported}: {least} to {most}");
        };
        assert_within("total_ns", 1.0, &|times| times.iter().sum());
        for (field, rank) in [("p50_ns", 50), ("p95_ns", 95), ("p99_ns", 99), ("max_ns", 100)] {
            assert_within(field, 2.0, &|times| times[usize::div_ceil(calls * rank, 100) - 1]);
        }
        let parts = integer(outer, "self_ns") + integer(spin, "total_ns");
        assert!(parts.abs_diff(integer(outer, "total_ns")) <= 2, "{outer} {spin}");
    }
}

#[test]
fn recursion_folds_into_one_row_for_each_function() {
    let (saved, printed) = report_of("recurses", &["3001"]);
    assert_eq!(saved.calls("zones"), counts(&[("even", 1501), ("even/odd", 1500)]));
    let (even, odd) = (saved.zone("even"), saved.zone("even/odd"));
    assert_eq!(even["total_ns"], even["max_ns"], "each moment counts once");
    let measured_ns = odd["cpu"]["measured_ns"].as_u64().unwrap_or(0);
    assert!(measured_ns <= integer(odd, "max_ns"), "only the first level asks the system: {odd}");
    let own_times = integer(even, "self_ns") + integer(odd, "self_ns");
    assert!(own_times.abs_diff(integer(even, "total_ns")) <= 2);
    assert_eq!(cells(&printed, "odd (recursive)")[0], "1500");
    let parts = integer(even, "self_wall_ns") + integer(odd, "wall_ns");
    assert!(parts.abs_diff(integer(even, "wall_ns")) <= 2, "the shares add up: {even} {odd}");
}

#[test]
fn a_report_on_request_counts_open_zones_and_changes_nothing() {
    let run = saving("reports_midway").run().succeeded();
    let (text, json) = run.stdout.split_once('\0').unwrap();
    let midway = Saved(serde_json::from_str(json).unwrap());
    assert_eq!(midway.calls("zones"), counts(&[("outer", 1), ("outer/work", 10), ("work", 7)]));
    assert_eq!(cells(text, "outer (open)")[0], "1");

    let at_exit = Saved::read(run.path("run.json"));
    assert_eq!(at_exit.calls("zones"), counts(&[("outer", 1), ("outer/work", 20), ("work", 7)]));
    assert_eq!(at_exit.zone("outer")["unfinished"], 0);
}

#[test]
fn a_run_with_nothing_to_show_prints_nothing() {
    assert_eq!(program("zones").arg("0").run().succeeded().stderr, "");
    assert_eq!(program("only_chatter").run().succeeded().stderr, "");
    let off = saving("returns").env("ANYPROF", "off").run().succeeded();
    assert_eq!((&*off.stderr, off.path("run.json").exists()), ("", false));
}

#[test]
fn a_full_call_tree_says_how_many_calls_have_no_row() {
    let printed = program("too_many_rows").run().succeeded().stderr;
    let without_row = 260 * 261 - 65_536;
    assert!(printed.contains(&format!("the call tree is full: {without_row} calls")), "{printed}");
    assert_eq!(complaints(&printed), [""; 0]);
}
