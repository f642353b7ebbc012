//! The start and the end of the client.

use std::ffi::c_int;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use tracy_client_sys as sys;

use super::exported;

// A lock file can tie tracy-client to an older tracy-client-sys than ours. That would link two
// clients into the program, so it must not compile.
const _: () = {
    #[diagnostic::on_unimplemented(
        message = "Cargo.lock holds an older Tracy client: run `cargo update --recursive tracy-client`",
        label = "tracy-client must use tracy-client-sys 0.31",
        note = "if your Cargo.toml asks for tracy-client 0.18, change that to 0.19 instead"
    )]
    trait IsOurVersion {}
    impl IsOurVersion for sys::___tracy_source_location_data {}
    const fn require<T: IsOurVersion>() {}
    require::<tracy_client::sys::___tracy_source_location_data>();
};

static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// Proves that the client has started. It is never freed after that: see [`Client::shut_down`].
#[derive(Clone, Copy)]
pub(crate) struct Client(());

impl Client {
    /// The client, once this backend has started it or found it started.
    #[inline(always)]
    pub fn running() -> Option<Self> {
        IS_RUNNING.load(Acquire).then_some(Self(()))
    }

    /// The client, if anybody has started it: this backend, another crate, or C++ code.
    pub fn find() -> Option<Self> {
        // SAFETY: this only loads an atomic flag, which exists before the client does.
        if unsafe { sys::___tracy_profiler_started() } != 0 {
            IS_RUNNING.store(true, Release);
        }
        Self::running()
    }

    /// Starts the client, unless that has happened. It takes 200 ms.
    pub fn start(wants_samples: bool) -> Self {
        if Self::find().is_none() {
            let _ = tracy_client::Client::start();
            IS_RUNNING.store(true, Release);
        }
        #[cfg(all(feature = "sampling", any(target_os = "linux", target_os = "macos", windows)))]
        if !wants_samples {
            // SAFETY: this only ends the sampling thread's loop. What that has queued is dropped
            // when the first viewer connects.
            unsafe { exported::stop_system_trace() }
        }
        let _ = wants_samples;
        Self(())
    }

    pub fn is_connected(self) -> bool {
        // SAFETY: `self` proves that the client exists, and this loads one of its flags.
        unsafe { sys::___tracy_connected() != 0 }
    }

    /// Has the client send what is queued, and tell the viewer that the program has ended.
    ///
    /// # Safety
    ///
    /// The client must be connected and stay so, with no request to terminate passed on to it. This
    /// call then blocks for ever, short of freeing memory that other threads may still use.
    pub unsafe fn shut_down(self) {
        // SAFETY: the client exists, and by the caller's promise it is not freed.
        unsafe { sys::___tracy_shutdown_profiler() }
    }
}

/// Makes the client listen on `socket`, whoever starts it, instead of opening a port.
///
/// # Safety
///
/// `socket` must be listening, and from now on belongs to the client.
pub(crate) unsafe fn listen_on(socket: c_int) {
    // SAFETY: this stores the number, and the caller gives up the socket behind it.
    unsafe { exported::set_reserved_listen_socket(socket) }
}
