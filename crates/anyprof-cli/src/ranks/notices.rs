//! The errors, warnings and notes of all ranks, each said once.

use std::collections::HashMap;

use anyprof_report::Notice;
use anyprof_report::table::Tone;

const MOST_SHOWN: usize = 60;

struct Shared {
    tone: Tone,
    text: String,
    /// The first report that has it.
    label: String,
    others: usize,
    /// The number of the latest report that has it.
    latest: usize,
}

#[derive(Default)]
pub struct Notices {
    all: Vec<Shared>,
    by_subject: HashMap<String, usize>,
    reports: usize,
}

impl Notices {
    /// Adds the notices of one report.
    pub fn add(&mut self, label: &str, notices: Vec<Notice>) {
        self.reports += 1;
        for Notice { tone, text, subject } in notices {
            let index = *self.by_subject.entry(subject).or_insert(self.all.len());
            let latest = self.reports;
            match self.all.get_mut(index) {
                Some(shared) if shared.latest == latest => {}
                Some(shared) => (shared.others, shared.latest) = (shared.others + 1, latest),
                None => {
                    self.all.push(Shared { tone, text, label: label.into(), others: 0, latest })
                }
            }
        }
    }

    /// The most serious come first.
    pub fn lines(mut self, folds: bool) -> Vec<(Tone, String)> {
        self.all.sort_by_key(|shared| (shared.tone != Tone::Bad, shared.tone == Tone::Verbatim));
        let line = |Shared { tone, text, label, others, .. }| match others {
            _ if tone == Tone::Verbatim => (tone, text),
            0 => (tone, format!("{label}: {text}")),
            _ => (tone, format!("{label} and {others} more: {text}")),
        };
        let mut lines: Vec<_> = self.all.into_iter().map(line).collect();
        if folds && lines.len() > MOST_SHOWN {
            let more = lines.split_off(MOST_SHOWN).len();
            lines.push((Tone::Aside, format!("({more} more)")));
        }
        lines
    }
}
