//! Sorts reports into the runs that they came from.
//!
//! A report without a rank is a run by itself. Ranks belong together if they name the same job, no
//! rank comes twice, and they ran at about the same time.

use std::collections::BTreeSet;
use std::time::{Duration, UNIX_EPOCH};

use anyprof_report::Ending;

use crate::aligned::Process;
use crate::words::{counted, list, ranks};

/// A rank may start this long after all the earlier ones have ended. A launcher may be slow, and
/// the clocks of hosts differ; but without a job's name, time is all that tells runs apart.
const GAP_IN_A_NAMED_JOB: Duration = Duration::from_secs(60);
const GAP_OTHERWISE: Duration = Duration::from_secs(2);

/// One process, or the ranks of one job in order.
pub struct Run {
    pub processes: Vec<Process>,
    ranks: BTreeSet<u32>,
    ended_unix_ns: u64,
}

impl Run {
    fn takes(&self, process: &Process) -> bool {
        let first = &self.processes[0];
        let gap = if first.job.is_some() { GAP_IN_A_NAMED_JOB } else { GAP_OTHERWISE };
        let idle_ns = process.started_unix_ns.unwrap_or(0).saturating_sub(self.ended_unix_ns);
        process.rank.is_some_and(|rank| first.rank.is_some() && !self.ranks.contains(&rank))
            && process.job == first.job
            // Some launchers that name the job tell each rank only a lower bound of its size.
            && (first.job.is_some() || process.job_size == first.job_size)
            && Duration::from_nanos(idle_ns) <= gap
    }

    fn push(&mut self, process: Process) {
        let ended = process.started_unix_ns.unwrap_or(0).saturating_add(process.elapsed_ns);
        self.ended_unix_ns = self.ended_unix_ns.max(ended);
        self.ranks.extend(process.rank);
        self.processes.push(process);
    }

    /// Its files, and what tells it from other runs.
    fn description(&self) -> String {
        let first = &self.processes[0];
        let mut marks = Vec::new();
        marks.extend(first.job_size.map(|size| format!("a job of {size}")));
        marks.extend(first.started_unix_ns.map(|ns| {
            let started = UNIX_EPOCH + Duration::from_nanos(ns);
            format!("started {}", humantime::format_rfc3339_seconds(started))
        }));
        let files = list(self.processes.iter().map(|process| &process.file));
        if marks.is_empty() { files } else { format!("{files} ({})", marks.join(", ")) }
    }

    /// Says which of the job's ranks have no report here, if any.
    fn missing(&self) -> Option<String> {
        let size = self.processes.iter().filter_map(|process| process.job_size).max();
        let size = size.max(Some(self.ranks.last()?.saturating_add(1)))?;
        let count = (size as usize).saturating_sub(self.ranks.len());
        let mut absent = (0..size).filter(|rank| !self.ranks.contains(rank));
        let which = match count {
            0 => return None,
            1..=4 => ranks(&absent.collect::<Vec<_>>()),
            _ => format!("rank {} and {} more", absent.next()?, count - 1),
        };
        Some(format!("there is no report of {which}"))
    }
}

/// The runs, oldest first. They must all have the same ranks: others are a sign of files that an
/// earlier, larger job left behind.
pub fn group(mut processes: Vec<Process>) -> Result<Vec<Run>, String> {
    processes.sort_by_key(|process| process.started_unix_ns);
    let mut runs: Vec<Run> = Vec::new();
    for process in processes {
        let its_run = process.rank.and_then(|_| runs.iter().position(|run| run.takes(&process)));
        let run = match its_run {
            Some(index) => &mut runs[index],
            None => runs.push_mut(Run { processes: vec![], ranks: [].into(), ended_unix_ns: 0 }),
        };
        run.push(process);
    }
    for run in &mut runs {
        run.processes.sort_by_key(|process| process.rank);
    }
    if runs.iter().any(|run| run.ranks != runs[0].ranks) {
        return Err(refusal(&runs, "with different ranks"));
    }
    Ok(runs)
}

/// The error for files that cannot be taken together. `why` follows the number of runs.
pub fn refusal(runs: &[Run], why: &str) -> String {
    let mut descriptions: Vec<_> = runs.iter().take(8).map(Run::description).collect();
    descriptions.extend((runs.len() > descriptions.len()).then(|| "and more".to_owned()));
    format!("these files come from {} runs {why}: {}", runs.len(), descriptions.join("; "))
}

/// `3 runs`, `4 ranks` or `3 runs of 4 ranks`.
pub fn summary(runs: &[Run]) -> String {
    match (runs.len(), runs.first().map_or(0, |run| run.processes.len())) {
        (count, 0 | 1) => counted(count, "run"),
        (1, size) => counted(size, "rank"),
        (count, size) => format!("{count} runs of {size} ranks"),
    }
}

pub fn processes(runs: &[Run]) -> impl Iterator<Item = &Process> + Clone {
    runs.iter().flat_map(|run| &run.processes)
}

/// Says which reports stop before the end of their run, if any.
pub fn unfinished(runs: &[Run]) -> Option<String> {
    let cut = processes(runs).filter(|process| process.ending == Ending::Unfinished);
    let files: Vec<_> = cut.map(|process| &process.file).collect();
    let verb = if files.len() == 1 { "is" } else { "are" };
    (!files.is_empty())
        .then(|| format!("{} {verb} unfinished (killed, or still running)", list(files)))
}

/// What a reader should know about how complete these runs are.
pub fn caveats(runs: &[Run]) -> Vec<String> {
    let job = runs.first().filter(|run| run.processes.len() > 1);
    let is_undated = job.is_some_and(|run| run.processes[0].started_unix_ns.is_none());
    let undated = "version 1 reports do not say whether their ranks come from the same run";
    [unfinished(runs), job.and_then(Run::missing), is_undated.then(|| undated.to_owned())]
        .into_iter()
        .flatten()
        .collect()
}
