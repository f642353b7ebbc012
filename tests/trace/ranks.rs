//! Parallel jobs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use testkit::{Finished, Program, or_skip, tool};

use crate::perfetto::Trace;
use crate::{files_in, report, reported_calls, saving, tracing};

fn under_mpirun(program: Program, ranks: u32) -> Option<Finished> {
    // As variables, because MPICH refuses Open MPI's options and needs none of its own.
    let permissions = [
        ("OMPI_ALLOW_RUN_AS_ROOT", "1"),
        ("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"),
        ("OMPI_MCA_rmaps_base_oversubscribe", "1"),
        ("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"),
    ];
    let job = program.under(tool("mpirun")?, &["-n", &ranks.to_string()]);
    let mut running =
        permissions.iter().fold(job, |job, (name, value)| job.env(name, value)).start();
    // MPICH's launcher may fail when it passes the end of stdin to a rank that has gone.
    running.wait_until_it_has_ended();
    Some(running.finish().succeeded())
}

#[test]
fn four_mpi_ranks_fill_in_their_rank() {
    let job = saving("returns").env("ANYPROF_REPORT", "%r.json");
    let run = or_skip!(under_mpirun(job, 4));
    assert_eq!(files_in(&run.path("")), ["0.json", "1.json", "2.json", "3.json"]);
    for rank in 0..4 {
        let path = run.path(&format!("{rank}.json"));
        assert_eq!((report(&path).rank, reported_calls(&path)["work"]), (Some(rank), 1000));
    }
}

#[test]
fn eight_mpi_ranks_share_no_file_and_concatenate_into_one_timeline() {
    let run = or_skip!(under_mpirun(tracing("every_call"), 8));
    let names = |rank| [format!("run.r{rank}.json"), format!("run.r{rank}.pftrace")];
    assert_eq!(files_in(&run.path("")), (0..8).flat_map(names).collect::<Vec<_>>());

    let traces = (0..8).flat_map(|rank| fs::read(run.path(&names(rank)[1])).unwrap());
    fs::write(run.path("all.pftrace"), traces.collect::<Vec<_>>()).unwrap();
    let trace = or_skip!(Trace::read(run.path("all.pftrace")));
    assert_eq!(trace.boot_ns, None, "ranks may run on machines with different boots");
    let mut by_process = BTreeMap::<_, Vec<_>>::new();
    for track in &trace.tracks {
        by_process.entry(&track.process).or_default().push(track);
    }
    assert_eq!(by_process.len(), 8);
    for (rank, (label, tracks)) in by_process.into_iter().enumerate() {
        assert!(label.starts_with(&format!("programs rank {rank} (")), "{label}");
        assert_eq!(tracks.iter().map(|track| track.slices.len()).sum::<usize>(), 19);
        assert_eq!(tracks.iter().map(|track| track.samples.len()).sum::<usize>(), 5);
    }
    assert_eq!(trace.tracks.iter().map(|track| track.pid).collect::<BTreeSet<_>>().len(), 8);
}

#[test]
fn a_job_of_one_task_keeps_the_name_it_was_given() {
    let run = saving("returns").env("SLURM_PROCID", "0").env("SLURM_NTASKS", "1").run().succeeded();
    assert_eq!(report(run.path("run.json")).rank, None);
}

#[test]
fn the_child_of_a_rank_leaves_the_ranks_file_alone() {
    let run = saving("spawns").env("RANK", "2").env("WORLD_SIZE", "4").run().succeeded();
    assert_eq!(reported_calls(run.path("run.r2.json"))["work"], 2000);
    let files = files_in(&run.path(""));
    let child = report(run.path(&files[0]));
    assert_eq!(files, [format!("run.r2.{}.json", child.pid), "run.r2.json".into()]);
}
