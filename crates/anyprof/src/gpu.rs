//! Zones timed on the GPU: see [`profile_gpu_scope!`](crate::profile_gpu_scope).

use crate::Zone;
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;
#[cfg(feature = "_runtime")]
use crate::runtime;

/// A raw `CUstream` or `cudaStream_t`, from any CUDA binding. Null is the default stream.
///
/// The handle goes to the driver as it is, so the stream must exist until the zone has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(usize);

impl Stream {
    /// The current context's default stream.
    pub const DEFAULT: Self = Self(0);
}

impl<T> From<*mut T> for Stream {
    #[inline]
    fn from(handle: *mut T) -> Self {
        Self(handle.expose_provenance())
    }
}

impl<T> From<*const T> for Stream {
    #[inline]
    fn from(handle: *const T) -> Self {
        Self(handle.expose_provenance())
    }
}

impl From<usize> for Stream {
    #[inline]
    fn from(handle: usize) -> Self {
        Self(handle)
    }
}

/// Names a stream in every backend. Call it before the stream's first zone.
pub fn name_stream(stream: impl Into<Stream>, name: &str) {
    live!(runtime::gpu::name_stream(stream.into().0, name));
}

/// Names the device with this ordinal in every backend. Call it before the device's first zone.
pub fn name_device(ordinal: u32, name: &str) {
    live!(runtime::gpu::name_device(ordinal, name));
}

#[doc(hidden)]
#[cold]
#[inline(never)]
pub fn open_gpu_zone(site: &'static Callsite, style: Style, name: Text<'_>, on: Stream) -> Zone {
    live!(Zone::new(runtime::gpu::open(site, style, name, on.0)), Zone::NONE)
}
