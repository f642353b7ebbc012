//! The list of backends. A new built-in one is added here, and nowhere else in the facade.

use anyprof_core::{Backend, Thread};
use anyprof_host::Settings;

/// A set of backends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Set(pub(super) u8);

impl Set {
    pub(super) const EMPTY: Self = Self(0);

    #[inline(always)]
    pub(super) const fn of(backend: Backend) -> Self {
        Self(1 << backend as u8)
    }

    #[inline(always)]
    pub(super) const fn has(self, backend: Backend) -> bool {
        self.0 & Self::of(backend).0 != 0
    }

    #[inline(always)]
    pub(super) const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    pub(super) const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// The backends in this build.
pub(super) const BUILT: &[Backend] = &[
    #[cfg(feature = "tracy")]
    Backend::Tracy,
    #[cfg(feature = "nvtx")]
    Backend::Nvtx,
    #[cfg(feature = "recorder")]
    Backend::Recorder,
    #[cfg(feature = "custom")]
    Backend::Custom,
];

/// One thread, as each backend knows it.
#[derive(Default)]
pub(super) struct Threads {
    #[cfg(feature = "tracy")]
    pub tracy: Thread<anyprof_tracy::TracyThread>,
    #[cfg(feature = "nvtx")]
    pub nvtx: Thread<anyprof_nvtx::NvtxThread>,
    #[cfg(feature = "recorder")]
    pub recorder: Thread<anyprof_recorder::RecorderThread>,
    #[cfg(feature = "custom")]
    pub custom: Thread,
}

/// Runs `$body` for each backend in `$set`, with static dispatch for the built-in ones.
macro_rules! each {
    ($set:expr, $names:tt => $body:expr) => {{
        let set: $crate::runtime::backends::Set = $set;
        #[cfg(feature = "tracy")]
        each!(@one set Tracy tracy (&anyprof_tracy::Tracy) $names $body);
        #[cfg(feature = "nvtx")]
        each!(@one set Nvtx nvtx (&anyprof_nvtx::Nvtx) $names $body);
        #[cfg(feature = "recorder")]
        each!(@one set Recorder recorder (&anyprof_recorder::Recorder) $names $body);
        #[cfg(feature = "custom")]
        each!(@one set Custom custom (&$crate::runtime::custom::Custom) $names $body);
    }};
    (@one $set:ident $variant:ident $field:ident ($instance:expr)
        ($backend:pat, $profiler:pat $(, $thread:ident in $threads:expr)?) $body:expr) => {
        if $set.has(anyprof_core::Backend::$variant) {
            #[allow(unused_imports)]
            use anyprof_core::Profiler as _;
            let ($backend, $profiler) = (anyprof_core::Backend::$variant, $instance);
            $(let $thread = &mut $threads.$field;)?
            $body;
        }
    };
}

/// What one backend may ask of the facade.
#[allow(unused_macros, reason = "a build with `custom` alone starts nothing")]
macro_rules! facade_for {
    ($backend:ident) => {
        anyprof_host::Facade {
            set_attached: |attached| super::gate::set_attached(Backend::$backend, attached),
            flush_threads: super::lifecycle::flush_threads,
        }
    };
}

/// Starts one backend, and tells whether it records or may later.
#[allow(unused_variables, reason = "a build with `custom` alone has no settings")]
pub(super) fn start(backend: Backend, settings: &Settings) -> bool {
    match backend {
        #[cfg(feature = "tracy")]
        Backend::Tracy => anyprof_tracy::start(settings, facade_for!(Tracy)),
        #[cfg(feature = "nvtx")]
        Backend::Nvtx => anyprof_nvtx::start(settings, facade_for!(Nvtx)),
        #[cfg(feature = "recorder")]
        Backend::Recorder => anyprof_recorder::start(settings, facade_for!(Recorder)),
        _ => backend == Backend::Custom,
    }
}

pub(super) fn before_fork() {
    #[cfg(feature = "tracy")]
    anyprof_tracy::before_fork();
}

pub(super) fn after_fork_in_child() {
    #[cfg(feature = "tracy")]
    anyprof_tracy::after_fork_in_child();
}
