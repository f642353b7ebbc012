//! Zones timed on the GPU: see [`profile_gpu_scope!`](crate::profile_gpu_scope).

pub use anyprof_core::Stream;

use crate::arguments::{Style, Text};
use crate::callsite::Callsite;
use crate::guards::Zone;
#[cfg(feature = "_runtime")]
use crate::runtime::gpu_zones;

/// Names a stream in every backend. Call it before the stream's first zone.
pub fn name_stream<'a>(stream: impl Into<Stream<'a>>, name: &str) {
    live!(gpu_zones::name_stream(stream.into(), name));
}

/// Names the device with this ordinal in every backend. Call it before the device's first zone.
pub fn name_device(ordinal: u32, name: &str) {
    live!(gpu_zones::name_device(ordinal, name));
}

#[doc(hidden)]
#[cold]
#[inline(never)]
pub fn open_gpu_zone(
    site: &'static Callsite,
    style: Style<'_>,
    name: Text<'_>,
    stream: Stream<'_>,
) -> Zone {
    live!(Zone::new(gpu_zones::open(site, style, name, stream)), Zone::NONE)
}
