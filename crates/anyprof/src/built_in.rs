//! The list of built-in backends. This is the only place in the facade that names them.
//!
//! A new one is a line here and a Cargo feature. If either is forgotten the crate does not compile:
//! it denies a `cfg` for an unknown feature, and a dependency that nothing uses.

/// Calls the macro `$then` with `$extra` and the list.
///
/// A line has the variant of [`Backend`], the feature, the profilers that it brings, and the
/// variables that are a mistake in a build without it. Events reach the profilers in this order.
macro_rules! with_built_in {
    ($then:ident $extra:tt) => {
        $then! { $extra
            /// Tracy.
            Tracy "tracy" { tracy: anyprof_tracy::Tracy } []
            /// NVTX, for Nsight Systems and Nsight Compute.
            Nvtx "nvtx" { nvtx: anyprof_nvtx::Nvtx } []
            /// The built-in report and Perfetto trace.
            Recorder "recorder" { trace: anyprof_trace::Trace, report: anyprof_recorder::Recorder }
                ["ANYPROF_REPORT" "ANYPROF_TRACE" "ANYPROF_TRACE_LAST"]
            /// The profilers given to [`set_profiler`](crate::set_profiler).
            Custom "custom" {} []
        }
    };
}

macro_rules! declare_backend {
    (() $($(#[$doc:meta])* $variant:ident $feature:literal $profilers:tt [$($variable:literal)*])*) => {
        /// A backend, named like the Cargo feature that compiles it in.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Backend {
            $($(#[$doc])* $variant,)*
        }

        impl Backend {
            /// Every backend.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name of its Cargo feature, which is also its name in `ANYPROF`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $feature,)*
                }
            }

            pub(crate) const fn is_built(self) -> bool {
                [$(cfg!(feature = $feature)),*][self as usize]
            }

            /// The variables that ask this backend for an output.
            pub(crate) const fn outputs(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$($variable),*],)*
                }
            }
        }

        $(const _: () = assert!(
            cfg!(feature = "_runtime") || !Backend::$variant.is_built(),
            "a backend's feature must turn on `_runtime`",
        );)*
    };
}

with_built_in!(declare_backend());
