//! A trace, as Perfetto's official schema decodes it.

use std::collections::BTreeMap;
use std::path::Path;

use testkit::{Program, tool};

#[derive(Debug, PartialEq)]
pub struct Slice {
    pub path: String,
    pub category: String,
    pub begin: u64,
    pub end: Option<u64>,
    /// Each as `name=value`, and then `arrow from PATH` if it has a parent.
    pub notes: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Track {
    /// `process`, `thread`, `counter` with its unit, or `other`.
    pub kind: String,
    pub name: String,
    pub process: String,
    pub pid: u32,
    pub slices: Vec<Slice>,
    pub instants: Vec<Slice>,
    pub samples: Vec<f64>,
}

#[derive(Debug)]
pub struct Trace {
    /// Those that have events.
    pub tracks: Vec<Track>,
    /// When the machine booted, in Unix time, if the trace says.
    pub boot_ns: Option<u64>,
}

impl Trace {
    /// `None` if the schema has not been fetched.
    #[track_caller]
    pub fn read(path: impl AsRef<Path>) -> Option<Self> {
        type Row = (String, String, String, u64, serde_json::Value, Vec<String>);
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/trace/decode.py");
        let decoder = Program::new("python3").env("PYTHONPATH", tool("perfetto")?);
        let decoded = decoder.arg(script).arg(path.as_ref()).run().succeeded();
        let track = |(kind, name, process, pid, rows): (_, _, _, _, Vec<Row>)| {
            let mut track = Track { kind, name, process, pid, ..Track::default() };
            for (kind, path, category, begin, end, notes) in rows {
                let slice = Slice { path, category, begin, end: end.as_u64(), notes };
                match &*kind {
                    "slice" => track.slices.push(slice),
                    "instant" => track.instants.push(slice),
                    _ => track.samples.push(end.as_f64().unwrap()),
                }
            }
            track
        };
        let (boot_ns, tracks): (_, Vec<_>) = serde_json::from_str(&decoded.stdout).unwrap();
        Some(Self { tracks: tracks.into_iter().map(track).collect(), boot_ns })
    }

    pub fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Track> {
        self.tracks.iter().filter(move |track| track.kind == kind)
    }

    #[track_caller]
    pub fn track(&self, name: &str) -> &Track {
        let found = self.tracks.iter().find(|track| track.name == name);
        found.unwrap_or_else(|| panic!("no track {name:?}"))
    }

    /// The slices of all tracks with this name, in the order of their beginnings.
    pub fn slices_on(&self, name: &str) -> Vec<&Slice> {
        let tracks = self.tracks.iter().filter(|track| track.name == name);
        let mut slices: Vec<_> = tracks.flat_map(|track| &track.slices).collect();
        slices.sort_by_key(|slice| slice.begin);
        slices
    }

    /// How many zones have ended at each path, over all threads.
    pub fn calls(&self) -> BTreeMap<String, u64> {
        let mut calls = BTreeMap::new();
        let zones = self.of_kind("thread").flat_map(|track| &track.slices);
        for zone in zones.filter(|zone| zone.end.is_some()) {
            *calls.entry(zone.path.clone()).or_default() += 1;
        }
        calls
    }
}

impl Track {
    #[track_caller]
    pub fn slice(&self, path: &str) -> &Slice {
        let found = self.slices.iter().find(|slice| slice.path == path);
        found.unwrap_or_else(|| panic!("no slice {path:?}"))
    }
}

pub fn paths<'a>(slices: impl IntoIterator<Item = &'a Slice>) -> Vec<&'a str> {
    slices.into_iter().map(|slice| &*slice.path).collect()
}
