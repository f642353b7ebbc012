//! Parallel regions: parents on other threads, wall time, imbalance and locks.

use anyprof_report::{Report, RowKind, Tree};

use crate::{MS, line, reported, row, saving};

#[track_caller]
pub fn assert_shares_fit(report: &Report) {
    let tree = Tree::new(&report.zones);
    let shares = tree.shares_ns();
    for (index, zone) in report.zones.iter().enumerate() {
        let in_children: u64 = tree.children(index).iter().map(|&child| shares[child]).sum();
        assert!(in_children <= shares[index] && shares[index] <= report.wall_ns, "{report}");
        assert!(zone.self_wall_ns <= zone.wall_ns, "{report}");
    }
}

#[test]
fn workers_lie_under_their_region_and_the_straggler_is_named() {
    let (report, printed) = reported(saving("one_straggler"));
    let (solve, chunk) = (row(&report.zones, "solve"), row(&report.zones, "solve/chunk"));
    assert_eq!((report.zones.len(), chunk.calls, chunk.threads), (2, 12, 12));
    assert!(chunk.total_ns >= 540 * MS && (450 * MS..chunk.total_ns).contains(&chunk.wall_ns));
    assert!((solve.self_wall_ns + chunk.wall_ns).abs_diff(solve.wall_ns) < MS, "{printed}");
    assert_eq!(solve.self_ns, solve.total_ns, "no zone ran inside it on its own thread");

    // The threads were started anew for each round, under the same four names.
    let (straggler, imbalance) = chunk.imbalance().unwrap();
    assert_eq!((chunk.by_thread.len(), &*straggler.name, straggler.calls), (4, "worker 2", 3));
    assert!(imbalance > 1.5, "{printed}");
    assert!(line(&printed, "chunk").contains("; worker 2 has "), "{printed}");
    assert!(!line(&printed, "solve").contains("on the CPU"));
}

#[test]
fn wall_time_is_right_when_the_straggler_changes() {
    let (report, printed) = reported(saving("stragglers_take_turns"));
    let chunk = row(&report.zones, "chunk");
    assert!((400 * MS..=report.elapsed_ns).contains(&chunk.wall_ns), "{printed}");
    assert!(report.wall_ns.abs_diff(chunk.wall_ns) < MS && chunk.estimate.is_none());
}

#[test]
fn siblings_that_run_at_once_split_their_parents_time() {
    let (report, printed) = reported(saving("overlapping_siblings"));
    assert_shares_fit(&report);
    assert!(report.zones.iter().all(|zone| zone.wall_ns >= 100 * MS), "{printed}");
    let solve = row(&report.zones, "solve");
    assert!(solve.self_wall_ns <= solve.wall_ns - 100 * MS, "{printed}");
}

#[test]
fn stolen_tasks_neither_nest_nor_count_twice() {
    let (report, printed) = reported(saving("steals_work"));
    assert_eq!(report.zones.len(), 5, "{printed}");
    assert!(report.zones.iter().all(|zone| !zone.recursive), "{printed}");
    assert_eq!(["job/left/task", "job/right/task"].map(|it| row(&report.zones, it).calls), [32; 2]);
    let busy_ns: u64 = report.zones.iter().map(|zone| zone.self_ns).sum();
    assert!((64 * 2 * MS / 4..=4 * report.elapsed_ns).contains(&busy_ns), "{printed}");
    assert!(report.zones.iter().all(|zone| zone.total_ns <= busy_ns + 10), "{printed}");
    assert_shares_fit(&report);
}

#[test]
fn what_starts_after_its_parent_has_ended_takes_none_of_its_time() {
    let (report, printed) = reported(saving("outlives_its_parent"));
    let submit = row(&report.zones, "submit");
    assert!(submit.self_wall_ns.abs_diff(submit.wall_ns) < MS, "{printed}");
    assert!(row(&report.zones, "submit/background job").wall_ns >= 100 * MS);
    assert_eq!(row(&report.zones, "submit/upload").kind, RowKind::Range);
    assert_shares_fit(&report);
}

#[test]
#[cfg(feature = "locks")]
fn a_lock_has_its_waits_and_the_zone_that_caused_them() {
    let (report, printed) = reported(saving("holds_a_lock"));
    let [lock] = &report.locks[..] else { panic!("{printed}") };
    assert_eq!((&*lock.name, lock.taken, lock.contended), ("cache", 1002, 1));
    assert!(lock.waited_ns >= 100 * MS && lock.longest_wait_ns == lock.waited_ns);
    assert!((100 * MS..=lock.waited_ns).contains(&lock.holders[0].held_ns), "{lock:?}");
    assert!(line(&printed, "1002").ends_with(" refresh"), "{printed}");
    assert_eq!(row(&report.zones, "look up/wait for cache").kind, RowKind::LockWait);
}

#[test]
fn only_rank_0_prints_when_the_ranks_save_their_reports() {
    let prints = |program: testkit::Program, rank| {
        let run = program.env("PMI_RANK", rank).env("PMI_SIZE", "2").run().succeeded();
        run.stderr.contains("anyprof: programs, rank")
    };
    assert!(prints(saving("returns"), "0") && !prints(saving("returns"), "1"));
    assert!(prints(crate::program("returns"), "1"));
    assert!(prints(saving("returns").env("ANYPROF_PRINT", "on"), "1"));
    assert!(!prints(saving("returns").env("ANYPROF_PRINT", "off"), "0"));
}
