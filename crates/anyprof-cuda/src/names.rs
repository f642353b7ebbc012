use std::collections::BTreeMap;
use std::sync::Mutex;

use anyprof_core::Stream;
use anyprof_host::lock;

use crate::stream::Handle;

/// The names that the program has given to streams and devices.
#[derive(Debug, Default)]
pub struct Names {
    /// By handle: the id of the stream that had it then, if known, and the name.
    streams: Mutex<BTreeMap<Handle, (Option<u64>, String)>>,
    devices: Mutex<BTreeMap<u32, String>>,
}

impl Names {
    /// No names.
    pub const fn new() -> Self {
        Self { streams: Mutex::new(BTreeMap::new()), devices: Mutex::new(BTreeMap::new()) }
    }

    /// Names a stream. With its `id`, the name does not pass to a later stream at the same address.
    pub fn name_stream(&self, stream: Stream<'_>, id: Option<u64>, name: String) {
        lock(&self.streams).insert(Handle::of(stream), (id, name));
    }

    /// Names a device.
    pub fn name_device(&self, ordinal: u32, name: String) {
        lock(&self.devices).insert(ordinal, name);
    }

    /// `number` tells unnamed streams apart.
    pub(crate) fn track(&self, device: u32, stream: Handle, id: u64, number: usize) -> String {
        let device =
            lock(&self.devices).get(&device).cloned().unwrap_or_else(|| format!("GPU {device}"));
        match lock(&self.streams).get(&stream) {
            Some((named, name)) if named.is_none_or(|named| named == id) => {
                format!("{device}: {name}")
            }
            _ if stream == Handle::Default => format!("{device}: default stream"),
            _ if stream == Handle::PerThread => format!("{device}: per-thread stream"),
            _ => format!("{device}: stream {number}"),
        }
    }
}
