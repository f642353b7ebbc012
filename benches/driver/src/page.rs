//! Saves the results, and keeps the figures in `docs/performance.md` current.

use std::fs;
use std::path::Path;

use crate::kit::benches;
use crate::results::{Results, Verdict, distinct};
use crate::shell::Result;
use crate::tables::table;
use crate::{chart, figures, targets};

pub fn verdicts(results: &Results) -> Vec<Verdict> {
    let of_events = results.states().flat_map(|state| targets::judge(results, state));
    of_events.chain(results.sections.iter().flat_map(|section| section.verdicts.clone())).collect()
}

pub fn save(results: &Results, folder: &Path) -> Result<()> {
    let row = |Verdict { subject, target, measured, is_met }| {
        vec![subject, target, measured, if is_met { "met" } else { "**missed**" }.into()]
    };
    let rows = verdicts(results).into_iter().map(row).collect();
    let problems = results.problems.iter().map(|problem| vec![problem.replace('|', "/")]);
    let targets = results.origins.join("\n")
        + "\n"
        + &table("Targets", "Subject|Target|Measured|Verdict", rows)
        + &table("Problems", "What went wrong", problems.collect());
    fs::create_dir_all(folder)?;
    fs::write(folder.join("results.json"), serde_json::to_string(results)?)?;
    fs::write(folder.join("figures.md"), figures::markdown(results))?;
    fs::write(folder.join("targets.md"), targets)?;
    Ok(fs::write(folder.join("overhead.svg"), chart::svg(results))?)
}

/// Rewrites those parts of the page that the run has figures for, so that each can come from the
/// machine that suits it.
pub fn write_docs(results: &Results) -> Result<()> {
    let docs = benches().join("../docs");
    let path = docs.join("performance.md");
    let mut page = fs::read_to_string(&path)?;
    let counts = distinct(results.timings.iter().map(|timing| timing.threads));
    if counts.last().is_some_and(|&threads| threads >= targets::MANY) {
        page = with_part(&page, "many threads", &figures::of_many_threads(results, &counts))?;
        fs::write(docs.join("images/overhead.svg"), chart::svg(results))?;
    }
    if !results.sections.is_empty() {
        page = with_part(&page, "one thread", &figures::of_one_thread(results))?;
    }
    Ok(fs::write(path, page)?)
}

fn with_part(page: &str, part: &str, text: &str) -> Result<String> {
    let (begin, end) = (format!("<!-- benches/run --write: {part} -->\n"), "<!-- to here -->\n");
    let markers =
        page.split_once(&begin).and_then(|(before, rest)| Some((before, rest.split_once(end)?.1)));
    let (before, after) = markers.ok_or("docs/performance.md has lost its markers")?;
    Ok(format!("{before}{begin}\n{text}\n{end}{after}"))
}
