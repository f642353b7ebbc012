//! This process's place in a parallel job.
//!
//! A launcher tells each process its rank through the environment, where the variables of outer
//! launchers stay too: `mpirun` runs inside a Slurm job, and `torchrun` under one MPI task. The
//! rank is that of the innermost launcher that started more than one process.

use std::path::Path;

use crate::settings::from_environment;

/// Looks up a variable.
type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// One of several processes that a launcher started together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank {
    /// From 0.
    pub index: u32,
    /// How many ranks the job has: at least 2. PALS and plain PMIx launchers do not tell, and then
    /// it is the fewest that the job can have, which may differ between ranks.
    pub size: u32,
}

/// This process's rank, unless it runs alone.
pub fn rank() -> Option<Rank> {
    innermost(&from_environment).map(|(_, rank)| rank)
}

/// What the launcher calls this run. All its ranks get the same text, and other runs another.
/// `None` for a process that runs alone, and under a launcher that leaves no such mark.
pub fn job() -> Option<String> {
    (innermost(&from_environment)?.0.job)(&from_environment)
}

struct Launcher {
    /// A variable that must be set too, where others use the same name for the rank.
    only_with: Option<&'static str>,
    rank: &'static str,
    size: Size,
    job: fn(Environment) -> Option<String>,
}

enum Size {
    /// The variable that holds it.
    Given(&'static str),
    /// A variable with the number of ranks on this host, which is all that the launcher tells.
    AtLeast(&'static str),
    /// Only a rank above 0 shows that there are others.
    Unknown,
}

/// Innermost first.
const LAUNCHERS: [Launcher; 12] = {
    use Size::{AtLeast, Given, Unknown};
    const fn launcher(
        only_with: Option<&'static str>,
        rank: &'static str,
        size: Size,
        job: fn(Environment) -> Option<String>,
    ) -> Launcher {
        Launcher { only_with, rank, size, job }
    }
    [
        launcher(Some("LOCAL_RANK"), "RANK", Given("WORLD_SIZE"), torchrun_job),
        launcher(None, "OMPI_COMM_WORLD_RANK", Given("OMPI_COMM_WORLD_SIZE"), pmix_job),
        launcher(None, "MVP_COMM_WORLD_RANK", Given("MVP_COMM_WORLD_SIZE"), mvapich_job),
        launcher(None, "MV2_COMM_WORLD_RANK", Given("MV2_COMM_WORLD_SIZE"), mvapich_job),
        launcher(None, "PMI_RANK", Given("PMI_SIZE"), pmi_job),
        launcher(None, "FLUX_TASK_RANK", Given("FLUX_JOB_SIZE"), |get| get("FLUX_JOB_ID")),
        // A container may give one `RANK` to everything in it, so by itself it ranks below MPI.
        launcher(None, "RANK", Given("WORLD_SIZE"), torchrun_job),
        // A batch script has `SLURM_PROCID=0` and `SLURM_NTASKS` too, but only `srun` makes a step.
        launcher(None, "SLURM_PROCID", Given("SLURM_STEP_NUM_TASKS"), slurm_step),
        launcher(None, "PALS_RANKID", AtLeast("PALS_LOCAL_SIZE"), |get| get("PALS_APID")),
        launcher(None, "PMIX_RANK", Unknown, pmix_job),
        launcher(Some("PMI_PORT"), "PMI_ID", AtLeast("MPI_LOCALNRANKS"), pmi_job),
        launcher(Some("SLURM_NTASKS"), "SLURM_PROCID", Unknown, slurm_step),
    ]
};

fn innermost(get: Environment) -> Option<(&'static Launcher, Rank)> {
    let number = |name| get(name)?.parse::<u32>().ok();
    LAUNCHERS.iter().find_map(|launcher| {
        let index = number(launcher.rank)?;
        let size = match launcher.size {
            Size::Given(name) => number(name)?,
            Size::AtLeast(name) => number(name).unwrap_or(0).max(index.saturating_add(1)),
            Size::Unknown => index.saturating_add(1),
        };
        let is_present = launcher.only_with.is_none_or(|name| get(name).is_some());
        (is_present && size > 1 && index < size).then_some((launcher, Rank { index, size }))
    })
}

fn slurm_step(get: Environment) -> Option<String> {
    Some(format!("{}.{}", get("SLURM_JOB_ID")?, get("SLURM_STEP_ID")?))
}

fn pmix_job(get: Environment) -> Option<String> {
    get("PMIX_NAMESPACE").or_else(|| get("OMPI_MCA_ess_base_jobid"))
}

fn mvapich_job(get: Environment) -> Option<String> {
    get("MPIRUN_ID").or_else(|| pmi_job(get))
}

/// Many launchers speak PMI, which has no variable for the job.
fn pmi_job(get: Environment) -> Option<String> {
    if get("MPI_LOCALNRANKS").is_some() {
        return get("I_MPI_HYDRA_UUID").or_else(hydra_control_port);
    }
    get("FLUX_JOB_ID").or_else(|| get("PALS_APID")).or_else(|| slurm_step(get))
}

/// MPICH's launcher, Hydra, starts a proxy on each host, and tells them all the address at which it
/// listens for this run. The proxy is our parent, or a further ancestor if a script wraps us.
fn hydra_control_port() -> Option<String> {
    let parent_of = |process: &String| {
        let status = std::fs::read(format!("/proc/{process}/status")).ok()?;
        let status = String::from_utf8_lossy(&status);
        Some(status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().to_owned())
    };
    std::iter::successors(parent_of(&"self".to_owned()), parent_of).find_map(|process| {
        let command = std::fs::read(format!("/proc/{process}/cmdline")).ok()?;
        let command = String::from_utf8_lossy(&command);
        let mut words = command.split('\0');
        words.next().filter(|program| program.ends_with("pmi_proxy"))?;
        words.skip_while(|&word| word != "--control-port").nth(1).map(str::to_owned)
    })
}

/// The run's id is `none` unless the user chose one. On a single host, the folder that `torchrun`
/// made for this attempt's errors is the better mark, since users reuse their ids.
fn torchrun_job(get: Environment) -> Option<String> {
    let attempt = || {
        let file = get("TORCHELASTIC_ERROR_FILE")?;
        let folder = Path::new(&file).parent()?.parent()?;
        (get("LOCAL_WORLD_SIZE") == get("WORLD_SIZE")).then(|| folder.display().to_string())
    };
    let chosen = || get("TORCHELASTIC_RUN_ID").filter(|id| id != "none");
    attempt().or_else(|| slurm_step(get)).or_else(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The rank, the size and the job in an environment written as in a shell.
    fn place(variables: &str) -> Option<String> {
        let get = |name: &str| {
            let mut pairs = variables.split_whitespace().filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| *key == name).map(|(_, value)| value.to_owned())
        };
        let (launcher, Rank { index, size }) = innermost(&get)?;
        Some(format!("{index} of {size} in {}", (launcher.job)(&get).as_deref().unwrap_or("?")))
    }

    const BATCH: &str = "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_JOB_ID=70";
    const STEP: &str = "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=70 SLURM_STEP_ID=5";

    #[test]
    fn a_process_that_runs_alone_has_no_rank() {
        for variables in [
            "",
            BATCH,
            "SLURM_PROCID=0 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0",
            "RANK=16",
            "RANK=16 WORLD_SIZE=4",
            "RANK=captain WORLD_SIZE=4",
            "PMI_RANK=0 PMI_SIZE=1",
            "PALS_RANKID=0 PALS_LOCAL_SIZE=1",
            "PMI_ID=3",
        ] {
            assert_eq!(place(variables), None, "{variables}");
        }
    }

    #[test]
    fn each_launcher_wins_over_the_slurm_job_around_it() {
        for (variables, expected) in [
            ("OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4 PMIX_NAMESPACE=n@1", "3 of 4 in n@1"),
            ("MV2_COMM_WORLD_RANK=3 MV2_COMM_WORLD_SIZE=4 MPIRUN_ID=9", "3 of 4 in 9"),
            ("MVP_COMM_WORLD_RANK=0 MVP_COMM_WORLD_SIZE=4 MPIRUN_ID=9", "0 of 4 in 9"),
            ("PMI_RANK=3 PMI_SIZE=4 MPI_LOCALNRANKS=2 I_MPI_HYDRA_UUID=u", "3 of 4 in u"),
            ("PMI_RANK=3 PMI_SIZE=4 PALS_RANKID=3 PALS_APID=a", "3 of 4 in a"),
            ("FLUX_TASK_RANK=3 FLUX_JOB_SIZE=4 FLUX_JOB_ID=f2", "3 of 4 in f2"),
        ] {
            for outer in ["", BATCH, STEP] {
                assert_eq!(place(&format!("{variables} {outer}")).unwrap(), expected, "{outer}");
            }
        }
        assert_eq!(place(STEP).unwrap(), "1 of 2 in 70.5");
        assert_eq!(place(&format!("{STEP} PMI_RANK=1 PMI_SIZE=2")).unwrap(), "1 of 2 in 70.5");
    }

    #[test]
    fn a_launcher_that_tells_no_size_gives_the_least_possible() {
        assert_eq!(place("PALS_RANKID=0 PALS_LOCAL_SIZE=4 PALS_APID=a").unwrap(), "0 of 4 in a");
        assert_eq!(place("PALS_RANKID=9 PALS_LOCAL_SIZE=4 PALS_APID=a").unwrap(), "9 of 10 in a");
        assert_eq!(place(&format!("{BATCH} PMIX_RANK=2 PMIX_NAMESPACE=n")).unwrap(), "2 of 3 in n");
    }

    #[test]
    fn torchrun_wins_over_the_mpi_task_that_started_it_and_a_stray_rank_does_not() {
        let torchrun = "RANK=5 WORLD_SIZE=8 LOCAL_RANK=1 LOCAL_WORLD_SIZE=4 TORCHELASTIC_RUN_ID=t";
        for mpi in ["PMI_RANK=0 PMI_SIZE=1", "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2"] {
            assert_eq!(place(&format!("{torchrun} {mpi}")).unwrap(), "5 of 8 in t");
        }
        assert_eq!(place("RANK=16 WORLD_SIZE=32 PMI_RANK=1 PMI_SIZE=2").unwrap(), "1 of 2 in ?");
    }

    #[test]
    fn torchruns_default_id_names_no_job() {
        let torchrun = "RANK=1 WORLD_SIZE=4 LOCAL_RANK=1 TORCHELASTIC_RUN_ID=none \
            TORCHELASTIC_ERROR_FILE=/tmp/x7/attempt_0/1/error.json";
        let job = |local| place(&format!("{torchrun} LOCAL_WORLD_SIZE={local}")).unwrap();
        assert_eq!([job(4), job(2)], ["1 of 4 in /tmp/x7/attempt_0", "1 of 4 in ?"]);
    }
}
