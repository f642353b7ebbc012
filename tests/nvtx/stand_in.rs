//! The least that an NVTX tool can be: it prints pushes, pops and marks, and keeps no strings. The
//! tests link it into themselves, and also build it as a library that passes for the CUDA driver.

use std::ffi::{CStr, c_char, c_int, c_uint};

type Table = *const *mut *const ();
type Initialize = extern "C" fn(extern "C" fn(u32) -> &'static Callbacks) -> c_int;

const CALLBACKS: u32 = 1;
const CORE_MODULE: u32 = 1;
const CORE_INITIALIZER: c_int = 1;
const ASCII: i32 = 1;

#[repr(C)]
struct Callbacks {
    size: usize,
    table_of: extern "C" fn(u32, &mut Table, &mut c_uint) -> c_int,
}

#[repr(C)]
struct Attributes {
    before: [u32; 8],
    message_type: i32,
    message: *const c_char,
}

extern "C" fn mark_text(text: *const c_char) {
    // SAFETY: NVTX's callers pass a C string.
    println!("tool: {}", unsafe { CStr::from_ptr(text) }.to_string_lossy());
    // As a tool that keeps times in seconds would, this leaves the flag for an inexact result.
    std::hint::black_box(std::hint::black_box(1.0_f64) / 3.0);
}

extern "C" fn mark(attributes: &Attributes) -> c_int {
    mark_text(if attributes.message_type == ASCII { attributes.message } else { c"?".as_ptr() });
    0
}

extern "C" fn pop() -> c_int {
    mark_text(c"pop".as_ptr());
    0
}

/// Declines unless `STAND_IN` is set.
#[unsafe(export_name = "InitializeInjectionNvtx2")]
extern "C" fn initialize(export_table: extern "C" fn(u32) -> &'static Callbacks) -> c_int {
    if std::env::var_os("STAND_IN").is_none() {
        return 0;
    }
    let mut table = std::ptr::null();
    (export_table(CALLBACKS).table_of)(CORE_MODULE, &mut table, &mut 0);
    let slots: [(usize, *const ()); 4] =
        [(1, mark as _), (2, mark_text as _), (8, mark as _), (11, pop as _)];
    for (slot, function) in slots {
        // SAFETY: these are the slots of `MarkEx`, `MarkA`, `RangePushEx` and `RangePop`.
        unsafe { **table.add(slot) = function };
    }
    1
}

#[unsafe(export_name = "InitializeInjectionNvtx2_fnptr")]
static LINKED_IN: Initialize = initialize;

#[unsafe(export_name = "cuNvtxGetInjectionInitializer")]
extern "C" fn from_driver(kind: c_int, answer: &mut Option<Initialize>) -> c_int {
    *answer = (kind == CORE_INITIALIZER).then_some(initialize);
    c_int::from(answer.is_none())
}
