//! What `anyprof diff` makes of one run a side.

use anyprof_report::{Ending, GpuStream, Report};
use testkit::Finished;

use crate::sketch::{as_version_1, job, rows, run};
use crate::{anyprof, assert_lines, assert_says, compare};

const GATE: &str = "diff --fail-above 5%";
/// So long that no change beside it shows in the whole run.
const BALLAST: &str = "ballast 4000";

fn gate(base: &str, new: &str) -> Finished {
    let with_ballast = |sketch| [run(&format!("{sketch}, {BALLAST}"))];
    compare(GATE, &with_ballast(base), &with_ballast(new))
}

#[track_caller]
fn passes(base: &str, new: &str) -> Finished {
    gate(base, new).exited_with(0)
}

/// Neither direction is a regression.
#[track_caller]
fn is_the_same(one: &str, other: &str) {
    for run in [passes(one, other), passes(other, one)] {
        assert!(!run.stdout.contains("faster"), "{}", run.stdout);
    }
}

#[track_caller]
fn fails(base: &str, new: &str, headline: &str) {
    let run = gate(base, new).exited_with(1);
    assert!(run.stdout.lines().next().unwrap().contains(headline), "{headline}\n{}", run.stdout);
}

#[test]
fn the_first_sentence_has_the_verdict_and_its_causes() {
    let base = [run("solve 200, >step 190 calls=10, >>dot 50, >>axpy 100, >>norm 30")];
    let new = [run("solve 300, >step 290 calls=10, >>dot 120, >>axpy 129, >>norm 31")];
    assert_lines(
        &compare(GATE, &base, &new).exited_with(1),
        &[
            "Slower: the whole run went from 200ms to 300ms (+50.0%); self time grew in dot (+70.0ms) and axpy (+29.0ms).",
            "solve › step › dot 1 50.0ms 120ms +140% slower",
            "solve › step › norm 1 30.0ms 31.0ms +3.3%",
            "with one run a side the noise is unknown: give several to --base and --new",
        ],
    );
    let faster = compare(GATE, &new, &base).exited_with(0);
    assert_says(
        &faster,
        "No regression: the whole run went from 300ms to 200ms (-33.3%); self time fell in dot (-70.0ms)",
    );
}

#[test]
fn a_zone_that_only_names_old_time_changes_nothing() {
    is_the_same("a 100, >k 60", "a 100, >k 60, >rest 39");
    is_the_same("a 100, >k 60", "phase 100, >a 100, >>k 60");
    is_the_same("a 100, >k 60, >l 30", "a 100, >both 90, >>k 60, >>l 30");
    is_the_same("a 100, >k 60", "a 100, >k 60, >>k 50 line=3");
    passes("a 100, >io 50, b 100", "a 100, >io 50, b 100, >io 70 line=3");
    passes("a 200, >io 50", "a 200, >io 50, >io 70 line=3");
    // The same with every line moved.
    passes("a 100, >io 50 line=1, b 100", "a 100, >io 50 line=2, b 100, >io 70 line=3");
}

#[test]
fn an_added_zone_hides_nothing() {
    fails("a 100", "phase 150, >a 150", "a went from 100ms to 150ms");
    fails("phase 100, >a 100", "a 150", "a went from 100ms to 150ms");
    fails("a 100, >k 60", "a 150, >k 60, >save 50", "self time grew in save (added, +50.0ms)");
    // The site as a whole is as fast as before.
    let new = "a 160, >w 150, >>k 150, b 150, >k 50";
    fails("a 110, >k 100, b 200, >k 100", new, "self time grew in k (+50.0ms)");
}

#[test]
fn a_renamed_zone_is_still_judged() {
    is_the_same("a 1000, >old 100", "a 1000, >new 100");
    let slower = "a › new (was old) went from 100ms to 130ms";
    fails("a 1000, >old 100", "a 1030, >new 130", slower);
    fails("a 1000, >old 100 line=5", "a 1000, >new 130 line=5", slower);
    fails(
        "a 1000, >x 500, >>old 100",
        "a 1030, >y 530, >>new 130",
        "y (was x) went from 500ms to 530ms",
    );
    let (grid, mesh) = (">Grid::dot 100, >Grid::add 300", ">Mesh::dot 130, >Mesh::add 300");
    fails(&format!("a 1000, {grid}"), &format!("a 1030, {mesh}"), "Mesh::dot (was Grid::dot)");
    let (old, new) = (">p 100 calls=7, >q 300 calls=9", ">r 130 calls=7, >s 300 calls=9");
    fails(&format!("a 1000, {old}"), &format!("a 1030, {new}"), "r (was p)");
}

#[test]
fn a_zone_that_covers_other_code_is_not_taken_for_a_renamed_one() {
    assert_lines(
        &passes("a 1000, >old 100", "a 1000, >new 400"),
        &["new 0 → 1 - 400ms added", "old 1 → 0 100ms - removed"],
    );
    passes("a 1000, >first 100 line=5, >second 100", "a 1000, >both 200 line=5");
}

#[test]
fn a_zone_that_moves_to_another_caller_changes_nothing() {
    is_the_same("a 300, >k 200, b 100", "a 100, b 300, >k 200");
    is_the_same("a 100, k 200", "a 300, >k 200");
    is_the_same("a 300, >k 200, >>l 150, b 100", "a 100, b 300, >k 200, >>l 150");
    is_the_same(
        "a 300, >k 200 calls=8, b 150, >k 50 calls=2",
        "a 150, >k 50 calls=2, b 300, >k 200 calls=8",
    );
    let moved = passes("a 300, >k 200, b 100", "a 100, b 300, >k 200");
    assert_lines(&moved, &["b 1 300ms 300ms +0.0% base +200ms for moved zones"]);
}

#[test]
fn a_zone_that_moves_hides_nothing() {
    fails("a 300, >k 200, b 100", "a 150, b 300, >k 200", "a went from 100ms to 150ms");
    fails(
        "a 300, >k 200, b 2000",
        "a 100, b 2050, >k 250",
        "k (all callers) went from 200ms to 250ms",
    );
}

#[test]
fn a_kernel_with_many_callers_is_judged_as_one() {
    let phases =
        |ms| (0..40).map(|it| format!(", >phase{it} {ms}, >>dot {ms}")).collect::<String>();
    let (base, new) = (format!("run 1080{}", phases(2)), format!("run 1080{}", phases(6)));
    fails(
        &base,
        &new,
        "dot (all callers) went from 80.0ms to 240ms (+200%); self time grew in dot",
    );
}

#[test]
fn threads_count_by_the_wall_time_that_they_take() {
    let serial = "solve 400, >chunk 400 calls=8";
    for parallel in
        ["solve 130, >chunk 125 threads=4 calls=8", "solve 130, chunk 125 threads=4 calls=8"]
    {
        passes(serial, parallel);
        fails(parallel, serial, "Slower");
    }
    // The same work, but one thread does nearly all of it.
    let skewed = "solve 380, >chunk 380 threads=4 busy=400";
    fails("solve 200, >chunk 200 threads=4 busy=400", skewed, "from 200ms to 380ms");
    // On four threads, a short zone rarely overlaps itself, and each call is a little slower.
    let items = "solve 150, >item 150 threads=4, >>parse 58 threads=4 busy=60, >>sum 150 threads=4 busy=540";
    passes("solve 500, >item 500, >>parse 50, >>sum 450", items);
    fails(
        "solve 2000, >chunk 100",
        "solve 2000, >chunk 150 threads=4 busy=160",
        "from 100ms to 150ms",
    );
}

#[test]
fn giving_a_zone_its_parent_changes_nothing_and_hides_nothing() {
    let with_parent = |ms| format!("solve {ms}, >band 100 threads=4 calls=8");
    let without = |ms| format!("solve {ms}, band 100 threads=4 calls=8");
    is_the_same(&with_parent(120), &without(120));
    let slower = "solve went from 120ms to 150ms (+25.0%); self time grew in solve (+30.0ms).";
    fails(&without(120), &with_parent(150), slower);
    fails(&with_parent(120), &without(150), slower);
    // Without a parent, the main thread's part is under `solve`, and changes from run to run.
    let split = |main| format!("solve 120, >band {main} calls=2, band 100 threads=3 calls=6");
    is_the_same(&with_parent(120), &split(90));
    is_the_same(&split(50), &split(90));
}

#[test]
fn each_table_has_its_own_floor() {
    let with = |zone, other: &str| {
        let (report, rows) = (run(&format!("main 1000, >work {zone}")), rows(other));
        let gpu = vec![GpuStream { name: "stream".into(), zones: rows.clone() }];
        [
            Report { ranges: rows.clone(), ..report.clone() },
            Report { frames: rows.clone(), ..report.clone() },
            Report { futures: rows, ..report.clone() },
            Report { gpu, ..report },
        ]
    };
    for (base, new) in with(100, "long 900000").into_iter().zip(with(400, "long 900000")) {
        assert_says(&compare(GATE, &[base], &[new]).exited_with(1), "Slower: main › work went");
    }
    for (base, new) in with(100, "short 2").into_iter().zip(with(100, "short 3")) {
        assert_says(
            &compare(GATE, &[base], &[new]).exited_with(1),
            ": short went from 2.00ms to 3.00ms",
        );
    }
}

#[test]
fn a_metric_per_call_ignores_how_long_a_service_ran() {
    let base = [run("serve 60000, >request 400 calls=4000")];
    let longer = [run("serve 120000, >request 800 calls=8000")];
    let tail = [run("serve 60000, >request 395 calls=4000 p99=2")];
    let slower = [run("serve 30000, >request 300 calls=2000")];
    for (metric, codes) in
        [("total", [1, 0, 0]), ("mean", [0, 0, 1]), ("P50", [0, 0, 1]), ("p99", [0, 1, 1])]
    {
        for (new, code) in [&longer, &tail, &slower].into_iter().zip(codes) {
            compare(&format!("{GATE} --metric {metric}"), &base, new).exited_with(code);
        }
    }
    let verdict = compare("diff --metric p99", &base, &tail);
    assert_says(&verdict, "Slower: the p99 of serve › request went from 100µs to 2.00ms");
}

#[test]
fn another_mix_of_requests_is_no_regression() {
    let service = |reads: u64, writes: u64| {
        let route =
            |name, calls| format!("{name} {} calls={calls}, >db {calls} calls={calls}", 2 * calls);
        [run(&format!("{}, {}", route("read", reads), route("write", writes)))]
    };
    let verdict = compare(&format!("{GATE} --metric mean"), &service(100, 400), &service(400, 100));
    assert!(!verdict.exited_with(0).stdout.contains("faster"));
}

#[test]
fn an_estimate_is_judged_with_its_error() {
    let base = "a 1000, >tiny 100 error=10";
    assert_says(&passes(base, "a 1000, >tiny 120 error=10"), "+20.0% within error");
    fails(base, "a 1000, >tiny 130 error=10", "tiny went from 100ms to 130ms");
}

#[test]
fn version_1_is_compared_with_version_2_like_for_like() {
    let band = |options: &str| run(&format!("solve 1000, band {options}"));
    for (base, new, code) in [
        (band("500 threads=4 busy=1600"), band("500 threads=4 busy=1600"), 0),
        (band("500 threads=4 busy=1600"), band("600 threads=4 busy=1920"), 1),
        (band("800 threads=1"), band("250 threads=4"), 0),
        // Many threads, one after another, and then a pool.
        (band("800 threads=80 busy=800"), band("400 threads=2"), 0),
    ] {
        let files = [
            ("1", as_version_1(&base)),
            ("2", base.to_json()),
            ("I", as_version_1(&new)),
            ("II", new.to_json()),
        ];
        for pair in ["1 I", "1 II", "2 I", "2 II"] {
            anyprof(&format!("{GATE} {pair}"), &files).run().exited_with(code);
        }
    }
}

#[test]
fn an_unfinished_report_never_passes_on_its_totals() {
    let whole = [run("a 1000, >k 900 calls=90")];
    let killed = [Report { ending: Ending::Unfinished, ..run("a 500, >k 400 calls=10") }];
    assert_says(&compare(GATE, &whole, &killed).exited_with(2), "new0 is unfinished");
    assert_says(&compare(GATE, &killed, &whole).exited_with(2), "base0 is unfinished");
    assert_says(&compare("diff", &whole, &killed).exited_with(0), "new: new0 is unfinished");
    compare(&format!("{GATE} --metric mean"), &whole, &killed).exited_with(1);
}

#[test]
fn unrelated_reports_do_not_pass_for_unchanged() {
    let files = [("a", crate::VERSION_1), ("b", &run("other 1").to_json())];
    let verdict = anyprof("diff a b --fail-above 5%", &files).run().exited_with(2);
    assert_eq!(verdict.stderr, "anyprof: a and b have no row in common\n");
}

/// A job whose ranks compute for so long, and then meet at a barrier.
fn meeting(start: u64, times: [u64; 4]) -> Vec<Report> {
    let end = times.iter().max().unwrap() + 1;
    job(start, &times.map(|ms| format!("run {end}, >compute {ms}, >barrier {}", end - ms)))
}

#[test]
fn a_job_is_as_slow_as_its_slowest_rank_and_waits_are_not_blamed() {
    let jobs = |times| (0..3).flat_map(|start| meeting(start, times)).collect::<Vec<_>>();
    let even = jobs([100; 4]);
    let verdict = compare(GATE, &even, &jobs([100, 100, 400, 100])).exited_with(1);
    assert_says(&verdict, "(+297%); self time grew in compute (+300ms).");
    assert_says(&verdict, "3 runs of 4 ranks against 3 runs of 4 ranks");
    // Three ranks became faster, and so they wait longer.
    compare(GATE, &even, &jobs([50, 50, 100, 50])).exited_with(0);
    // Another number of ranks, with the same work in all.
    compare(GATE, &job(0, &["run 201, >compute 200, >barrier 1"; 2]), &meeting(1, [100; 4]))
        .exited_with(0);
}
