//! The saved form: JSON with a format name and a version in front.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Report, Row, migration};

const FORMAT: &str = "anyprof-report";

/// The version that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 2;

#[derive(Serialize)]
struct Saved<'a> {
    format: &'static str,
    version: u64,
    #[serde(flatten)]
    report: &'a Report,
}

#[derive(Deserialize)]
struct Header {
    format: String,
    version: u64,
}

/// Why a text is not a report that this release can read.
#[derive(Debug)]
#[non_exhaustive]
pub enum ReadError {
    /// It is empty or stops short.
    Truncated,
    /// It is some other kind of file.
    Foreign,
    /// A later release wrote it, with this version.
    Newer(u64),
    /// It is a report, with this fault.
    Damaged(String),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Truncated => write!(f, "the file is empty or truncated"),
            Self::Foreign => write!(f, "not an anyprof report, which ANYPROF_REPORT=FILE saves"),
            Self::Newer(version) => write!(
                f,
                "format version {version} is newer than this release reads ({FORMAT_VERSION}): update anyprof",
            ),
            Self::Damaged(fault) => {
                write!(f, "the report is damaged: {}", crate::text::visible(fault))
            }
        }
    }
}

impl std::error::Error for ReadError {}

impl Report {
    /// The whole report in its saved form.
    pub fn to_json(&self) -> String {
        let saved = Saved { format: FORMAT, version: FORMAT_VERSION, report: self };
        // Only a failing writer or a map with odd keys can fail, and there is neither.
        serde_json::to_string_pretty(&saved).unwrap_or_default() + "\n"
    }

    /// Reads the saved form. Fields that it does not know are ignored, and an earlier version
    /// is brought up to date.
    ///
    /// # Errors
    ///
    /// See [`ReadError`].
    #[inline] // so that only a crate that reads reports compiles the parser, which takes seconds
    pub fn from_json(text: &str) -> Result<Self, ReadError> {
        let damaged = |error: serde_json::Error| ReadError::Damaged(error.to_string());
        let header: Header = serde_json::from_str(text).map_err(|error| match error {
            _ if error.is_eof() => ReadError::Truncated,
            _ if !text.contains(&format!("\"{FORMAT}\"")) => ReadError::Foreign,
            // The parser takes half a number for a wrong one.
            _ if text.ends_with(['-', '+', '.', 'e']) => ReadError::Truncated,
            _ => damaged(error),
        })?;
        if header.format != FORMAT {
            return Err(ReadError::Foreign);
        }
        if header.version > FORMAT_VERSION {
            return Err(ReadError::Newer(header.version));
        }
        let mut report: Self = serde_json::from_str(text).map_err(damaged)?;
        if let Some(fault) = report.broken_link() {
            return Err(ReadError::Damaged(fault));
        }
        if header.version < 2 {
            migration::from_version_1(&mut report);
        }
        Ok(report)
    }

    /// Describes the first row or index that points at nothing.
    fn broken_link(&self) -> Option<String> {
        if let Some(row) = self.tables().find_map(orphan) {
            return Some(format!("the row {:?} has no parent", row.name));
        }
        let causes = self.slow_frames.iter().flat_map(|frame| &frame.causes);
        let holders = self.locks.iter().flat_map(|lock| &lock.holders);
        let mut zones = causes.map(|cause| cause.zone).chain(holders.map(|holder| holder.zone));
        let is_broken = zones.any(|zone| zone.is_some_and(|zone| zone >= self.zones.len()))
            || self.slow_frames.iter().any(|frame| frame.series >= self.frames.len());
        is_broken.then(|| "a frame or a lock names a row that is not there".to_owned())
    }
}

fn orphan(rows: &[Row]) -> Option<&Row> {
    let mut deepest = 0;
    rows.iter().find(|row| row.depth > std::mem::replace(&mut deepest, row.depth.saturating_add(1)))
}
