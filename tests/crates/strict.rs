//! Every macro, in a crate that takes nothing for granted.
#![no_std]
#![no_implicit_prelude]
#![forbid(unsafe_code)]
#![deny(missing_docs, unreachable_pub, unused_qualifications, unused_results, trivial_casts)]
#![deny(let_underscore_drop, rust_2018_idioms, rust_2024_compatibility)]

#[allow(dead_code, non_camel_case_types, unused_macros)]
mod shadows {
    pub(crate) struct str;
    pub(crate) struct Option;
    pub(crate) struct Some;
    pub(crate) struct None;
    pub(crate) struct Ok;
    pub(crate) struct Err;
    pub(crate) mod core {}
}
#[allow(unused_imports)]
use self::shadows::*;

#[allow(unused_macros)]
macro_rules! format_args {
    () => {};
}

::anyprof::profile_events! {
    /// A table.
    pub enum Stage: { domain: "d" } {
        /// A row.
        Load => { color: 0xff0000, category: (1, "io"), "load" },
    }
}

/// Calls them all.
pub fn calls(n: u32, name: &::core::primitive::str) {
    ::anyprof::profile_scope!();
    ::anyprof::profile_scope!("{n}");
    ::anyprof::profile_scope!(color: n, category: name, when: n > 0, fine: true, Stage::Load);
    ::anyprof::profile_zone!(name).end();
    ::anyprof::profile_text!("{n}");
    ::anyprof::profile_text!(name);
    ::anyprof::profile_value!(n);
    ::anyprof::profile_value!(unit: ::anyprof::Unit::Bytes, "read", n);
    ::anyprof::profile_scope!(parent: ::anyprof::current_zone(), "{a}", a = n);
    ::anyprof::profile_range!("{}", n).end();
    ::anyprof::profile_log!(level: ::anyprof::Level::Warn, "{n}");
    ::anyprof::profile_ulog!("n = {} {:?}", n, n);
    ::anyprof::profile_plot!(step: true, "{name}", n);
    ::anyprof::profile_frame!();
    ::anyprof::profile_frame_range!("frame").end();
    ::anyprof::profile_thread!("{n}");
    ::anyprof::profile_gpu_scope!(::anyprof::gpu::Stream::DEFAULT, "gpu");
}

#[::anyprof::profile]
impl Stage {
    /// A method.
    pub fn method(self) -> u8 {
        1
    }

    /// An async one.
    pub async fn wait(self, n: u8) -> u8 {
        ::anyprof::profile_future!(async { n }, range: true, self).await
    }

    /// It fits on a line.
    pub async fn short(n: u8) -> u8 { n }

    /// Its result has no name.
    pub async fn opaque(n: u8) -> ::core::option::Option<impl ::core::marker::Copy> {
        ::core::option::Option::Some(n.checked_add(1)?)
    }

    /// Nor has this one.
    pub async fn bare(n: u8) -> impl ::core::marker::Copy {
        n
    }

    /// Its name reads a pattern.
    #[::anyprof::profile("{n}")]
    pub async fn pattern((n, _): (u8, u8)) {}

    /// It returns a future.
    pub fn later(n: u8) -> impl ::core::future::Future<Output = u8> {
        let twice = 2 * n;
        async move { twice }
    }

    /// So does this one.
    pub fn ready(n: u8) -> impl ::core::future::Future<Output = u8> {
        ::core::future::ready(n)
    }

    /// It never returns.
    pub async fn never() -> ! {
        loop {}
    }
}
