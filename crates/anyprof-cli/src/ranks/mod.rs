//! Several reports in one: the ranks of a job, or separate runs of a serial program.

mod notices;
mod plots;
mod spread;

use std::path::PathBuf;

use anyprof_report::table::{Look, Tone};
use anyprof_report::units::time;

use crate::aligned::{Paths, Process};
use crate::runs::{self, Run};
use crate::straggler::Balance;
use crate::views::{View, flat};
use crate::{files, words};

pub fn render(files: &[PathBuf], view: &View, look: Look) -> Result<String, String> {
    let (mut paths, mut processes) = (Paths::by_name(), Vec::new());
    let (mut plots, mut notices) = (plots::Plots::default(), notices::Notices::default());
    for read in files::each(files) {
        let (file, mut report) = read?;
        plots.add(report.plots.iter().filter(|plot| view.filter.keeps_name(&plot.name)));
        let label = report.rank.map_or(file.display().to_string(), |rank| format!("rank {rank}"));
        notices.add(&label, report.notices(!view.all));
        if view.flat {
            flat::flatten(&mut report);
        }
        processes.push(paths.add(file, &report));
    }
    let runs = runs::group(processes)?;
    let balance = match &runs[..] {
        [job] => Balance::of(&paths, &job.processes),
        [first, ..] if first.processes.len() > 1 => {
            return Err(runs::refusal(&runs, "that only `anyprof diff` takes together"));
        }
        _ => Balance::default(),
    };
    let processes: Vec<_> = runs::processes(&runs).collect();
    let label = |process: &&Process| match process.rank {
        Some(rank) if runs.len() == 1 => format!("rank {rank}"),
        _ => process.file.clone(),
    };
    let labels: Vec<_> = processes.iter().map(label).collect();

    let mut tables = String::new();
    for table in spread::tables(&paths, &processes, &labels, &balance, view, look.width) {
        table.write(&mut tables, look);
    }
    plots.table(!view.all).write(&mut tables, look);
    view.filter.ensure_some(!tables.is_empty())?;

    let mut out = String::new();
    look.paragraph(&mut out, Tone::Heading, &headline(&runs, &balance));
    out += &tables;
    let caveats = runs::caveats(&runs).into_iter().map(|caveat| (Tone::Warning, caveat));
    let lines: Vec<_> = caveats.chain(notices.lines(!view.all)).collect();
    out += if lines.is_empty() { "" } else { "\n" };
    for (tone, text) in lines {
        look.paragraph(&mut out, tone, &text);
    }
    Ok(out)
}

fn headline(runs: &[Run], balance: &Balance) -> String {
    let mut programs: Vec<_> = runs::processes(runs).map(|process| &process.program).collect();
    programs.sort();
    programs.dedup();
    let slowest = runs::processes(runs).max_by_key(|process| process.elapsed_ns);
    let (file, elapsed) = slowest.map(|it| (&it.file[..], time(it.elapsed_ns))).unwrap_or_default();
    let start = format!("anyprof: {}", words::list(programs));
    let [job] = runs else {
        return format!(
            "{start}, {} separate runs; the slowest is {file}, at {elapsed}",
            runs.len()
        );
    };

    let late: Vec<_> = balance.stragglers.iter().filter_map(|&it| job.processes[it].rank).collect();
    let (worst, usual) = (time(balance.worst_ns as u64), time(balance.usual_ns as u64));
    let verdict = match late.len() {
        0 => "no rank holds up the others".to_owned(),
        count => format!(
            "the others wait for {}, which {} {worst} against the usual {usual}",
            words::ranks(&late),
            if count == 1 { "works" } else { "work up to" },
        ),
    };
    format!("{start}, {}, {elapsed}; {verdict}", runs::summary(runs))
}
