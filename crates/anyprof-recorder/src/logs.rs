//! Warnings and errors. They are rare, so all threads share one list.

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyprof_core::{Kind, Level, Site};
use anyprof_host::{clock, lock};
use anyprof_report::Log;

/// The distinct messages that are kept for one site and level. The rest are counted.
const MOST_TEXTS: usize = 8;

static BY_SITE: Mutex<BTreeMap<(u32, Level), Vec<Log>>> = Mutex::new(BTreeMap::new());

pub(crate) fn add(site: &Site, level: Level, text: &str) {
    // The report has a fuller line of its own about a plot's first NaN.
    if site.kind == Kind::Plot {
        return;
    }
    let mut by_site = lock(&BY_SITE);
    let logs = by_site.entry((site.id, level)).or_default();
    match logs.iter_mut().find(|log| log.text.as_deref().is_none_or(|known| known == text)) {
        Some(log) => log.count += 1,
        None => logs.push(Log {
            level: level.name().to_owned(),
            text: (logs.len() < MOST_TEXTS).then(|| text.to_owned()),
            file: site.file.to_owned(),
            line: site.line,
            count: 1,
            first_ns: clock::elapsed_ns(),
        }),
    }
}

pub(crate) fn all() -> Vec<Log> {
    let mut logs: Vec<_> = lock(&BY_SITE).values().flatten().cloned().collect();
    logs.sort_by_key(|log| log.first_ns);
    logs
}
