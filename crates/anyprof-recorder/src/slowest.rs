//! The longest call of a row.

use anyprof_report::SlowestCall;

use crate::clocks::Window;
use crate::storage::{Merge, reserve};

#[derive(Clone, Default)]
pub(crate) struct Slowest {
    /// 0 if there has been no call.
    pub ticks: u64,
    /// From 1. It is 0 for a call that was counted with figures that have been collected since.
    number: u64,
    begin: u64,
    text: Vec<u8>,
}

impl Slowest {
    #[cold]
    pub fn replace(&mut self, ticks: u64, begin: u64, number: u64, text: &[u8]) {
        (self.ticks, self.begin, self.number) = (ticks, begin, number);
        self.text.clear();
        reserve(&mut self.text, text.len());
        self.text.extend_from_slice(text);
    }

    pub fn describe(&self, window: Window) -> Option<SlowestCall> {
        (self.ticks > 0).then(|| SlowestCall {
            number: self.number.max(1),
            at_ns: window.at_ns(self.begin),
            text: (!self.text.is_empty()).then(|| String::from_utf8_lossy(&self.text).into()),
        })
    }

    /// Renumbers it to follow this many earlier calls.
    pub fn come_after(&mut self, calls: u64) {
        self.number += calls;
    }
}

impl Merge for Slowest {
    fn merge(&mut self, other: Self) {
        if other.ticks > self.ticks {
            *self = other;
        }
    }
}
