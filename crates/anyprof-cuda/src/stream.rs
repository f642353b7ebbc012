//! The program's streams, and which one a zone's events go on.

use core::num::NonZeroUsize;

use anyprof_core::Stream;

/// `CU_STREAM_LEGACY`: the default stream that all of a context's threads share.
const LEGACY: usize = 1;

/// What `profile_gpu_scope!` and `name_stream` take: a [`Stream`], or with the feature `cudarc` a
/// reference to one of cudarc's.
#[derive(Clone, Copy, Debug)]
pub struct StreamRef<'a> {
    stream: Stream<'a>,
    /// A default stream's context, if known. It too exists for `'a`.
    context: Option<NonZeroUsize>,
}

impl<'a> StreamRef<'a> {
    /// The stream itself.
    pub fn stream(self) -> Stream<'a> {
        self.stream
    }

    pub(crate) fn context(self) -> Option<NonZeroUsize> {
        self.context
    }

    /// The stream on which events time this one's work.
    ///
    /// Null means the legacy stream or the per-thread one, by a compiler flag that cannot be seen
    /// from here. An event on the legacy stream would make all other streams wait for each other.
    /// One on the per-thread stream holds up nothing, and is in order with the work on either.
    pub(crate) fn for_events(self) -> Stream<'a> {
        if self.stream == Stream::DEFAULT { Stream::PER_THREAD } else { self.stream }
    }
}

impl<'a> From<Stream<'a>> for StreamRef<'a> {
    #[inline]
    fn from(stream: Stream<'a>) -> Self {
        Self { stream, context: None }
    }
}

/// A stream's handle, to compare with others. It never goes to the driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Handle {
    Default,
    PerThread,
    Created(usize),
}

impl Handle {
    pub fn of(stream: Stream<'_>) -> Self {
        match stream.as_raw().addr() {
            0 | LEGACY => Self::Default,
            _ if stream == Stream::PER_THREAD => Self::PerThread,
            address => Self::Created(address),
        }
    }
}

#[cfg(feature = "cudarc")]
mod from_cudarc {
    use std::sync::Arc;

    use cudarc::driver::CudaStream;

    use super::{Handle, LEGACY, NonZeroUsize, Stream, StreamRef};

    impl<'a> From<&'a CudaStream> for StreamRef<'a> {
        #[inline]
        fn from(borrowed: &'a CudaStream) -> Self {
            // For cudarc, null always means the legacy stream.
            let handle = borrowed.cu_stream().map_addr(|address| address.max(LEGACY));
            // SAFETY: cudarc destroys a stream only when its `CudaStream` is dropped, and that is
            // borrowed for `'a`.
            let stream = unsafe { Stream::from_raw(handle) };
            // A `CudaStream` keeps its context alive, but makes it current only at its next call.
            let context = NonZeroUsize::new(borrowed.context().cu_ctx().expose_provenance());
            let is_default = !matches!(Handle::of(stream), Handle::Created(_));
            Self { stream, context: context.filter(|_| is_default) }
        }
    }

    impl<'a> From<&'a Arc<CudaStream>> for StreamRef<'a> {
        #[inline]
        fn from(borrowed: &'a Arc<CudaStream>) -> Self {
            Self::from(&**borrowed)
        }
    }
}
