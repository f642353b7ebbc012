//! Safe calls into NVTX's core. Each takes effect at once.
//!
//! NVTX may be called from any thread, with or without a tool, and copies what it is given. Handles
//! come only from NVTX, which never frees them.

use std::ffi::CString;
use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ptr;

use anyprof_core::{Color, Stream, Value};
use anyprof_host::as_internal;
use nvtx_sys::{ColorType, MessageType, MessageValue, PayloadType, PayloadValue, ffi};

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text).unwrap_or_default()
}

#[inline]
pub(crate) fn argb(color: Color) -> u32 {
    0xff00_0000 | color.to_hex()
}

pub(crate) fn name_thread(os_id: u32, name: &str) {
    nvtx_sys::name_os_thread_ascii(os_id, &c_string(name));
}

pub(crate) fn name_device(ordinal: u32, name: &str) {
    nvtx_sys::name_cudevice_ascii(ordinal as _, &c_string(name));
}

pub(crate) fn name_stream(stream: Stream<'_>, name: &str) {
    // SAFETY: a `Stream` exists for as long as it is borrowed.
    unsafe { nvtx_sys::name_custream_ascii(stream.as_raw().cast(), &c_string(name)) }
}

/// The handle of a registered string.
#[derive(Clone, Copy)]
pub(crate) struct Registered(NonZeroUsize);

impl Registered {
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0.get() as u64
    }
}

/// An event's text.
pub(crate) struct Message<'a>(MessageType, MessageValue, PhantomData<&'a [u8]>);

impl<'a> Message<'a> {
    #[inline]
    pub fn registered(Registered(handle): Registered) -> Self {
        let registered = ptr::with_exposed_provenance_mut(handle.get());
        Self(MessageType::NVTX_MESSAGE_TYPE_REGISTERED, MessageValue { registered }, PhantomData)
    }

    /// `scratch` holds the text with the NUL that C needs after it.
    #[inline]
    pub fn copy(text: &str, scratch: &'a mut Vec<u8>) -> Self {
        scratch.clear();
        if scratch.capacity() <= text.len() {
            as_internal(|| scratch.reserve(text.len() + 1));
        }
        scratch.extend_from_slice(text.as_bytes());
        scratch.push(0);
        let ascii = scratch.as_ptr().cast();
        Self(MessageType::NVTX_MESSAGE_TYPE_ASCII, MessageValue { ascii }, PhantomData)
    }
}

/// All that a live event says about itself.
pub(crate) struct Attributes<'a>(ffi::nvtxEventAttributes_t, PhantomData<&'a [u8]>);

impl<'a> Attributes<'a> {
    #[inline]
    pub fn new(
        Message(message_type, message, _): Message<'a>,
        color: Option<Color>,
        category: u32,
        value: Option<Value>,
    ) -> Self {
        let (payload_type, payload) = match value {
            None => (PayloadType::NVTX_PAYLOAD_UNKNOWN, PayloadValue { ullValue: 0 }),
            Some(Value::Int(v)) => {
                (PayloadType::NVTX_PAYLOAD_TYPE_INT64, PayloadValue { llValue: v })
            }
            Some(Value::Uint(v)) => {
                (PayloadType::NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, PayloadValue { ullValue: v })
            }
            Some(other) => {
                (PayloadType::NVTX_PAYLOAD_TYPE_DOUBLE, PayloadValue { dValue: other.to_f64() })
            }
        };
        let color_type =
            color.map_or(ColorType::NVTX_COLOR_UNKNOWN, |_| ColorType::NVTX_COLOR_ARGB);
        let attributes = ffi::nvtxEventAttributes_t {
            version: nvtx_sys::NVTX_VERSION as u16,
            size: nvtx_sys::NVTX_EVENT_ATTRIBUTES_SIZE as u16,
            category,
            colorType: color_type.into(),
            color: color.map_or(0, argb),
            payloadType: payload_type.into(),
            reserved0: 0,
            payload,
            messageType: message_type.into(),
            message,
        };
        Self(attributes, PhantomData)
    }
}

/// A domain's handle. The global domain has none, and some tools lose its events unless they come
/// through the functions that take none.
#[derive(Clone, Copy)]
pub(crate) struct DomainHandle(usize);

impl DomainHandle {
    pub fn new(name: Option<&str>) -> Self {
        // SAFETY: the name is a C string that outlives the call.
        let create = |name| unsafe { ffi::nvtxDomainCreateA(c_string(name).as_ptr()) };
        Self(name.map_or(0, |name| create(name).expose_provenance()))
    }

    #[inline]
    pub fn raw(self) -> ffi::nvtxDomainHandle_t {
        ptr::with_exposed_provenance_mut(self.0)
    }

    pub fn register(self, text: &str) -> Option<Registered> {
        // SAFETY: the text is a C string that outlives the call. This function has no twin for the
        // global domain, and takes null for it.
        let handle = unsafe { ffi::nvtxDomainRegisterStringA(self.raw(), c_string(text).as_ptr()) };
        NonZeroUsize::new(handle.expose_provenance()).map(Registered)
    }

    pub fn name_category(self, number: u32, name: &str) {
        let name = c_string(name);
        match self.0 {
            0 => nvtx_sys::name_category_ascii(number, &name),
            // SAFETY: the domain came from NVTX, and the name is a C string that outlives the call.
            _ => unsafe { ffi::nvtxDomainNameCategoryA(self.raw(), number, name.as_ptr()) },
        }
    }

    #[inline]
    pub fn push(self, Attributes(attributes, _): &Attributes<'_>) {
        match self.0 {
            0 => nvtx_sys::range_push_ex(attributes),
            // SAFETY: the domain came from NVTX, and `Attributes` borrows the text that it points to.
            _ => unsafe { ffi::nvtxDomainRangePushEx(self.raw(), attributes) },
        };
    }

    #[inline]
    pub fn pop(self) {
        match self.0 {
            0 => nvtx_sys::range_pop(),
            // SAFETY: the domain came from NVTX, which answers a pop of nothing with an error.
            _ => unsafe { ffi::nvtxDomainRangePop(self.raw()) },
        };
    }

    pub fn start(self, Attributes(attributes, _): &Attributes<'_>) -> u64 {
        match self.0 {
            0 => nvtx_sys::range_start_ex(attributes),
            // SAFETY: the domain came from NVTX, and `Attributes` borrows the text that it points to.
            _ => unsafe { ffi::nvtxDomainRangeStartEx(self.raw(), attributes) },
        }
    }

    pub fn end(self, id: u64) {
        match self.0 {
            0 => nvtx_sys::range_end(id),
            // SAFETY: the domain came from NVTX, and the id is only a key that the tool looks up.
            _ => unsafe { ffi::nvtxDomainRangeEnd(self.raw(), id) },
        }
    }

    pub fn mark(self, Attributes(attributes, _): &Attributes<'_>) {
        match self.0 {
            0 => nvtx_sys::mark_ex(attributes),
            // SAFETY: the domain came from NVTX, and `Attributes` borrows the text that it points to.
            _ => unsafe { ffi::nvtxDomainMarkEx(self.raw(), attributes) },
        }
    }
}
