//! The sums of a row's named values.

use anyprof_core::{Site, Value};
use anyprof_host::as_internal;
use anyprof_report::Amount;

use crate::storage::{Merge, find_or_push};

/// The most names that one row keeps.
const MOST_NAMES: usize = 64;

/// Integers are summed apart, which is exact, and needs no guard against the program's traps.
#[derive(Clone)]
struct Sum {
    /// The first site with this name.
    site: &'static Site,
    whole: i128,
    nanos: u128,
    fractional: f64,
}

#[derive(Clone, Default)]
pub(crate) struct Amounts(Vec<Sum>);

impl Amounts {
    #[inline]
    fn sum(&mut self, site: &'static Site) -> Option<&mut Sum> {
        let is_it = |sum: &Sum| {
            sum.site.id == site.id || (sum.site.name, sum.site.unit) == (site.name, site.unit)
        };
        if self.0.len() == MOST_NAMES {
            return self.0.iter_mut().find(|sum| is_it(sum));
        }
        Some(find_or_push(&mut self.0, is_it, || Sum { site, whole: 0, nanos: 0, fractional: 0.0 }))
    }

    #[inline]
    pub fn add(&mut self, site: &'static Site, value: Value) {
        let Some(sum) = self.sum(site) else {
            return anyprof_host::warn_once!(
                "a zone has more than {MOST_NAMES} named values, so the report leaves out {:?}",
                site.name
            );
        };
        match value {
            Value::Int(value) => sum.whole += i128::from(value),
            Value::Uint(value) => sum.whole += i128::from(value),
            Value::Nanos(nanos) => sum.nanos += u128::from(nanos),
            _ if value.is_finite() => as_internal(|| sum.add_fractional(value.to_f64())),
            _ => {}
        }
    }

    pub fn describe(&self) -> Vec<Amount> {
        let amount = |sum: &Sum| Amount {
            name: sum.site.name.to_owned(),
            unit: sum.site.unit.symbol().map(str::to_owned),
            sum: sum.whole as f64 + sum.nanos as f64 / 1e9 + sum.fractional,
        };
        self.0.iter().map(amount).collect()
    }
}

impl Sum {
    /// JSON has no infinity, so the sum stops at the largest float.
    fn add_fractional(&mut self, value: f64) {
        self.fractional = (self.fractional + value).clamp(f64::MIN, f64::MAX);
    }
}

impl Merge for Amounts {
    fn merge(&mut self, other: Self) {
        for theirs in other.0 {
            if let Some(ours) = self.sum(theirs.site) {
                ours.whole += theirs.whole;
                ours.nanos += theirs.nanos;
                ours.add_fractional(theirs.fractional);
            }
        }
    }
}
