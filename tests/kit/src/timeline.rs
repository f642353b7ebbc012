//! What a tool shows, in the terms that all tools share.

use std::collections::BTreeMap;

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Zone {
    pub thread: u64,
    /// The names from the thread's outermost zone to this one, joined by `/`.
    pub path: String,
    pub name: String,
    pub color: Option<u32>,
    pub category: Option<String>,
    pub domain: Option<String>,
    /// Its text and values.
    pub notes: Vec<String>,
    pub has_ended: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub thread: u64,
    pub text: String,
    pub color: Option<u32>,
}

#[derive(Default)]
pub struct Timeline {
    /// Each thread's are in the order of their beginnings.
    pub zones: Vec<Zone>,
    /// Those that need not nest.
    pub ranges: Vec<Zone>,
    pub messages: Vec<Message>,
    pub plots: BTreeMap<String, Vec<f64>>,
    pub thread_names: BTreeMap<u64, String>,
}

impl Timeline {
    /// How many zones with this path have ended.
    pub fn count(&self, path: &str) -> usize {
        self.zones.iter().filter(|zone| zone.has_ended && zone.path == path).count()
    }

    /// The first zone with this name.
    #[track_caller]
    pub fn zone(&self, name: &str) -> &Zone {
        let found = self.zones.iter().find(|zone| zone.name == name);
        found.unwrap_or_else(|| panic!("no zone {name:?} in {:?}", self.counts()))
    }

    /// The number of zones with each path.
    pub fn counts(&self) -> BTreeMap<&str, usize> {
        let mut counts = BTreeMap::new();
        self.zones.iter().for_each(|zone| *counts.entry(zone.path.as_str()).or_default() += 1);
        counts
    }

    /// Checks the zones and logs of `programs random` against the model that it printed.
    #[track_caller]
    pub fn assert_matches_model(&self, printed: &str, seed: u64) {
        let thread = |id| &self.thread_names[&id];
        let zones = self.zones.iter().map(|it| format!("zone\t{}\t{}", thread(it.thread), it.path));
        let logs = self.messages.iter().filter(|message| message.text.starts_with("log"));
        let logs = logs.map(|it| format!("log\t{}\t{:?}", thread(it.thread), it.text));
        let shown: Vec<_> = zones.chain(logs).collect();
        let mut shown: Vec<_> = shown.iter().map(String::as_str).collect();
        let mut expected: Vec<_> =
            printed.lines().filter(|line| line.contains("\tworker")).collect();
        // The sort is stable, so each thread's order counts.
        for lines in [&mut shown, &mut expected] {
            lines.sort_by_key(|line| line.rsplit_once('\t').unwrap().0);
        }
        let difference = shown.iter().zip(&expected).find(|(shown, expected)| shown != expected);
        assert_eq!((difference, shown.len()), (None, expected.len()), "seed {seed}");
        assert!(!shown.is_empty() && self.zones.iter().all(|zone| zone.has_ended), "seed {seed}");
    }

    pub fn texts(&self) -> Vec<&str> {
        self.messages.iter().map(|message| message.text.as_str()).collect()
    }

    pub fn thread_of(&self, zone: &str) -> &str {
        &self.thread_names[&self.zone(zone).thread]
    }
}
