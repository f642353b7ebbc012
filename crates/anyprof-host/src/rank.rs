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

/// This process's place in a parallel job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank {
    /// From 0.
    pub index: u32,
    /// Whether the job is known to have no other rank.
    pub alone: bool,
}

impl Rank {
    pub(crate) fn find(variable: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let number = |name| variable(name)?.parse::<u32>().ok();
        LAUNCHERS.into_iter().find_map(|(rank, size)| {
            let index = number(rank)?;
            Some(Self { index, alone: index == 0 && number(size) == Some(1) })
        })
    }
}
