//! One row of the viewer's lock view.

use std::ptr::NonNull;

use tracy_client_sys as sys;

use super::layout::ITEM_BYTES;
use super::lifetime::Client;
use super::text::Source;
use crate::backlog;

/// The client replays the birth and the death of every lock to each later viewer, and never forgets
/// them. So a row is never ended, and its context never freed.
#[derive(Clone, Copy)]
pub(crate) enum Row {
    Mutex(Context<sys::__tracy_lockable_context_data>),
    RwLock(Context<sys::__tracy_shared_lockable_context_data>),
}

/// What the running client has made for a lock.
pub(crate) struct Context<T>(NonNull<T>);

impl<T> Clone for Context<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Context<T> {}

// SAFETY: the client changes a context only through atomics.
unsafe impl<T> Send for Context<T> {}

impl Row {
    pub fn announce(_: Client, source: &'static Source, has_readers: bool) -> Option<Self> {
        // SAFETY: the client exists, and `source` lasts for ever.
        Some(unsafe {
            if has_readers {
                Self::RwLock(Context(NonNull::new(sys::___tracy_announce_shared_lockable_ctx(
                    &source.0,
                ))?))
            } else {
                Self::Mutex(Context(NonNull::new(sys::___tracy_announce_lockable_ctx(&source.0))?))
            }
        })
    }

    /// Begins a use. If this returns false there is no viewer, and the use has no further steps.
    pub fn wait(self, is_reader: bool) -> bool {
        backlog::add(3 * ITEM_BYTES);
        // SAFETY: the client made the context, and neither is ever freed.
        0 != unsafe {
            match self {
                Self::Mutex(lock) => sys::___tracy_before_lock_lockable_ctx(lock.0.as_ptr()),
                Self::RwLock(lock) if is_reader => {
                    sys::___tracy_before_lock_shared_shared_lockable_ctx(lock.0.as_ptr())
                }
                Self::RwLock(lock) => {
                    sys::___tracy_before_lock_shared_lockable_ctx(lock.0.as_ptr())
                }
            }
        }
    }

    pub fn obtain(self, is_reader: bool) {
        // SAFETY: the client made the context, and these calls only read its id.
        unsafe {
            match self {
                Self::Mutex(lock) => sys::___tracy_after_lock_lockable_ctx(lock.0.as_ptr()),
                Self::RwLock(lock) if is_reader => {
                    sys::___tracy_after_lock_shared_shared_lockable_ctx(lock.0.as_ptr())
                }
                Self::RwLock(lock) => sys::___tracy_after_lock_shared_lockable_ctx(lock.0.as_ptr()),
            }
        }
    }

    pub fn release(self, is_reader: bool) {
        // SAFETY: the client made the context, and these calls leave it allocated.
        unsafe {
            match self {
                Self::Mutex(lock) => sys::___tracy_before_unlock_lockable_ctx(lock.0.as_ptr()),
                Self::RwLock(lock) if is_reader => {
                    sys::___tracy_before_unlock_shared_shared_lockable_ctx(lock.0.as_ptr())
                }
                Self::RwLock(lock) => {
                    sys::___tracy_before_unlock_shared_lockable_ctx(lock.0.as_ptr())
                }
            }
        }
    }
}
