//! Zones that are timed on a CUDA stream.

use core::ffi::c_void;
use core::marker::PhantomData;

use crate::Span;

/// A CUDA stream that is known to exist for `'a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream<'a>(usize, PhantomData<&'a ()>);

impl Stream<'_> {
    /// The current context's default stream: the one that a null handle stands for.
    pub const DEFAULT: Self = Self(0, PhantomData);
    /// The calling thread's own default stream, `CU_STREAM_PER_THREAD`.
    pub const PER_THREAD: Self = Self(2, PhantomData);

    /// A stream from a `CUstream` or a `cudaStream_t`, of any CUDA binding.
    ///
    /// # Safety
    ///
    /// `handle` goes to the driver as it is. It must be null, one of CUDA's own constants, or a
    /// stream that is not destroyed until every zone that is opened on it has ended.
    #[expect(unsafe_code, reason = "a promise by the caller, with no unsafe operation")]
    #[inline]
    pub unsafe fn from_raw<T>(handle: *const T) -> Self {
        Self(handle.expose_provenance(), PhantomData)
    }

    /// The `CUstream`.
    #[inline]
    pub fn as_raw(self) -> *mut c_void {
        core::ptr::with_exposed_provenance_mut(self.0)
    }
}

/// News of a GPU.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Gpu<'a> {
    /// The GPU has reached the start or the end of a zone. This comes late, from any thread, one
    /// call at a time, and only to a backend that sets
    /// [`WANTS_GPU_TIMES`](crate::Profiler::WANTS_GPU_TIMES).
    Reached(&'a GpuEvent<'a>),
    /// The program has named a stream.
    StreamName(Stream<'a>, &'a str),
    /// The program has named the device with this ordinal.
    DeviceName(u32, &'a str),
}

/// The GPU zones that one thread queues on one stream. They nest.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GpuTrack<'a> {
    /// Dense, from 0.
    pub id: u32,
    /// The device's and the stream's names. Tracks of one stream share it.
    pub name: &'a str,
}

impl<'a> GpuTrack<'a> {
    /// The track with this number and name.
    pub const fn new(id: u32, name: &'a str) -> Self {
        Self { id, name }
    }
}

/// The moment a GPU reached the start or the end of a zone.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GpuEvent<'a> {
    /// Where it ran. A track's events arrive in order.
    pub track: GpuTrack<'a>,
    /// When, in nanoseconds since the Unix epoch on the CPU's clock.
    pub time: u64,
    /// The zone that begins, or `None` where the track's innermost zone ends.
    pub begins: Option<Span<'a>>,
}

impl<'a> GpuEvent<'a> {
    /// The start of a zone, or with `None` the end of one.
    pub const fn new(track: GpuTrack<'a>, time: u64, begins: Option<Span<'a>>) -> Self {
        Self { track, time, begins }
    }
}
