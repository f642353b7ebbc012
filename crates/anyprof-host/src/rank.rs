//! This process's place in a parallel job.

use crate::settings::from_environment;

/// The variables that give a rank and the job's size. An MPI launcher's come first, because
/// `mpirun` inside a Slurm job passes one `SLURM_PROCID` to all its ranks.
const LAUNCHERS: [(&str, &str); 5] = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    // `torchrun` starts several ranks inside one Slurm task.
    ("RANK", "WORLD_SIZE"),
    ("PMIX_RANK", "SLURM_NTASKS"),
    ("SLURM_PROCID", "SLURM_NTASKS"),
];

/// One of several processes that a launcher started together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank {
    /// From 0.
    pub index: u32,
    /// How many ranks the job has: at least 2.
    pub size: u32,
}

/// This process's rank, unless it runs alone.
pub fn rank() -> Option<Rank> {
    let number = |name| from_environment(name)?.parse::<u32>().ok();
    LAUNCHERS.into_iter().find_map(|(index, size)| {
        Some(Rank { index: number(index)?, size: number(size)? }).filter(|rank| rank.size > 1)
    })
}

/// What the launcher calls this run. All its ranks get the same text, and other runs another.
pub fn job() -> Option<String> {
    ["PMIX_NAMESPACE", "TORCHELASTIC_RUN_ID"].into_iter().find_map(from_environment)
}
