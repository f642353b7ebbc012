//! NVIDIA's `nvtx` crate, and the raw calls under it.

use std::ffi::CString;
use std::sync::LazyLock;
use std::{mem, ptr};

use nvtx::{LocalRange, Range, sys};
use protocol::State;
use tracing_subscriber::prelude::*;

use crate::case::{Case, LONG_TEXT};

static LONG_C_TEXT: LazyLock<CString> = LazyLock::new(|| c_string(LONG_TEXT.to_owned()));

fn c_string(text: String) -> CString {
    CString::new(text).expect("it has no NUL")
}

fn cell(i: u64) -> CString {
    c_string(format!("cell {i} of {}", i + 9))
}

fn push_and_pop() {
    sys::range_push_ascii(c"raw");
    sys::range_pop();
}

/// The same two calls that a live zone makes.
fn push_and_pop_registered(events: u64) {
    // SAFETY: all zeros are attributes with nothing set, and NVTX copies the name.
    let attributes = unsafe {
        let registered =
            sys::ffi::nvtxDomainRegisterStringA(ptr::null_mut(), c"registered".as_ptr());
        sys::EventAttributes {
            version: sys::NVTX_VERSION as u16,
            size: sys::NVTX_EVENT_ATTRIBUTES_SIZE as u16,
            messageType: sys::MessageType::NVTX_MESSAGE_TYPE_REGISTERED.into(),
            message: sys::MessageValue { registered },
            ..mem::zeroed()
        }
    };
    repeat!(|_| (sys::range_push_ex(&attributes), sys::range_pop()))(events);
}

// C literals are the crate's fastest way: it converts a `&str` to UTF-32.
#[rustfmt::skip]
pub fn cases(_: State) -> Vec<Case> {
    let case = |event, run| Case::new(event, "nvtx", run);
    let zone = |event, run| Case::zone(event, "nvtx", run);
    let raw = |who, run| Case::zone("outermost zone", who, run).outermost().sorted();
    vec![
        zone("zone", repeat!(|_| drop(LocalRange::new(c"zone")))),
        zone("zone at 1000 sites", at_1000_sites!({ let _zone = LocalRange::new(c"site"); })),
        raw("nvtx-sys, ASCII", repeat!(|_| push_and_pop())),
        raw("nvtx-sys, registered", push_and_pop_registered),
        zone("formatted zone", repeat!(|i| drop(LocalRange::new(cell(i))))),
        case("range", repeat!(|_| drop(Range::new(c"range")))).heavy(),
        case("frame", repeat!(|_| nvtx::mark_ascii(c"frame"))).sorted(),
        case("log", repeat!(|_| nvtx::mark_ascii(c"short text"))).sorted(),
        case("warning", repeat!(|_| nvtx::mark_ascii(c"short text"))).sorted(),
        case("formatted log", repeat!(|i| nvtx::mark_ascii(&cell(i)))).sorted(),
        case("4 KB log", repeat!(|_| nvtx::mark_ascii(&LONG_C_TEXT))).heavy(),
    ]
}

pub fn install_layer() -> &'static str {
    tracing_subscriber::registry().with(nvtx::tracing::NvtxLayer::default()).init();
    "NvtxLayer"
}
