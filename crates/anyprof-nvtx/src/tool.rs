//! Asks NVTX whether a tool is there.
//!
//! A tool may be named by a variable, linked into the program, or injected through the CUDA driver.
//! NVTX looks in all those places when it is first called, and lets the tool that it finds fill in a
//! table of functions. Its public calls do not tell how that went. So this module uses symbols
//! that every copy of NVTX 3 in one program shares, and that therefore cannot change.

use std::ffi::{OsString, c_void};
use std::{ptr, slice};

use nvtx_sys::ffi::{self, NvtxCallbackModule, NvtxExportTableCallbacks, NvtxExportTableID};

unsafe extern "system" {
    #[link_name = "nvtxGetExportTable_v3"]
    safe fn export_table(id: u32) -> *const c_void;
}

/// The tool's library, where the environment names one.
pub(crate) fn named_library() -> Option<OsString> {
    std::env::var_os(cfg_select! {
        target_pointer_width = "64" => "NVTX_INJECTION64_PATH",
        _ => "NVTX_INJECTION32_PATH",
    })
}

/// Starts NVTX if it has a tool, and tells whether it does.
pub(crate) fn attach() -> bool {
    if is_sure_to_find_none() {
        return false;
    }
    // SAFETY: the argument is reserved, and null is the value that NVTX asks for.
    unsafe { ffi::nvtxInitialize(ptr::null()) };
    [NvtxCallbackModule::NVTX_CB_MODULE_CORE, NvtxCallbackModule::NVTX_CB_MODULE_CORE2]
        .into_iter()
        .any(has_subscriber)
}

/// Starting NVTX with no tool would switch it off for good, also for a program that sets up a CUPTI
/// session later on. Its search alone leaves no such trace.
#[cfg(unix)]
fn is_sure_to_find_none() -> bool {
    unsafe extern "C" {
        /// The first field of NVTX's globals.
        #[link_name = "nvtxGlobals_v3"]
        static mut INIT_STATE: std::ffi::c_uint;

        #[link_name = "nvtxInitializeInjectionLibrary_v3"]
        fn search_for_tool() -> std::ffi::c_int;
    }
    // SAFETY: NVTX reads this word in the same way, as a volatile one.
    let state = unsafe { (&raw const INIT_STATE).read_volatile() };
    // SAFETY: it takes nothing. A tool that it finds is initialised again when NVTX starts, which
    // tools expect, since every library that includes NVTX initialises them.
    let finds_none = || unsafe { search_for_tool() } != crate::abi::SUCCESS;
    state == crate::abi::INIT_STATE_FRESH && named_library().is_none() && finds_none()
}

/// On Windows the search is an inline function, for which the compiler may leave no symbol.
#[cfg(not(unix))]
fn is_sure_to_find_none() -> bool {
    false
}

/// Once NVTX has started, a function that no tool has taken is null in its table.
fn has_subscriber(module: NvtxCallbackModule) -> bool {
    let callbacks = export_table(NvtxExportTableID::NVTX_ETID_CALLBACKS as u32);
    // SAFETY: for this id NVTX returns a static of this type.
    let callbacks = unsafe { &*callbacks.cast::<NvtxExportTableCallbacks>() };
    let (mut table, mut length) = (ptr::null_mut(), 0);
    let Some(get_table) = callbacks.GetModuleFunctionTable else { return false };
    // SAFETY: both pointers are to locals, which it fills in when it knows the module.
    if unsafe { get_table(module, &mut table, &mut length) } == 0 {
        return false;
    }
    // SAFETY: the table is a static array of that many pointers, which never change.
    let places = unsafe { slice::from_raw_parts(table, length as usize) };
    // SAFETY: a place that is not null is a field of NVTX's globals.
    places.iter().any(|place| !place.is_null() && unsafe { place.read_volatile() }.is_some())
}

/// Whether a tool has announced that the CUDA driver injects it.
#[cfg(target_os = "linux")]
pub(crate) fn may_come_from_driver() -> bool {
    unsafe extern "C" {
        #[link_name = "nvtxShouldUseCudaDriverInjection_v3"]
        safe fn is_announced() -> std::ffi::c_int;
    }
    is_announced() != 0
}

/// Elsewhere NVTX has no symbol for that, and such a tool gets only what needs no extension.
#[cfg(not(target_os = "linux"))]
pub(crate) fn may_come_from_driver() -> bool {
    false
}
