//! Keeps the figures in `docs/performance.md` current.

use std::fs;
use std::process::Command;

use crate::state::NSYS_VERSION;
use crate::{Result, benches, output_of};

const BEGIN: &str = "<!-- benches/run --write replaces everything from here -->\n";
const END: &str = "<!-- to here -->\n";

/// One sentence on where the figures come from.
pub fn machine() -> Result<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo")?;
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let cpu = model.map_or(std::env::consts::ARCH, |(_, name)| name);
    let kind = if cpus.contains(" hypervisor") { "virtual cores" } else { "cores" };
    let cores = std::thread::available_parallelism()?;
    let rustc = output_of(Command::new("rustc").arg("--version"))?;
    let rustc = rustc.split(" (").next().unwrap_or_default().trim();
    Ok(format!(
        "Measured on {cores} {kind} ({cpu}) under Linux, with {rustc}, Tracy 0.15 and nsys \
         {NSYS_VERSION}."
    ))
}

pub fn write(figures: &str, chart: &str) -> Result<()> {
    let docs = benches().join("../docs");
    let path = docs.join("performance.md");
    let page = fs::read_to_string(&path)?;
    let markers = page.split_once(BEGIN).zip(page.split_once(END));
    let ((before, _), (_, after)) = markers.ok_or("docs/performance.md has lost its markers")?;
    fs::write(path, format!("{before}{BEGIN}\n{figures}\n{END}{after}"))?;
    fs::create_dir_all(docs.join("images"))?;
    Ok(fs::write(docs.join("images/overhead.svg"), chart)?)
}
