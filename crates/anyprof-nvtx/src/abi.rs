//! The parts of NVTX that nvtx-sys does not bind: mostly the counter and payload extensions.
//!
//! Each item carries its C name, and a test compiles those against the headers in nvtx-sys.
#![cfg_attr(not(unix), allow(dead_code, reason = "only Unix reads the state of NVTX"))]

use std::ffi::{c_char, c_int, c_uint, c_void};

macro_rules! declare {
    (
        $(const $constant:ident: $type:ty = $value:expr, $c_constant:ident;)*
        $(struct $struct:ident, $c_struct:ident { $($field:ident: $field_type:ty, $c_field:ident;)* })*
    ) => {
        $(pub(crate) const $constant: $type = $value;)*
        $(#[repr(C)] pub(crate) struct $struct { $(pub $field: $field_type),* })*

        /// C expressions, and the values that the declarations here give them.
        #[cfg(test)]
        fn claims() -> Vec<(&'static str, u64)> {
            vec![
                $((stringify!($c_constant), $constant as u64),)*
                $(
                    (concat!("sizeof(", stringify!($c_struct), ")"), size_of::<$struct>() as u64),
                    $(
                        (
                            concat!("offsetof(", stringify!($c_struct), ",", stringify!($c_field), ")"),
                            std::mem::offset_of!($struct, $field) as u64,
                        ),
                        (
                            concat!("sizeof(((", stringify!($c_struct), "*)0)->", stringify!($c_field), ")"),
                            size_of::<$field_type>() as u64,
                        ),
                    )*
                )*
            ]
        }
    };
}

declare! {
    const SUCCESS: c_int = 0, NVTX_SUCCESS;
    const INIT_STATE_FRESH: c_uint = 0, NVTX_INIT_STATE_FRESH;
    const EXTENSION_INITIALIZER: c_int = 2, NVTX_INJECTION_INITIALIZER_EXTENSION;

    const PAYLOAD_MODULE: u16 = 2, NVTX_EXT_PAYLOAD_MODULEID;
    const PAYLOAD_COMPATIBILITY: u16 = 0x0104, NVTX_EXT_PAYLOAD_COMPATID;
    const COUNTERS_MODULE: u16 = 4, NVTX_EXT_COUNTERS_MODULEID;
    const COUNTERS_COMPATIBILITY: u16 = 0x0102, NVTX_EXT_COUNTERS_COMPATID;
    const SLOTS: usize = 63, NVTX_EXT_PAYLOAD_SLOT_COUNT;

    const SLOT_REGISTER_SCHEMA: usize = 0, NVTX3EXT_CBID_nvtxPayloadSchemaRegister;
    const SLOT_SUBMIT_EVENTS: usize = 17, NVTX3EXT_CBID_nvtxEventBatchSubmit;
    const SLOT_REGISTER_COUNTER: usize = 0, NVTX3EXT_CBID_nvtxCounterRegister;
    const SLOT_SAMPLE_INTEGER: usize = 1, NVTX3EXT_CBID_nvtxCounterSampleInt64;
    const SLOT_SAMPLE_FLOAT: usize = 2, NVTX3EXT_CBID_nvtxCounterSampleFloat64;
    const SLOT_SUBMIT_SAMPLES: usize = 5, NVTX3EXT_CBID_nvtxCounterBatchSubmit;

    const TYPE_INT64: u64 = 17, NVTX_PAYLOAD_ENTRY_TYPE_INT64;
    const TYPE_FLOAT64: u64 = 44, NVTX_PAYLOAD_ENTRY_TYPE_FLOAT64;
    const TYPE_CATEGORY: u64 = 68, NVTX_PAYLOAD_ENTRY_TYPE_CATEGORY;
    const TYPE_COLOR: u64 = 69, NVTX_PAYLOAD_ENTRY_TYPE_COLOR_ARGB;
    const TYPE_REGISTERED_STRING: u64 = 80, NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE;
    const TYPE_COUNT: usize = 28, NVTX_PAYLOAD_ENTRY_TYPE_INFO_ARRAY_SIZE;

    const ENTRY_MESSAGE: u64 = 1 << 10, NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE;
    const ENTRY_TIMESTAMP: u64 = 2 << 10, NVTX_PAYLOAD_ENTRY_FLAG_TIMESTAMP;
    const ENTRY_BEGIN: u64 = 1 << 12, NVTX_PAYLOAD_ENTRY_FLAG_RANGE_BEGIN;
    const ENTRY_END: u64 = 2 << 12, NVTX_PAYLOAD_ENTRY_FLAG_RANGE_END;
    const ENTRY_MARK: u64 = 3 << 12, NVTX_PAYLOAD_ENTRY_FLAG_MARK;

    const SCHEMA_STATIC: u64 = 1, NVTX_PAYLOAD_SCHEMA_TYPE_STATIC;
    const SCHEMA_PUSH_POP: u64 = 2 << 3, NVTX_PAYLOAD_SCHEMA_FLAG_RANGE_PUSHPOP;
    const SCHEMA_START_END: u64 = 3 << 3, NVTX_PAYLOAD_SCHEMA_FLAG_RANGE_STARTEND;
    const SCHEMA_MARK: u64 = 4 << 3, NVTX_PAYLOAD_SCHEMA_FLAG_MARK;
    const HAS_TYPE: u64 = 1 << 2, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE;
    const HAS_FLAGS: u64 = 1 << 3, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_FLAGS;
    const HAS_ENTRIES: u64 = 1 << 4, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES;
    const HAS_ENTRY_COUNT: u64 = 1 << 5, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES;
    const HAS_SIZE: u64 = 1 << 6, NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE;
    const BATCH_SORTED: u64 = 0, NVTX_BATCH_FLAG_TIME_SORTED;
    const BATCH_UNSORTED: u64 = 3 << 1, NVTX_BATCH_FLAG_UNSORTED;

    const TIME_SEMANTICS: u16 = 2, NVTX_SEMANTIC_ID_TIME_V1;
    const TIME_SEMANTICS_VERSION: u16 = 1, NVTX_TIME_SEMANTIC_VERSION;
    const CLOCK_TSC: u64 = 10, NVTX_TIMESTAMP_TYPE_CPU_TSC;
    const COUNTER_SEMANTICS: u16 = 5, NVTX_SEMANTIC_ID_COUNTERS_V1;
    const COUNTER_SEMANTICS_VERSION: u16 = 2, NVTX_COUNTER_SEMANTIC_VERSION;
    const COUNTER_STEPS: u64 = 3 << 8, NVTX_COUNTER_FLAG_INTERPOLATION_UNTIL_NEXT;
    const COUNTER_LINES: u64 = 4 << 8, NVTX_COUNTER_FLAG_INTERPOLATION_LINEAR;

    struct Segment, nvtxExtModuleSegment_t {
        id: usize, segmentId;
        slot_count: usize, slotCount;
        slots: *mut usize, functionSlots;
    }
    struct Module, nvtxExtModuleInfo_t {
        version: u16, nvtxVer;
        size: u16, structSize;
        id: u16, moduleId;
        compatibility: u16, compatId;
        segment_count: usize, segmentsCount;
        segments: *mut Segment, segments;
        exports: *const c_void, getExportFunction;
        type_table: *const TypeLayout, extInfo;
    }
    struct TypeLayout, nvtxPayloadEntryTypeInfo_t {
        size: u16, size;
        align: u16, align;
    }
    struct Semantics, nvtxSemanticsHeader_t {
        size: u32, structSize;
        id: u16, semanticId;
        version: u16, version;
        next: *const Semantics, next;
    }
    struct TimeSemantics, nvtxSemanticsTime_t {
        header: Semantics, header;
        clock: u64, timeDomainId;
    }
    struct CounterSemantics, nvtxSemanticsCounter_t {
        header: Semantics, header;
        flags: u64, flags;
        unit: *const c_char, unit;
        scale_numerator: u64, unitScaleNumerator;
        scale_denominator: u64, unitScaleDenominator;
        limit_type: i64, limitType;
        min: u64, min;
        max: u64, max;
    }
    struct Entry, nvtxPayloadSchemaEntry_t {
        flags: u64, flags;
        kind: u64, type;
        name: *const c_char, name;
        description: *const c_char, description;
        array_detail: u64, arrayOrUnionDetail;
        offset: u64, offset;
        semantics: *const Semantics, semantics;
        reserved: *const c_void, reserved;
    }
    struct SchemaAttributes, nvtxPayloadSchemaAttr_t {
        present: u64, fieldMask;
        name: *const c_char, name;
        kind: u64, type;
        flags: u64, flags;
        entries: *const Entry, entries;
        entry_count: usize, numEntries;
        size: usize, payloadStaticSize;
        align: usize, packAlign;
        id: u64, schemaId;
        extension: *mut c_void, extension;
    }
    struct EventBatch, nvtxEventBatch_t {
        schema: u64, eventSchemaId;
        size: usize, size;
        events: *const u64, events;
        scope: u64, scope;
        flags: u64, flags;
        extra: *const c_void, flexData;
        extra_size: usize, flexDataSize;
        extra_offset: usize, flexDataOffset;
    }
    struct CounterAttributes, nvtxCounterAttr_t {
        size: usize, structSize;
        schema: u64, schemaId;
        name: *const c_char, name;
        description: *const c_char, description;
        scope: u64, scopeId;
        semantics: *const Semantics, semantics;
        id: u64, counterId;
    }
    struct CounterBatch, nvtxCounterBatch_t {
        counter: u64, counterId;
        values: *const u64, counters;
        values_size: usize, countersSize;
        flags: u64, flags;
        times: *const u64, timestamps;
        times_size: usize, timestampsSize;
    }
}

impl TimeSemantics {
    /// Says that a timestamp is a reading of the CPU's time-stamp counter.
    pub const TSC: Self = Self {
        header: Semantics {
            size: size_of::<Self>() as u32,
            id: TIME_SEMANTICS,
            version: TIME_SEMANTICS_VERSION,
            next: std::ptr::null(),
        },
        clock: CLOCK_TSC,
    };
}

const fn layout<T>() -> TypeLayout {
    TypeLayout { size: size_of::<T>() as u16, align: align_of::<T>() as u16 }
}

/// The size of each C type, by its number. The tool needs it to read any schema.
#[rustfmt::skip]
pub(crate) static TYPE_TABLE: [TypeLayout; TYPE_COUNT] = {
    use std::ffi::{c_long, c_longlong, c_short};
    [
        TypeLayout { size: TYPE_COUNT as u16, align: size_of::<TypeLayout>() as u16 },
        layout::<c_char>(), layout::<c_char>(), layout::<c_short>(), layout::<c_short>(),
        layout::<c_int>(), layout::<c_int>(), layout::<c_long>(), layout::<c_long>(),
        layout::<c_longlong>(), layout::<c_longlong>(),
        layout::<i8>(), layout::<u8>(), layout::<i16>(), layout::<u16>(),
        layout::<i32>(), layout::<u32>(), layout::<i64>(), layout::<u64>(),
        layout::<f32>(), layout::<f64>(),
        if cfg!(windows) { layout::<f64>() } else { layout::<u128>() }, // long double
        layout::<usize>(), layout::<*const c_void>(), layout::<nvtx_sys::ffi::wchar_t>(),
        TypeLayout { size: 0, align: 0 }, // char8_t, which C before C23 lacks
        layout::<u16>(), layout::<u32>(),
    ]
};

#[cfg(test)]
#[cfg(unix)]
mod tests;
