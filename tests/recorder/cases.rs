//! What real programs do to a profiler.

use std::collections::BTreeMap;

use serde_json::json;
use testkit::{Finished, isolated};

use crate::saved::{Saved, counts, integer};
use crate::{cells, complaints, program, saving};

#[track_caller]
fn assert_recorded(run: &Finished, calls: &[(&str, u64)]) {
    assert_eq!(Saved::read(run.path("run.json")).calls("zones"), counts(calls));
}

#[test]
fn a_unit_test_records_with_no_init() {
    let test = isolated(|| anyprof::profile_zone!("in a test").end());
    let run = test.env("ANYPROF", "recorder").run().succeeded();
    assert_eq!(cells(&run.stderr, "in a test")[0], "1");
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn heap_growth(program: testkit::Program) -> (u64, Finished) {
    let run = program.run().succeeded();
    (run.stdout.trim().parse().unwrap(), run)
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn memory_stays_flat_however_many_events_come() {
    assert!(heap_growth(program("steady_events").arg("100000")).0 < 200_000);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn ten_thousand_short_threads_leave_only_their_figures() {
    let (bytes, run) = heap_growth(saving("short_threads").arg("10000"));
    assert!(bytes < 400_000, "{bytes} bytes");
    let saved = Saved::read(run.path("run.json"));
    assert_eq!(saved.zone("event {i}")["threads"], 11_000);
    assert!(saved.zone("event {i}")["by_thread"].as_array().unwrap().len() <= 65);
    assert_eq!(saved.list("plots")[0]["count"], 11_000);
}

#[test]
fn return_exit_and_panic_keep_their_exit_code_and_deliver_all_zones() {
    for (name, code) in [("returns", 0), ("exits", 3), ("panics", 101)] {
        let run = saving(name).run().exited_with(code);
        assert_eq!(cells(&run.stderr, "outer")[0], "1");
        assert_recorded(&run, &[("outer", 1), ("outer/work", 1000)]);
    }
}

#[test]
fn a_thread_that_is_parked_in_a_zone_at_exit_is_delivered() {
    for (name, code) in [("parked_thread", 0), ("exits_from_thread", 3)] {
        let run = saving(name).run().exited_with(code);
        assert_eq!(cells(&run.stderr, "outer [2 threads] (open)")[0], "2");
        assert_recorded(&run, &[("outer", 2), ("outer/work", 2000)]);
    }
}

#[test]
fn threads_that_record_during_exit_lose_no_finished_zone() {
    let run = saving("busy_threads").run().succeeded();
    assert_eq!(complaints(&run.stderr), [""; 0]);
    let reported = Saved::read(run.path("run.json")).calls("zones");
    assert_eq!(reported["outer/work"], 1000);
}

#[test]
fn events_from_a_thread_locals_drop_are_recorded_or_skipped() {
    let run = saving("thread_local_drop").run().succeeded();
    let reported = Saved::read(run.path("run.json")).calls("zones");
    assert_eq!(reported["outer/work"], 8000);
}

#[test]
fn a_forked_child_leaves_the_parents_profile_whole() {
    let mut running = saving("forks").start();
    running.wait_until_it_has_ended();
    let run = running.finish().succeeded();
    assert_eq!(run.stderr.matches("anyprof: programs").count(), 1, "{}", run.stderr);
    assert_recorded(&run, &[("outer", 1), ("outer/work", 2000)]);
}

#[test]
fn a_zone_that_outlives_the_one_around_it_leaves_the_tree() {
    let run = saving("out_of_order").run().succeeded();
    assert_recorded(&run, &[("outer", 1), ("outer/a", 1), ("outer/c", 1)]);
    let outside = Saved::read(run.path("run.json")).calls("ranges");
    assert_eq!(outside, counts(&[("b", 1), ("inside c", 1)]));
}

#[test]
fn switching_off_and_on_inside_zones_keeps_them_nested() {
    let calls = [("outer", 1), ("outer/begun on", 1), ("outer/work", 2000)];
    assert_recorded(&saving("toggles").run().succeeded(), &calls);
}

#[test]
fn a_hundred_thousand_names_make_a_bounded_report() {
    let run = saving("many_names").run().succeeded();
    assert!(complaints(&run.stderr)[0].contains("has more than 4096 names"), "{}", run.stderr);
    assert!(run.stderr.lines().count() < 100, "{}", run.stderr);
    let saved = Saved::read(run.path("run.json"));
    let reported = saved.calls("zones");
    assert_eq!((reported.len(), reported.values().sum()), (2 + 4097, 200_001_u64));
    assert_eq!(saved.list("plots").iter().map(|plot| integer(plot, "count")).sum::<u64>(), 10_000);
}

#[test]
fn odd_text_stays_text_and_huge_text_is_visibly_cut() {
    let odd = "nul␀ \"quote\" %s%n \\ line\nbreak \x1b[31m é漢🦀";
    let is_cut = |text: &str| text.starts_with("éé") && text.ends_with("é…[cut]");
    let run = saving("odd_text").env("COLUMNS", "200").env("NO_COLOR", "1").run().succeeded();
    assert!(run.stderr.contains(r"line\nbreak \u{1b}[31m é漢🦀"), "{}", run.stderr);
    assert!(!run.stderr.contains(|c: char| c.is_control() && c != '\n'));
    assert!(run.stderr.contains("…[cut]") && run.stderr.len() < 10_000);

    let saved = Saved::read(run.path("run.json"));
    for (table, field) in
        [("zones", "name"), ("ranges", "name"), ("plots", "name"), ("logs", "text")]
    {
        assert_eq!(saved.list(table)[0][field], odd);
        assert!(is_cut(saved.list(table)[1][field].as_str().unwrap()));
    }
}

#[test]
fn a_diverging_plot_shows_its_first_bad_sample_and_stays_usable() {
    let run = saving("diverges").run().succeeded();
    assert!(run.stderr.contains("plot residual: first inf at sample 3, after "), "{}", run.stderr);
    assert_eq!(cells(&run.stderr, "residual")[..5], ["3", "1", "3.33e299", "1.00e300", "2"]);
    let saved = Saved::read(run.path("run.json"));
    assert_eq!(saved.list("plots")[0]["shape"], json!([1.0, 1e300, 2.0]));
    assert_eq!(saved.list("plots")[0]["non_finite"]["count"], 3);
}

#[test]
fn the_report_points_at_tiny_zones_and_its_filter_removes_them() {
    let run = saving("tiny_zones").arg("600000").env("ANYPROF_EXACT", "1").run().succeeded();
    // An unoptimised or preempted loop dilutes the cost, so the figures are those of a tight one.
    let mut report =
        anyprof_report::Report::from_json(&Saved::read(run.path("run.json")).0.to_string())
            .unwrap();
    assert!(report.zone_cost_ns > 0);
    report.zones[0].total_ns = 2 * 600_000 * report.zone_cost_ns;
    let printed = report.to_string();
    assert_eq!(cells(&printed, "dependency::energy !")[0], "600000");
    assert!(printed.contains("calls of dependency::energy (tests/programs/calls.rs:"), "{printed}");

    let filter = cells(&printed, "mute with:")[0].strip_prefix("ANYPROF_FILTER=").unwrap();
    let muted = saving("tiny_zones").arg("600000").env("ANYPROF_FILTER", filter.trim_matches('\''));
    let muted = muted.run().succeeded();
    assert_eq!(Saved::read(muted.path("run.json")).calls("zones"), counts(&[("phase", 1)]));
    assert!(!muted.stderr.contains("overhead"));
}

#[test]
fn random_programs_are_recorded_as_the_model_says() {
    for seed in 0..6 {
        let run = saving("random").arg(seed.to_string()).run().succeeded();
        let mut by_name = BTreeMap::<_, u64>::new();
        for line in run.stdout.lines() {
            let [kind, _thread, what] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                panic!()
            };
            if kind == "zone" {
                *by_name.entry(what.rsplit('/').next().unwrap()).or_default() += 1;
            }
        }
        // Recursion moves calls to other rows, as does ending out of order, but keeps their number.
        let saved = Saved::read(run.path("run.json"));
        let mut reported = BTreeMap::new();
        let outlived = saved.list("ranges").iter().filter(|row| row["kind"] == "outlived");
        for row in saved.list("zones").iter().chain(outlived) {
            *reported.entry(row["name"].as_str().unwrap()).or_default() += integer(row, "calls");
        }
        assert_eq!(reported, by_name, "seed {seed}");
    }
}
