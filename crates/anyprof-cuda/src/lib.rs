//! GPU zones. Programs get them through anyprof's feature `cuda`. This crate has no stable API.
//!
//! Each end of a zone records a pooled event on its stream, and queues it on a *track*: the zones
//! of one thread on one stream. A collector later asks which events are complete, and places them
//! on the CPU's clock. It uses only events and a stream of its own, never the program's streams.
#![cfg_attr(not(any(feature = "timing", feature = "cudarc")), no_std)]
#![cfg_attr(not(feature = "timing"), allow(dead_code))]

mod stream;

pub use stream::StreamRef;

cfg_if::cfg_if! {
    if #[cfg(feature = "timing")] {
        mod anchor;
        mod collector;
        mod cuda;
        mod driver;
        mod names;
        #[cfg(test)]
        mod tests;
        mod timeline;
        mod track;

        pub use cuda::Cuda;
        pub use driver::warn_host_only;
        pub use names::Names;
        pub use timeline::{ThreadTracks, TimedZone, Timeline};
    }
}
