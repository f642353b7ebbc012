use std::collections::BTreeMap;
use std::sync::Mutex;

use anyprof_host::lock;

/// The names that the program has given to streams and devices.
#[derive(Debug, Default)]
pub struct Names {
    streams: Mutex<BTreeMap<usize, String>>,
    devices: Mutex<BTreeMap<u32, String>>,
}

impl Names {
    /// No names.
    pub const fn new() -> Self {
        Self { streams: Mutex::new(BTreeMap::new()), devices: Mutex::new(BTreeMap::new()) }
    }

    /// Names a stream.
    pub fn name_stream(&self, stream: usize, name: String) {
        lock(&self.streams).insert(stream, name);
    }

    /// Names a device.
    pub fn name_device(&self, ordinal: u32, name: String) {
        lock(&self.devices).insert(ordinal, name);
    }

    /// `number` tells unnamed streams apart, and is the same from run to run.
    pub(crate) fn track(&self, device: u32, stream: usize, number: usize) -> String {
        let device =
            lock(&self.devices).get(&device).cloned().unwrap_or_else(|| format!("GPU {device}"));
        match (lock(&self.streams).get(&stream), stream) {
            (Some(name), _) => format!("{device}: {name}"),
            // Null, and the handles that stand for the legacy and the per-thread default stream.
            (None, 0..=2) => format!("{device}: default stream"),
            (None, _) => format!("{device}: stream {number}"),
        }
    }
}
