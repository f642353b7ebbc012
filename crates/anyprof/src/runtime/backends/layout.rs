//! Turns the list of built-in backends into indices, and into structs with a field for each.

use std::marker::PhantomData;

use anyprof_core::{Profiler, limits};

use crate::built_in::Backend;

/// How many built-in profilers this build has. The user's own are numbered from here.
pub(crate) const BUILT_IN: usize = Index::Count as usize;
pub(crate) const MOST_BACKENDS: usize =
    BUILT_IN + if cfg!(feature = "custom") { limits::CUSTOM_BACKENDS } else { 0 };

/// A profiler from the list.
#[allow(dead_code, reason = "a build may have no built-in backend")]
pub(crate) trait BuiltIn: Profiler {
    const INDEX: usize;
    const BACKEND: Backend;
    const PROFILER: &'static Self;

    fn field<K: FieldKind>(fields: &Fields<K>) -> &K::For<Self>;
    fn field_mut<K: FieldKind>(fields: &mut Fields<K>) -> &mut K::For<Self>;
}

/// Says what [`Fields`] holds for each profiler, such as its state for one site.
pub(crate) trait FieldKind {
    type For<P: BuiltIn>: Default;
}

macro_rules! declare_fields {
    (() $($(#[$doc:meta])* $variant:ident $feature:literal
        { $($field:ident: $profiler:path),* } $outputs:tt)*) => {
        #[allow(non_camel_case_types)]
        enum Index {
            $($(#[cfg(feature = $feature)] $field,)*)*
            Count,
        }

        /// One value for each built-in profiler.
        pub(crate) struct Fields<K: FieldKind> {
            $($(#[cfg(feature = $feature)] $field: K::For<$profiler>,)*)*
            kind: PhantomData<fn() -> K>,
        }

        impl<K: FieldKind> Default for Fields<K> {
            fn default() -> Self {
                Self {
                    $($(#[cfg(feature = $feature)] $field: Default::default(),)*)*
                    kind: PhantomData,
                }
            }
        }

        $($(#[cfg(feature = $feature)] impl BuiltIn for $profiler {
            const INDEX: usize = Index::$field as usize;
            const BACKEND: Backend = Backend::$variant;
            const PROFILER: &'static Self = &$profiler;

            #[inline(always)]
            fn field<K: FieldKind>(fields: &Fields<K>) -> &K::For<Self> {
                &fields.$field
            }

            #[inline(always)]
            fn field_mut<K: FieldKind>(fields: &mut Fields<K>) -> &mut K::For<Self> {
                &mut fields.$field
            }
        })*)*
    };
}

with_built_in!(declare_fields());

/// Repeats `$body` for each built-in profiler, with `$P` as its type.
macro_rules! each_built_in {
    ($P:ident => $body:expr) => {
        with_built_in!(each_built_in ($P $body))
    };
    (($P:ident $body:expr) $($(#[$doc:meta])* $variant:ident $feature:literal
        { $($field:ident: $profiler:path),* } $outputs:tt)*) => {{
        $($(#[cfg(feature = $feature)] {
            #[allow(unused_imports)]
            use $crate::runtime::backends::BuiltIn as _;
            type $P = $profiler;
            $body;
        })*)*
    }};
}
