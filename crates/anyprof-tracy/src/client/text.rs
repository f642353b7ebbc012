//! Texts, colours and source locations in the forms that the client takes.

use std::ffi::{CStr, CString};

use anyprof_core::{Color, limits};
use tracy_client_sys as sys;

const _: () = assert!(limits::TEXT_BYTES < u16::MAX as usize);

/// As much of `text` as the client takes without aborting. The facade's texts are never longer.
#[inline(always)]
pub(crate) fn fitting(text: &str) -> &str {
    if text.len() <= limits::TEXT_BYTES {
        return text;
    }
    std::hint::cold_path();
    &text[..text.floor_char_boundary(limits::TEXT_BYTES)]
}

pub(super) fn c_string(text: &str) -> CString {
    CString::new(fitting(text).replace('\0', "␀")).unwrap_or_default()
}

/// Tracy reads 0 as "no colour".
#[inline(always)]
pub(super) fn rgb(color: Option<Color>) -> u32 {
    color.map_or(0, |color| color.to_hex().max(1))
}

/// A string that the viewer knows by its address, and asks about later. It is never freed.
#[derive(Clone, Copy)]
pub(crate) struct Name(pub(super) &'static CStr);

impl Name {
    pub fn leak(text: &str) -> Self {
        Self(Box::leak(c_string(text).into_boxed_c_str()))
    }

    #[inline(always)]
    pub fn address(self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }
}

/// A place in the source, which the viewer also knows by its address.
pub(crate) struct Source(pub(super) sys::___tracy_source_location_data);

// SAFETY: its pointers are to `Name`s, which any thread may read for ever.
unsafe impl Send for Source {}
// SAFETY: nothing changes it or the `Name`s that it points to.
unsafe impl Sync for Source {}

impl Source {
    pub fn new(name: &str, function: &str, file: &str, line: u32, color: Option<Color>) -> Self {
        let [name, function, file] = [name, function, file].map(|it| Name::leak(it).0.as_ptr());
        Self(sys::___tracy_source_location_data { name, function, file, line, color: rgb(color) })
    }

    #[inline(always)]
    pub(super) fn address(&'static self) -> u64 {
        (&raw const self.0).expose_provenance() as u64
    }
}
