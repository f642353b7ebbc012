//! Reads saved reports, one at a time, so that thousands of ranks never sit in memory whole.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyprof_report::Report;

/// Reads each file when its turn comes. One that is named twice counts once, since a repeated run
/// would pass for a run without noise.
pub fn each(files: &[PathBuf]) -> impl Iterator<Item = Result<(&Path, Report), String>> {
    let mut seen = HashSet::new();
    let is_new = move |file: &&PathBuf| seen.insert(file.canonicalize().unwrap_or(file.into()));
    files.iter().filter(is_new).map(|file| Ok((file.as_path(), read(file)?)))
}

/// An error names the file.
pub fn read(file: &Path) -> Result<Report, String> {
    let in_file = |cause: &dyn std::fmt::Display| format!("{}: {cause}", file.display());
    let bytes = std::fs::read(file).map_err(|error| in_file(&error))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Report::from_json(&text).map_err(|error| in_file(&error))
}
