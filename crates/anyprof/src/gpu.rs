//! Zones timed on the GPU: see [`profile_gpu_scope!`](crate::profile_gpu_scope).

use core::marker::PhantomData;

pub use anyprof_core::Stream;
pub use anyprof_cuda::StreamRef;

use crate::arguments::{Style, Text};
use crate::callsite::Callsite;
use crate::guards::Zone;
#[cfg(feature = "_runtime")]
use crate::runtime::gpu_zones;

/// Opens a zone that ends with the enclosing block, and is also timed on a CUDA stream.
///
/// The first argument is a [`Stream`], or with the feature `cudarc` a `&CudaStream` or a
/// `&Arc<CudaStream>`, which stays borrowed until the zone ends. The stream is never synchronised.
/// With no driver or no GPU, this is an ordinary zone.
///
/// ```
/// # let stream = anyprof::gpu::Stream::DEFAULT;
/// anyprof::profile_gpu_scope!(stream, "relax");
/// // Launch kernels on `stream` here.
/// ```
///
/// A stream cannot go away under its zone:
///
/// ```compile_fail,E0505
/// # use anyprof::gpu::Stream;
/// # struct Queue;
/// # impl Queue { fn stream(&self) -> Stream<'_> { Stream::DEFAULT } }
/// # let queue = Queue;
/// anyprof::profile_gpu_scope!(queue.stream(), "relax");
/// drop(queue);
/// ```
#[macro_export]
macro_rules! profile_gpu_scope {
    ($stream:expr $(, $($input:tt)*)?) => {
        // As in `profile_scope!`, this text is the error where a value is wanted.
        {}
        "`profile_gpu_scope!` is a statement; to end it early, put it in a block of its own";
        let _zone = &$crate::__options!(__record (
            GpuZone open_gpu_zone (::core::convert::From::from($stream))
            $crate::gpu::GpuZone::host_only($crate::__private::open_muted_zone()),
            $crate::gpu::GpuZone::host_only($crate::__private::NO_ZONE),
        ) $($($input)*)?);
    };
}

/// Names a stream in every backend. Call it before the stream's first zone.
pub fn name_stream<'a>(stream: impl Into<StreamRef<'a>>, name: &str) {
    live!(gpu_zones::name_stream(stream.into(), name));
}

/// Names the device with this ordinal in every backend. Call it before the device's first zone.
pub fn name_device(ordinal: u32, name: &str) {
    live!(gpu_zones::name_device(ordinal, name));
}

/// The guard behind `profile_gpu_scope!`.
#[doc(hidden)]
pub struct GpuZone<'a> {
    #[cfg(feature = "_runtime")]
    timer: Option<gpu_zones::GpuTimer<'a>>,
    _on_host: Zone,
    stream: PhantomData<StreamRef<'a>>,
}

impl GpuZone<'_> {
    #[inline(always)]
    pub fn host_only(zone: Zone) -> Self {
        Self {
            #[cfg(feature = "_runtime")]
            timer: None,
            _on_host: zone,
            stream: PhantomData,
        }
    }
}

// Also with no backend, so that code which borrows its stream wrongly fails in every build.
impl Drop for GpuZone<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(feature = "_runtime")]
        if let Some(timer) = self.timer.take() {
            gpu_zones::stop(timer);
        }
    }
}

#[doc(hidden)]
#[cold]
#[inline(never)]
pub fn open_gpu_zone<'a>(
    site: &'static Callsite,
    style: Style<'_>,
    name: Text<'_>,
    stream: StreamRef<'a>,
) -> GpuZone<'a> {
    live!(
        {
            let (position, timer) = gpu_zones::open(site, style, name, stream);
            GpuZone { timer, _on_host: Zone::new(position), stream: PhantomData }
        },
        GpuZone::host_only(Zone::NONE)
    )
}
