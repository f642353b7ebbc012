#![allow(unsafe_code)]

use core::alloc::{GlobalAlloc, Layout};

use anyprof_core::Memory;

/// Wraps a global allocator, to feed Tracy's memory view and the report's bytes per zone.
///
/// It reports nothing until the first other event has started the backends.
///
/// ```
/// use std::alloc::System;
///
/// #[global_allocator]
/// static ALLOCATOR: anyprof::ProfiledAllocator<System> = anyprof::ProfiledAllocator::new(System);
/// ```
#[derive(Debug, Default)]
pub struct ProfiledAllocator<A>(A);

impl<A> ProfiledAllocator<A> {
    /// Wraps `allocator`.
    pub const fn new(allocator: A) -> Self {
        Self(allocator)
    }
}

#[inline(always)]
fn note(memory: Memory) {
    live!(if crate::runtime::gate::is_open() {
        crate::runtime::instants::memory(memory);
    });
}

#[inline(always)]
fn allocated(block: *mut u8, bytes: usize) -> *mut u8 {
    if !block.is_null() {
        note(Memory::Alloc { address: block.addr(), bytes });
    }
    block
}

// SAFETY: each call goes to `A` unchanged and its result comes back unchanged. `note` does not
// unwind, and skips the allocations that it causes itself.
unsafe impl<A: GlobalAlloc> GlobalAlloc for ProfiledAllocator<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are the ones that `A` needs.
        allocated(unsafe { self.0.alloc(layout) }, layout.size())
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as in `alloc`.
        allocated(unsafe { self.0.alloc_zeroed(layout) }, layout.size())
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // First, since another thread may get this address the moment it is free.
        note(Memory::Free { address: block.addr() });
        // SAFETY: as in `alloc`.
        unsafe { self.0.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        note(Memory::Free { address: block.addr() });
        // SAFETY: as in `alloc`.
        let moved = unsafe { self.0.realloc(block, layout, bytes) };
        if moved.is_null() {
            allocated(block, layout.size());
        }
        allocated(moved, bytes)
    }
}
