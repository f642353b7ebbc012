//! Reports that the recorder really wrote: saved ones of each format version, and a live job's.
//!
//! Each pair in `data` is a small program before and after a change. `skewed` gives one of four
//! threads all the long tasks, `more-threads` spreads the same work over four, `wrapped` adds a zone
//! round one that became slower, `beside-ranges` slows a zone beside 200 long ranges, and `tail`
//! makes one request in forty slow and the others faster.

use std::time::Duration;

use anyprof::profile_scope;
use testkit::{Finished, isolated, or_skip, tool};

use crate::{anyprof, assert_says};

fn with_files(arguments: &str, files: impl IntoIterator<Item = std::path::PathBuf>) -> Finished {
    anyprof(arguments, &[] as &[(&str, &str)]).args(files).run()
}

fn saved(version: u32, name: &str) -> std::path::PathBuf {
    format!("{}/tests/data/version-{version}/{name}.json", env!("CARGO_MANIFEST_DIR")).into()
}

#[test]
fn saved_pairs_get_the_right_verdict_in_each_version_and_across_them() {
    for (case, options, code) in [
        ("skewed", "", 1),
        ("more-threads", "", 0),
        ("wrapped", "", 1),
        ("beside-ranges", "", 1),
        ("tail", "--metric p50", 0),
        ("tail", "--metric p99", 1),
    ] {
        for (base, new) in [(1, 1), (1, 2), (2, 1), (2, 2)] {
            let files = [saved(base, &format!("{case}.base")), saved(new, &format!("{case}.new"))];
            with_files(&format!("diff --fail-above 5% {options}"), files).exited_with(code);
        }
    }
}

#[test]
fn saved_ranks_name_the_straggler_in_each_version() {
    for version in [1, 2] {
        let files = (0..4).map(|rank| saved(version, &format!("straggler.r{rank}")));
        let shown = with_files("report", files);
        assert_says(&shown, "the others wait for rank 2,");
        assert_says(&shown, "x waits for rank 2");
    }
}

/// Rank 2 computes for a second longer than the others, which wait for it to leave a file.
fn job_with_a_straggler() {
    let Some(anyprof_host::Rank { index, size }) = anyprof_host::rank() else { return };
    let meet = |name: &str| {
        std::fs::write(format!("{name}{index}"), "").unwrap();
        while !(0..size).all(|rank| std::fs::exists(format!("{name}{rank}")).unwrap()) {
            std::thread::sleep(Duration::from_millis(5));
        }
    };
    meet("started");
    {
        profile_scope!("compute");
        std::thread::sleep(Duration::from_millis(if index == 2 { 1100 } else { 100 }));
    }
    profile_scope!("meet");
    meet("computed");
}

fn under_mpirun(ranks: &str) -> Option<Finished> {
    let program =
        isolated(job_with_a_straggler).env("ANYPROF", "recorder").env("ANYPROF_REPORT", "run.json");
    // Open MPI needs these to run as root, and on fewer cores than ranks. MPICH ignores them.
    let mut job = (program.under(tool("mpirun")?, &["-n", ranks]))
        .env("OMPI_ALLOW_RUN_AS_ROOT", "1")
        .env("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")
        .env("OMPI_MCA_rmaps_base_oversubscribe", "1")
        .env("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
        .start();
    // MPICH's launcher may fail when it passes the end of stdin to a rank that has gone.
    job.wait_until_it_has_ended();
    Some(job.finish().succeeded())
}

#[test]
fn a_real_job_names_its_straggler_and_is_not_merged_with_another() {
    let [four, two, again] = ["4", "2", "2"].map(under_mpirun);
    let (four, two, again) = (or_skip!(four), or_skip!(two), or_skip!(again));
    let file = |job: &Finished, rank: u32| job.path(&format!("run.r{rank}.json"));

    let shown = with_files("report", (0..4).map(|rank| file(&four, rank))).succeeded();
    assert_says(&shown, "the others wait for rank 2,");

    let left_behind = [file(&two, 0), file(&two, 1), file(&four, 2), file(&four, 3)];
    assert_says(&with_files("report", left_behind).exited_with(2), "run.r3.json (a job of 4, ");
    // These differ in nothing but the launcher's name for the job, which only Linux shows.
    if cfg!(target_os = "linux") {
        let mixed = with_files("report", [file(&two, 0), file(&again, 1)]);
        assert_says(&mixed.exited_with(2), "these files come from 2 runs");
    }
}
