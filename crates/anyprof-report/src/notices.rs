//! The lines under the tables: errors, diverged plots, warnings, and what distorts the figures.

use crate::table::Tone;
use crate::text::{place, shortened};
use crate::units::{count, time};
use crate::{Log, Plot, Report, Row, RowKind, overhead};

/// Of each kind, so that many of one kind hide none of another.
const MOST_SHOWN: usize = 20;
const LONGEST_MESSAGE: usize = 400;

/// Something that the reader of a report should know.
#[derive(Debug)]
pub struct Notice {
    /// How it is styled.
    pub tone: Tone,
    /// What it says.
    pub text: String,
    /// The same for notices of several ranks that differ only in their figures.
    pub subject: String,
}

impl Notice {
    pub(crate) fn new(tone: Tone, text: String) -> Self {
        Self { tone, subject: text.clone(), text }
    }

    fn of_plot(plot: &Plot) -> Option<Self> {
        let bad = plot.non_finite.as_ref()?;
        let subject =
            format!("plot {}: first {} at sample {}", plot.name, bad.first, bad.first_sample);
        let text = format!("{subject}, after {} ({} not finite)", time(bad.first_ns), bad.count);
        Some(Self { tone: Tone::Bad, text, subject })
    }

    fn of_outlived(row: &Row) -> Self {
        let text = format!(
            "{} ({}) was still open when the zone around it ended, so it is listed with the ranges. \
             If it spans an .await, use #[profile] or profile_future! instead",
            shortened(&row.name, LONGEST_MESSAGE),
            place(&row.file, row.line),
        );
        Self::new(Tone::Warning, text)
    }

    fn of_log(log: &Log, folds: bool) -> Self {
        let Log { level, count, .. } = log;
        let message = log.text.as_deref().unwrap_or("other messages");
        let message = shortened(message, if folds { LONGEST_MESSAGE } else { usize::MAX });
        let place = place(&log.file, log.line);
        let repeats = if *count > 1 { format!(", {count} times") } else { String::new() };
        Self {
            tone: if level == "error" { Tone::Bad } else { Tone::Warning },
            text: format!("{level} after {}: {message} ({place}{repeats})", time(log.first_ns)),
            subject: format!("{level} {place} {message}"),
        }
    }
}

impl Report {
    /// The notices, most serious first. With `folds`, only the first few of each kind.
    pub fn notices(&self, folds: bool) -> Vec<Notice> {
        let logs = self.logs.iter().map(|log| Notice::of_log(log, folds));
        let (errors, warnings) = logs.partition(|notice| notice.tone == Tone::Bad);
        let diverged: Vec<_> = self.plots.iter().filter_map(Notice::of_plot).collect();
        let outlived = self.ranges.iter().filter(|row| row.kind == RowKind::Outlived);
        let outlived = outlived.map(Notice::of_outlived).collect();

        let mut notices = Vec::new();
        let kinds = [
            (errors, "errors"),
            (diverged, "plots"),
            (warnings, "warnings"),
            (outlived, "such zones"),
        ];
        for (mut kind, name) in kinds {
            if folds && kind.len() > MOST_SHOWN + 1 {
                let more = kind.split_off(MOST_SHOWN).len();
                kind.push(Notice::new(Tone::Aside, format!("({more} more {name})")));
            }
            notices.extend(kind);
        }
        if self.calls_without_row > 0 {
            let (subject, calls) = ("the call tree is full", count(self.calls_without_row));
            let text = format!("{subject}: {calls} calls count as time in their parents");
            notices.push(Notice { tone: Tone::Warning, text, subject: subject.into() });
        }
        notices.extend(overhead::notices(self));
        notices
    }
}
