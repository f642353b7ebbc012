//! `anyprof report` with several files.

use anyprof_report::{Ending, Log, Plot, Report};

use crate::sketch::{MS, job, run};
use crate::{assert_lines, assert_says, compare, show};

#[track_caller]
fn assert_headline(ranks: &[&str], expected: &str) {
    let shown = show("report", &job(0, ranks)).succeeded();
    assert!(shown.stdout.lines().next().unwrap().contains(expected), "{}", shown.stdout);
}

#[test]
fn each_row_has_its_imbalance_and_its_calls_per_rank() {
    let usual = "run 401, >compute 100 calls=10, >barrier 301";
    let first = "run 401, >compute 100 calls=10, >barrier 281, >write 20";
    let ranks = job(0, &[first, usual, "run 401, >compute 400 calls=12, >barrier 1", usual]);
    assert_lines(
        &show("report", &ranks),
        &[
            "anyprof: app, 4 ranks, 401ms; the others wait for rank 2, which works 400ms against the usual 100ms",
            "run 1 401ms 401ms 401ms 1.00x",
            "├ compute 10-12 100ms 175ms 400ms 2.29x rank 2",
            "├ barrier 1 1.00ms 221ms 301ms 1.36x waits for rank 2",
            "└ write 0-1 0ns 5.00ms 20.0ms 4.00x rank 0",
        ],
    );
    assert_lines(
        &show("report --flat --filter comp", &ranks),
        &["compute 10-12 100ms 175ms 400ms 2.29x rank 2"],
    );
}

#[test]
fn the_straggler_is_found_whatever_the_wait_is_called() {
    for (usual, late) in [
        ("a 100, b 301", "a 400, b 1"),
        ("a 100, b 350", "a 400, b 50"),
        ("gather 100, barrier 301", "gather 400, barrier 1"),
        // The wait has no zone.
        ("run 401, >a 100", "run 401, >a 400"),
        ("run 601, >a 100", "run 601, >a 400"),
        // The delay has none.
        ("run 401, >b 301", "run 401, >b 1"),
        ("a 100, b 301", "a 100, checkpoint 300, b 1"),
        // The ranks never meet.
        ("a 100", "a 400"),
    ] {
        assert_headline(&[usual, usual, late, usual], "wait for rank 2, which works");
    }
    assert_headline(&["a 400, b 1", "a 100, b 301"], "wait for rank 0,");
    assert_headline(&["a 5, allreduce 420", "a 400, allreduce 25"], "wait for rank 1,");
    let (usual, late) = ("a 100, b 301", "a 400, b 1");
    assert_headline(
        &[usual, late, usual, usual, late, usual],
        "wait for ranks 1 and 4, which work up to 400ms",
    );
}

#[test]
fn a_wait_without_a_zone_shows_as_self_time() {
    let ranks = job(0, &["run 401, >a 100", "run 401, >a 400"]);
    assert_lines(
        &show("report", &ranks),
        &["run 1 401ms 401ms 401ms 1.00x", "└ (self) 1.00ms 151ms 301ms 1.99x waits for rank 1"],
    );
}

#[test]
fn where_no_rank_holds_up_the_others_it_says_so() {
    let busy = "a 400, barrier 1";
    for ranks in [
        &["a 100, barrier 3", "a 102, barrier 1", "a 101, barrier 2"][..],
        &["a 100, b 200", "a 200, b 100"],
        &["a 300, b 100, barrier 1", "a 100, b 300, barrier 1", "a 100, b 300, barrier 1"],
        // One rank is idle, and the others are even.
        &["a 100, barrier 301", busy, busy, busy],
    ] {
        assert_headline(ranks, "no rank holds up the others");
    }
}

#[test]
fn ranks_that_an_earlier_run_left_behind_are_refused() {
    let left_behind = |change: fn(&mut Report)| {
        let mut files = [job(1, &["a 10"; 2]), job(0, &["a 10"; 4])[2..].to_vec()].concat();
        files.iter_mut().for_each(change);
        files
    };
    let a_day_earlier = |report: &mut Report| {
        *report.started_unix_ns.as_mut().unwrap() -=
            u64::from(report.rank > Some(1)) * 86_400_000 * MS;
        (report.job, report.job_size) = (Some("a reused name".into()), None);
    };
    for files in [left_behind(|_| ()), left_behind(|it| it.job = None), left_behind(a_day_earlier)]
    {
        for command in ["report", "flamegraph"] {
            let refused = show(command, &files).exited_with(2);
            assert_says(&refused, "these files come from 2 runs with different ranks: a2 and a3 (");
            assert_says(&refused, "; a0 and a1 (");
        }
        assert_says(
            &compare("diff", &files, &job(2, &["a 10"; 2])).exited_with(2),
            "base2 and base3",
        );
    }
    let two_jobs = [job(0, &["a 10"; 2]), job(1, &["a 10"; 2])].concat();
    assert_says(&show("report", &two_jobs).exited_with(2), "these files come from 2 runs");
}

#[test]
fn serial_runs_are_shown_as_separate_ones() {
    assert_lines(
        &show("report", &[run("solve 10"), run("solve 30")]),
        &[
            "anyprof: app, 2 separate runs; the slowest is a1, at 30.0ms",
            "solve 1 10.0ms 20.0ms 30.0ms 1.50x a1",
        ],
    );
}

#[test]
fn missing_and_unfinished_ranks_are_named() {
    let mut ranks = job(0, &["a 10"; 4]);
    ranks[1].ending = Ending::Unfinished;
    assert_lines(
        &show("report", &ranks[..3]),
        &["there is no report of rank 3", "a1 is unfinished (killed, or still running)"],
    );
}

#[test]
fn plots_of_one_name_in_two_domains_stay_two_and_a_shared_warning_is_one() {
    let mut ranks = job(0, &["a 10"; 3]);
    for (report, low) in ranks.iter_mut().zip([1.0, 2.0, 3.0]) {
        let plot = |domain: &str, value| Plot {
            name: "residual".into(),
            domain: Some(domain.into()),
            count: 2,
            min: value,
            mean: value,
            max: value,
            ..Plot::default()
        };
        report.plots = vec![plot("flow", low), plot("heat", 100.0 * low)];
        report.logs = vec![Log {
            level: "warn".into(),
            text: Some("no restart file".into()),
            ..Log::default()
        }];
    }
    let shown = show("report", &ranks);
    assert_lines(&shown, &["residual (flow) 6 1 2 3", "residual (heat) 6 100 200 300"]);
    assert_says(&shown, "rank 0 and 2 more: warn after");
    assert_eq!(shown.stdout.matches("no restart file").count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_thousand_ranks_with_names_of_their_own_fit_in_200_mb() {
    let sketch =
        |rank| (0..100).map(|zone| format!(", >rank{rank}zone{zone} 1")).collect::<String>();
    let ranks: Vec<_> = (0..1000).map(|rank| format!("run 100{}", sketch(rank))).collect();
    let (names, files) = crate::numbered("a", &job(0, &ranks));
    let limited = ["-c", "ulimit -v 200000 && exec \"$0\" \"$@\""];
    let shown = crate::anyprof(&format!("report {names}"), &files).under("sh", &limited).run();
    assert_says(&shown.succeeded(), "(99970 more)");
}
