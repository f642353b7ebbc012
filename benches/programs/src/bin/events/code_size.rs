//! One function with no zone, with ours and with the peer's. The driver reads the symbols' sizes.

use std::hint::black_box;

#[unsafe(no_mangle)]
fn code_size_plain(work: fn() -> u64) -> u64 {
    work() + 1
}

#[unsafe(no_mangle)]
fn code_size_anyprof(work: fn() -> u64) -> u64 {
    anyprof::profile_scope!("zone");
    work() + 1
}

#[cfg(any(feature = "tracy", feature = "nvtx", feature = "recorder"))]
#[unsafe(no_mangle)]
fn code_size_peer(work: fn() -> u64) -> u64 {
    #[cfg(feature = "tracy")]
    let _zone = tracy_client::span!("zone");
    #[cfg(feature = "nvtx")]
    let _zone = nvtx::LocalRange::new(c"zone");
    #[cfg(feature = "recorder")]
    puffin::profile_scope!("zone");
    work() + 1
}

/// Keeps the linker from dropping them.
pub fn keep() {
    black_box([code_size_plain, code_size_anyprof]);
    #[cfg(any(feature = "tracy", feature = "nvtx", feature = "recorder"))]
    black_box(code_size_peer as fn(_) -> _);
}
