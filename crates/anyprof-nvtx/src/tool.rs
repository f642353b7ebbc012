//! Asks NVTX whether a tool is there.
//!
//! A tool may be named by a variable, linked into the program, or injected through the CUDA driver.
//! NVTX looks in all those places when it is first called, and lets the tool that it finds fill in a
//! table of functions. Its public calls do not tell how that went. So this module uses symbols
//! that every copy of NVTX 3 in one program shares, and that therefore cannot change.

use std::ffi::{OsString, c_int, c_uint, c_void};
use std::{ptr, slice};

use nvtx_sys::ffi::{self, NvtxCallbackModule, NvtxExportTableCallbacks, NvtxExportTableID};

use crate::abi;

unsafe extern "C" {
    /// The first field of NVTX's globals.
    #[link_name = "nvtxGlobals_v3"]
    static mut INIT_STATE: c_uint;

    #[link_name = "nvtxInitializeInjectionLibrary_v3"]
    fn search_for_tool() -> c_int;
}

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
    // Starting NVTX with no tool would switch it off for good, also for a program that sets up a
    // CUPTI session later on. The search alone leaves no such trace.
    // SAFETY: NVTX reads this word in the same way, as a volatile one.
    let is_fresh = unsafe { (&raw const INIT_STATE).read_volatile() } == abi::INIT_STATE_FRESH;
    // SAFETY: it takes nothing. A tool that it finds is initialised again below, which tools expect,
    // since every library that includes NVTX initialises them.
    if is_fresh && named_library().is_none() && unsafe { search_for_tool() } != abi::SUCCESS {
        return false;
    }
    // SAFETY: the argument is reserved, and null is the value that NVTX asks for.
    unsafe { ffi::nvtxInitialize(ptr::null()) };
    [NvtxCallbackModule::NVTX_CB_MODULE_CORE, NvtxCallbackModule::NVTX_CB_MODULE_CORE2]
        .into_iter()
        .any(has_subscriber)
}

/// Once NVTX has started, a function that no tool has taken is null in its table.
fn has_subscriber(module: NvtxCallbackModule) -> bool {
    let callbacks = export_table(NvtxExportTableID::NVTX_ETID_CALLBACKS as u32);
    // SAFETY: for this id NVTX returns a static of this type.
    let callbacks = unsafe { &*callbacks.cast::<NvtxExportTableCallbacks>() };
    let (mut table, mut length) = (ptr::null_mut(), 0);
    // SAFETY: both pointers are to locals, which it fills in when it knows the module.
    let ask = |get: unsafe extern "C" fn(_, _, _) -> _| unsafe {
        get(module, &raw mut table, &raw mut length) != 0
    };
    if !callbacks.GetModuleFunctionTable.is_some_and(ask) {
        return false;
    }
    // SAFETY: the table is a static array of that many pointers, which never change.
    let places = unsafe { slice::from_raw_parts(table, length as usize) };
    // SAFETY: a place that is not null is a field of NVTX's globals.
    places.iter().any(|place| !place.is_null() && unsafe { place.read_volatile() }.is_some())
}

/// Whether a tool has announced that the CUDA driver injects it.
pub(crate) fn may_come_from_driver() -> bool {
    #[cfg(any(target_os = "linux", windows))]
    unsafe extern "C" {
        #[link_name = "nvtxShouldUseCudaDriverInjection_v3"]
        safe fn is_announced() -> c_int;
    }
    // Elsewhere NVTX does not have that function.
    cfg_select! {
        any(target_os = "linux", windows) => is_announced() != 0,
        _ => false,
    }
}
