//! C++ functions that the client exports, but has no C binding for.

use std::ffi::c_int;

unsafe extern "C" {
    #[cfg_attr(not(target_env = "msvc"), link_name = "_ZN5tracy23SetReservedListenSocketEi")]
    #[cfg_attr(target_env = "msvc", link_name = "?SetReservedListenSocket@tracy@@YAXH@Z")]
    pub(super) fn set_reserved_listen_socket(socket: c_int);

    /// The address of a field in the calling thread's data, which the first call sets up.
    #[cfg_attr(not(target_env = "msvc"), link_name = "_ZN5tracy9GetGpuCtxEv")]
    #[cfg_attr(target_env = "msvc", link_name = "?GetGpuCtx@tracy@@YAAEAUGpuCtxWrapper@1@XZ")]
    pub(super) fn thread_gpu_context() -> *mut *mut u8;

    #[cfg(all(feature = "sampling", any(target_os = "linux", target_os = "macos", windows)))]
    #[cfg_attr(not(target_env = "msvc"), link_name = "_ZN5tracy12SysTraceStopEv")]
    #[cfg_attr(target_env = "msvc", link_name = "?SysTraceStop@tracy@@YAXXZ")]
    pub(super) fn stop_system_trace();
}

/// Declares functions that only appending needs. Other targets never append, and must not link them.
macro_rules! for_appending {
    ($($(#[$doc:meta])* $symbol:literal fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[cfg(target_os = "linux")]
        unsafe extern "C" {
            $(#[$doc])*
            #[link_name = $symbol]
            pub(super) fn $name($($argument: $type),*) -> $result;
        }

        #[cfg(not(target_os = "linux"))]
        pub(super) unsafe fn $name($(_: $type),*) -> $result {
            unreachable!("the client's layout is known only on Linux")
        }
    )*};
}

for_appending! {
    /// The first field of the client's global data that it has a function for.
    "_ZN5tracy8GetQueueEv" fn global_queue() -> *mut u8;
    /// The client's allocator, to which its sending thread returns each text.
    "_ZN5tracy8rpmallocEm" fn allocate(bytes: usize) -> *mut u8;
    /// What a C++ `std::mutex` is made of.
    "pthread_mutex_lock" fn lock_mutex(mutex: *mut u8) -> c_int;
    "pthread_mutex_unlock" fn unlock_mutex(mutex: *mut u8) -> c_int;
}
