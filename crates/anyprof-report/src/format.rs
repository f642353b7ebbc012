//! The saved form: JSON with a format name and a version in front.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Report, Row};

const FORMAT: &str = "anyprof-report";

/// The version that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u64 = 1;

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

    /// Reads the saved form. Fields that it does not know are ignored.
    ///
    /// # Errors
    ///
    /// See [`ReadError`].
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
        let report: Self = serde_json::from_str(text).map_err(damaged)?;
        let streams = report.gpu.iter().map(|stream| &stream.zones);
        let trees = [&report.zones, &report.ranges, &report.frames].into_iter().chain(streams);
        let orphan = { trees }.find_map(|rows| orphan(rows)).map(|row| row.name.clone());
        match orphan {
            Some(name) => Err(ReadError::Damaged(format!("the row {name:?} has no parent"))),
            None => Ok(report),
        }
    }
}

fn orphan(rows: &[Row]) -> Option<&Row> {
    let mut deepest = 0;
    rows.iter().find(|row| row.depth > std::mem::replace(&mut deepest, row.depth.saturating_add(1)))
}
