//! Reads a saved report as plain JSON, as a user's script would.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

pub struct Saved(pub Value);

impl Saved {
    #[track_caller]
    pub fn read(path: impl AsRef<Path>) -> Self {
        Self(serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap())
    }

    pub fn list(&self, name: &str) -> &[Value] {
        self.0[name].as_array().unwrap()
    }

    /// The rows of a table, each with its path of names.
    fn rows(&self, table: &str) -> Vec<(String, &Value)> {
        let mut path = Vec::new();
        let with_path = |row| {
            path.truncate(integer(row, "depth") as usize);
            path.push(row["name"].as_str().unwrap());
            (path.join("/"), row)
        };
        self.list(table).iter().map(with_path).collect()
    }

    /// The calls at each path of a table.
    pub fn calls(&self, table: &str) -> BTreeMap<String, u64> {
        let mut calls = BTreeMap::new();
        for (path, row) in self.rows(table) {
            *calls.entry(path).or_default() += integer(row, "calls");
        }
        calls
    }

    #[track_caller]
    pub fn zone(&self, path: &str) -> &Value {
        let found = self.rows("zones").into_iter().find(|(known, _)| known == path);
        found.unwrap_or_else(|| panic!("no {path:?} in {:?}", self.calls("zones"))).1
    }
}

#[track_caller]
pub fn integer(object: &Value, field: &str) -> u64 {
    object[field].as_u64().unwrap_or_else(|| panic!("no integer {field} in {object}"))
}

pub fn counts(pairs: &[(&str, u64)]) -> BTreeMap<String, u64> {
    pairs.iter().map(|&(path, count)| (path.to_owned(), count)).collect()
}
