//! Safe calls into the tool's counter and payload extensions.

use std::ffi::{CStr, OsStr, c_int};
use std::{mem, ptr};

use anyprof_core::{Site, Value};
use libloading::Library;
use nvtx_sys::ffi::nvtxDomainHandle_t as RawDomain;

use crate::abi;
use crate::live::{DomainHandle, c_string};

/// NVTX cannot ask a tool for its version, and all of nsys's NVTX exports and slots are older than
/// its fixes to batches. Should this one go, batching falls back to what every version takes.
const EXPORTED_SINCE_2026_1: &str = "InitializeInjectionPyTorchHooks";

type Register<T> = unsafe extern "system" fn(RawDomain, *const T) -> u64;
type Submit<T> = unsafe extern "system" fn(RawDomain, *const T);
type Sample<T> = unsafe extern "system" fn(RawDomain, u64, T);

/// The functions that the tool has. It stays loaded, may be called from any thread, and copies
/// what it is given.
#[derive(Default)]
pub(crate) struct Extensions {
    register_schema: Option<Register<abi::Schema>>,
    submit_events: Option<Submit<abi::EventBatch>>,
    register_counter: Option<Register<abi::CounterAttributes>>,
    sample_integer: Option<Sample<i64>>,
    sample_float: Option<Sample<f64>>,
    submit_samples: Option<Submit<abi::CounterBatch>>,
    /// Whether batches keep their colours and categories, and may come in any order.
    pub takes_any_batch: bool,
}

/// The shape of the ranges in one batch: begin, end and name, then one word for the rest if any.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shape {
    pub has_color: bool,
    pub has_category: bool,
    /// Start/end ranges rather than pushed ones, so that they need not nest.
    pub is_free: bool,
}

impl Shape {
    pub const COUNT: usize = 8;

    #[inline]
    pub fn index(self) -> usize {
        usize::from(self.has_color)
            | usize::from(self.has_category) << 1
            | usize::from(self.is_free) << 2
    }

    #[inline]
    pub fn has_style(self) -> bool {
        self.has_color || self.has_category
    }
}

fn tsc_semantics() -> abi::TimeSemantics {
    let (id, version) = (abi::TIME_SEMANTICS, abi::TIME_SEMANTICS_VERSION);
    let size = size_of::<abi::TimeSemantics>() as u32;
    abi::TimeSemantics {
        header: abi::Semantics { size, id, version, next: ptr::null() },
        clock: abi::CLOCK_TSC,
    }
}

impl Extensions {
    pub fn load(path: &OsStr) -> Self {
        // SAFETY: NVTX has just loaded this library, so opening it again runs nothing new.
        let Ok(library) = (unsafe { Library::new(path) }) else { return Self::default() };
        let library = &*Box::leak(Box::new(library));
        let payload = slots(library, abi::PAYLOAD_MODULE, abi::PAYLOAD_COMPATIBILITY);
        let counters = slots(library, abi::COUNTERS_MODULE, abi::COUNTERS_COMPATIBILITY);
        // SAFETY: each slot is zero or a function with the signature that NVTX gives that slot. The
        // last symbol is only looked for.
        #[expect(clippy::missing_transmute_annotations, reason = "the fields give the types")]
        unsafe {
            Self {
                register_schema: mem::transmute(payload[abi::SLOT_REGISTER_SCHEMA]),
                submit_events: mem::transmute(payload[abi::SLOT_SUBMIT_EVENTS]),
                register_counter: mem::transmute(counters[abi::SLOT_REGISTER_COUNTER]),
                sample_integer: mem::transmute(counters[abi::SLOT_SAMPLE_INTEGER]),
                sample_float: mem::transmute(counters[abi::SLOT_SAMPLE_FLOAT]),
                submit_samples: mem::transmute(counters[abi::SLOT_SUBMIT_SAMPLES]),
                takes_any_batch: library.get::<*const ()>(EXPORTED_SINCE_2026_1).is_ok(),
            }
        }
    }

    pub fn can_batch_ranges(&self) -> bool {
        self.submit_events.is_some()
            && self.register_schema(DomainHandle::new(None), Shape::default()) != 0
    }

    pub fn can_batch_samples(&self) -> bool {
        self.submit_samples.is_some() && self.takes_any_batch
    }

    /// The id of a schema for ranges of this shape, or 0.
    pub fn register_schema(&self, domain: DomainHandle, shape: Shape) -> u64 {
        let Some(register) = self.register_schema else { return 0 };
        let tsc = tsc_semantics();
        let entry = |name: &CStr, flags, kind, offset| abi::Entry {
            flags,
            kind,
            name: name.as_ptr(),
            description: ptr::null(),
            array_detail: 0,
            offset,
            semantics: if flags & abi::ENTRY_TIMESTAMP == 0 {
                ptr::null()
            } else {
                (&raw const tsc).cast()
            },
            reserved: ptr::null(),
        };
        let mut entries = vec![
            entry(c"begin", abi::ENTRY_TIMESTAMP | abi::ENTRY_BEGIN, abi::TYPE_INT64, 0),
            entry(c"end", abi::ENTRY_TIMESTAMP | abi::ENTRY_END, abi::TYPE_INT64, 8),
            entry(c"name", abi::ENTRY_MESSAGE, abi::TYPE_REGISTERED_STRING, 16),
        ];
        entries.extend(shape.has_color.then(|| entry(c"color", 0, abi::TYPE_COLOR, 24)));
        entries.extend(shape.has_category.then(|| entry(c"category", 0, abi::TYPE_CATEGORY, 28)));
        let schema = abi::Schema {
            present: abi::HAS_TYPE
                | abi::HAS_FLAGS
                | abi::HAS_ENTRIES
                | abi::HAS_ENTRY_COUNT
                | abi::HAS_SIZE,
            name: ptr::null(),
            kind: abi::SCHEMA_STATIC,
            flags: if shape.is_free { abi::SCHEMA_START_END } else { abi::SCHEMA_PUSH_POP },
            entries: entries.as_ptr(),
            entry_count: entries.len(),
            size: if shape.has_style() { 32 } else { 24 },
            align: 0,
            id: 0,
            extension: ptr::null_mut(),
        };
        // SAFETY: see the type. All that `schema` points to outlives the call.
        unsafe { register(domain.raw(), &schema) }
    }

    pub fn submit_ranges(&self, domain: DomainHandle, schema: u64, words: &[u64]) {
        let Some(submit) = self.submit_events else { return };
        let batch = abi::EventBatch {
            schema,
            size: size_of_val(words),
            events: words.as_ptr(),
            scope: 0,
            // Nested ranges are stored as they end, so a parent follows its children.
            flags: if self.takes_any_batch { abi::BATCH_UNSORTED } else { abi::BATCH_SORTED },
            extra: ptr::null(),
            extra_size: 0,
            extra_offset: 0,
        };
        // SAFETY: see the type. The pointer and the size are those of one slice.
        unsafe { submit(domain.raw(), &batch) }
    }

    /// The id of a new counter for the plot at `site`, if the tool has counters.
    pub fn register_counter(
        &self,
        domain: DomainHandle,
        site: &Site,
        is_integer: bool,
    ) -> Option<u64> {
        let register = self.register_counter?;
        let (name, unit, tsc) =
            (c_string(site.name), site.unit.symbol().map(c_string), tsc_semantics());
        let semantics = abi::CounterSemantics {
            header: abi::Semantics {
                size: size_of::<abi::CounterSemantics>() as u32,
                id: abi::COUNTER_SEMANTICS,
                version: abi::COUNTER_SEMANTICS_VERSION,
                next: if self.can_batch_samples() { (&raw const tsc).cast() } else { ptr::null() },
            },
            flags: if site.step { abi::COUNTER_STEPS } else { abi::COUNTER_LINES },
            unit: unit.as_deref().map_or(ptr::null(), CStr::as_ptr),
            scale_numerator: 1,
            scale_denominator: 1,
            limit_type: 0,
            min: 0,
            max: 0,
        };
        let attributes = abi::CounterAttributes {
            size: size_of::<abi::CounterAttributes>(),
            schema: if is_integer { abi::TYPE_INT64 } else { abi::TYPE_FLOAT64 },
            name: name.as_ptr(),
            description: ptr::null(),
            scope: 0,
            semantics: (&raw const semantics).cast(),
            id: 0,
        };
        // SAFETY: see the type. All that `attributes` points to outlives the call.
        Some(unsafe { register(domain.raw(), &attributes) }).filter(|&id| id != 0)
    }

    pub fn sample(&self, domain: DomainHandle, counter: u64, value: Value) {
        // SAFETY: see the type.
        unsafe {
            match (value.to_i64(), self.sample_integer, self.sample_float) {
                (Some(value), Some(sample), _) => sample(domain.raw(), counter, value),
                (None, _, Some(sample)) => sample(domain.raw(), counter, value.to_f64()),
                _ => {}
            }
        }
    }

    /// `values` holds the bits of the counter's own type.
    pub fn submit_samples(
        &self,
        domain: DomainHandle,
        counter: u64,
        values: &[u64],
        times: &[u64],
    ) {
        let Some(submit) = self.submit_samples else { return };
        let batch = abi::CounterBatch {
            counter,
            values: values.as_ptr(),
            values_size: size_of_val(values),
            flags: abi::BATCH_SORTED,
            times: times.as_ptr(),
            times_size: size_of_val(times),
        };
        // SAFETY: see the type. Each pointer and size are those of one slice.
        unsafe { submit(domain.raw(), &batch) }
    }
}

/// Has the tool fill in the functions that it has for one extension.
fn slots(library: &Library, id: u16, compatibility: u16) -> [usize; abi::SLOTS] {
    type Initialize = unsafe extern "system" fn(*mut abi::Module) -> c_int;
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
    unsafe {
        match library.get::<Initialize>("InitializeInjectionNvtxExtension") {
            Ok(initialize) if initialize(&mut module) != 0 => *slots,
            _ => [0; abi::SLOTS],
        }
    }
}
