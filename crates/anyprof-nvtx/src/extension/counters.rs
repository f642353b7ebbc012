//! Counters, which is what NVTX calls plots.

use std::ffi::CStr;
use std::ptr;

use anyprof_core::{Site, Value};

use super::functions::{functions, takes_any_batch};
use crate::abi;
use crate::live::{DomainHandle, c_string};

/// A counter that the tool has accepted for one domain. It takes either integers or floats.
#[derive(Clone, Copy)]
pub(crate) struct CounterId {
    domain: DomainHandle,
    id: u64,
}

pub(crate) fn can_batch() -> bool {
    takes_any_batch() && functions().is_some_and(|tool| tool.submit_samples.is_some())
}

/// A new counter for `plot`, if the tool has counters.
pub(crate) fn register(domain: DomainHandle, plot: &Site, is_integer: bool) -> Option<CounterId> {
    let register = functions()?.register_counter?;
    let (name, unit) = (c_string(plot.name), plot.unit.symbol().map(c_string));
    let tsc = abi::TimeSemantics::TSC;
    let semantics = abi::CounterSemantics {
        header: abi::Semantics {
            size: size_of::<abi::CounterSemantics>() as u32,
            id: abi::COUNTER_SEMANTICS,
            version: abi::COUNTER_SEMANTICS_VERSION,
            next: if can_batch() { (&raw const tsc).cast() } else { ptr::null() },
        },
        flags: if plot.step { abi::COUNTER_STEPS } else { abi::COUNTER_LINES },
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
    // SAFETY: the domain came from NVTX, and all that `attributes` points to outlives the call.
    let id = unsafe { register(domain.raw(), &attributes) };
    (id != 0).then_some(CounterId { domain, id })
}

impl CounterId {
    pub fn sample(self, value: Value) {
        let Some(tool) = functions() else { return };
        // SAFETY: the tool gave this id for this domain, and the rest is a plain number.
        unsafe {
            match (value.to_i64(), tool.sample_integer, tool.sample_float) {
                (Some(value), Some(sample), _) => sample(self.domain.raw(), self.id, value),
                (None, _, Some(sample)) => sample(self.domain.raw(), self.id, value.to_f64()),
                _ => {}
            }
        }
    }

    /// `values` holds the bits of the counter's own type.
    pub fn submit(self, times: &[u64], values: &[u64]) {
        let Some(submit) = functions().and_then(|tool| tool.submit_samples) else { return };
        let batch = abi::CounterBatch {
            counter: self.id,
            values: values.as_ptr(),
            values_size: size_of_val(values),
            flags: abi::BATCH_SORTED,
            times: times.as_ptr(),
            times_size: size_of_val(times),
        };
        // SAFETY: the tool gave this id for this domain. Each pointer and size are those of a slice.
        unsafe { submit(self.domain.raw(), &batch) }
    }
}
