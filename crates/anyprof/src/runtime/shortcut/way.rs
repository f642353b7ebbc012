//! The pair of functions that every plain zone calls, which can change while the program runs.
#![allow(unsafe_code)]

use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::callsite::Callsite;
use crate::runtime::stack::Position;
use crate::runtime::threads::Local;

pub(super) struct Way {
    pub open: fn(&'static Callsite, &Local) -> Position,
    pub close: fn(Position, &Local),
}

pub(super) struct CurrentWay(AtomicPtr<Way>);

impl CurrentWay {
    pub const fn new(way: &'static Way) -> Self {
        Self(AtomicPtr::new(ptr::from_ref(way).cast_mut()))
    }

    #[inline(always)]
    pub fn get(&self) -> &'static Way {
        // SAFETY: only references that last for ever are stored, and nothing writes through them.
        unsafe { &*self.0.load(Acquire) }
    }

    pub fn set(&self, way: &'static Way) {
        self.0.store(ptr::from_ref(way).cast_mut(), Release);
    }
}
