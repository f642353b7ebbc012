//! Finds the functions that the tool has for each extension.

use std::ffi::c_int;
use std::sync::OnceLock;
use std::{mem, ptr};

use libloading::Library;
use nvtx_sys::ffi::nvtxDomainHandle_t as RawDomain;

use crate::{abi, tool};

/// NVTX cannot ask a tool for its version, and all of nsys's NVTX exports and slots are older than
/// its fixes to batches. Should this one go, batching falls back to what every version takes.
const EXPORTED_SINCE_2026_1: &str = "InitializeInjectionPyTorchHooks";
const CUDA_DRIVER: &str = "libcuda.so.1";

type Initialize = unsafe extern "system" fn(*mut abi::Module) -> c_int;
type Register<T> = unsafe extern "system" fn(RawDomain, *const T) -> u64;
type Submit<T> = unsafe extern "system" fn(RawDomain, *const T);
type Sample<T> = unsafe extern "system" fn(RawDomain, u64, T);

pub(super) struct Functions {
    pub register_schema: Option<Register<abi::SchemaAttributes>>,
    pub submit_events: Option<Submit<abi::EventBatch>>,
    pub register_counter: Option<Register<abi::CounterAttributes>>,
    pub sample_integer: Option<Sample<i64>>,
    pub sample_float: Option<Sample<f64>>,
    pub submit_samples: Option<Submit<abi::CounterBatch>>,
    takes_any_batch: bool,
}

static FUNCTIONS: OnceLock<Option<Functions>> = OnceLock::new();

/// Looks for the extensions of the tool that NVTX has attached.
pub(crate) fn load() {
    FUNCTIONS.get_or_init(|| {
        let (library, initialize) = initializer()?;
        let payload = slots(initialize, abi::PAYLOAD_MODULE, abi::PAYLOAD_COMPATIBILITY);
        let counters = slots(initialize, abi::COUNTERS_MODULE, abi::COUNTERS_COMPATIBILITY);
        // SAFETY: each slot is zero or a function with the signature that NVTX gives that slot. The
        // last symbol is only looked for.
        #[expect(clippy::missing_transmute_annotations, reason = "the fields give the types")]
        unsafe {
            Some(Functions {
                register_schema: mem::transmute(payload[abi::SLOT_REGISTER_SCHEMA]),
                submit_events: mem::transmute(payload[abi::SLOT_SUBMIT_EVENTS]),
                register_counter: mem::transmute(counters[abi::SLOT_REGISTER_COUNTER]),
                sample_integer: mem::transmute(counters[abi::SLOT_SAMPLE_INTEGER]),
                sample_float: mem::transmute(counters[abi::SLOT_SAMPLE_FLOAT]),
                submit_samples: mem::transmute(counters[abi::SLOT_SUBMIT_SAMPLES]),
                takes_any_batch: library.get::<*const ()>(EXPORTED_SINCE_2026_1).is_ok(),
            })
        }
    });
}

#[inline]
pub(super) fn functions() -> Option<&'static Functions> {
    FUNCTIONS.get()?.as_ref()
}

/// Whether batches keep their colours and categories, and may come in any order.
pub(crate) fn takes_any_batch() -> bool {
    functions().is_some_and(|tool| tool.takes_any_batch)
}

/// The tool's entry point for extensions, and the library that gave it, which stays loaded.
fn initializer() -> Option<(&'static Library, Initialize)> {
    type AskDriver = unsafe extern "system" fn(c_int, *mut Option<Initialize>) -> c_int;
    let keep = |library| &*Box::leak(Box::new(library));
    if let Some(path) = tool::named_library() {
        // SAFETY: NVTX has loaded this library, so opening it again runs nothing new.
        let library = keep(unsafe { Library::new(path) }.ok()?);
        // SAFETY: NVTX fixes the name and the signature.
        return Some((library, *unsafe { library.get("InitializeInjectionNvtxExtension") }.ok()?));
    }
    if !tool::may_come_from_driver() {
        return None;
    }
    // SAFETY: this is NVIDIA's driver, which NVTX opens in the same case.
    let driver = keep(unsafe { Library::new(CUDA_DRIVER) }.ok()?);
    let mut initialize = None;
    // SAFETY: NVTX fixes the name, the signature, and the type of the answer for this kind.
    let code = unsafe {
        let ask = driver.get::<AskDriver>("cuNvtxGetInjectionInitializer").ok()?;
        ask(abi::EXTENSION_INITIALIZER, &mut initialize)
    };
    Some((driver, initialize.filter(|_| code == abi::SUCCESS)?))
}

/// Has the tool fill in the functions that it has for one extension.
fn slots(initialize: Initialize, id: u16, compatibility: u16) -> [usize; abi::SLOTS] {
    // The tool may keep the address, as it can with the static array of NVTX's own headers.
    let slots = Box::into_raw(Box::new([0; abi::SLOTS]));
    let mut segment = abi::Segment { id: 0, slot_count: abi::SLOTS, slots: slots.cast() };
    let mut module = abi::Module {
        version: nvtx_sys::NVTX_VERSION as u16,
        size: size_of::<abi::Module>() as u16,
        id,
        compatibility,
        segment_count: 1,
        segments: &mut segment,
        exports: ptr::null(),
        type_table: if id == abi::PAYLOAD_MODULE { abi::TYPE_TABLE.as_ptr() } else { ptr::null() },
    };
    // SAFETY: this is NVTX's protocol for extensions, and `slots` is never freed.
    unsafe { if initialize(&mut module) != 0 { *slots } else { [0; abi::SLOTS] } }
}
