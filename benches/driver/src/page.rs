//! Saves the results, and keeps the figures in `docs/performance.md` current.

use std::fs;
use std::path::Path;

use crate::kit::benches;
use crate::results::{Results, Verdict};
use crate::shell::Result;
use crate::tables::table;
use crate::{chart, figures, targets};

const BEGIN: &str = "<!-- benches/run --write replaces everything from here -->\n";
const END: &str = "<!-- to here -->\n";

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

pub fn write_docs(results: &Results) -> Result<()> {
    let docs = benches().join("../docs");
    fs::write(docs.join("images/overhead.svg"), chart::svg(results))?;
    let path = docs.join("performance.md");
    let page = fs::read_to_string(&path)?;
    let markers = page.split_once(BEGIN).zip(page.split_once(END));
    let ((before, _), (_, after)) = markers.ok_or("docs/performance.md has lost its markers")?;
    let figures = figures::markdown(results);
    Ok(fs::write(path, format!("{before}{BEGIN}\n{figures}\n{END}{after}"))?)
}
