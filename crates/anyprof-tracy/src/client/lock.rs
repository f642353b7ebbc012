//! One row of the viewer's lock view.

use std::ptr::NonNull;

use tracy_client_sys as sys;

use super::items::{
    LockObtain, LockRelease, LockSharedObtain, LockSharedRelease, LockSharedWait, LockWait,
};
use super::lifetime::Client;
use super::serial_queue::send;
use super::text::Source;

/// The client replays the birth and the death of every lock to each later viewer, and never forgets
/// them. So a row is never ended, and its context never freed.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// A context for readers begins with a plain one, so the calls for writers take either.
    context: NonNull<sys::__tracy_lockable_context_data>,
    id: u32,
    has_readers: bool,
}

// SAFETY: the client changes a context only through atomics.
unsafe impl Send for Row {}

/// Who uses a lock.
#[derive(Clone, Copy)]
pub(crate) struct User {
    /// The system's id for the calling thread.
    pub thread: u32,
    pub is_reader: bool,
}

impl Row {
    /// A new row, for which the calling thread is waiting. `None` if there is no viewer.
    ///
    /// This first wait has to go through the C API, which ignores a row's releases until then.
    pub fn announce(
        _: Client,
        source: &'static Source,
        has_readers: bool,
        user: User,
    ) -> Option<Self> {
        // SAFETY: the client exists, and `source` lasts for ever. A context begins with its id.
        let (context, id) = unsafe {
            let context = NonNull::new(match has_readers {
                true => sys::___tracy_announce_shared_lockable_ctx(&source.0).cast(),
                false => sys::___tracy_announce_lockable_ctx(&source.0),
            })?;
            (context, context.cast().read())
        };
        let row = Self { context, id, has_readers };
        row.wait_by_call(user).then_some(row)
    }

    fn is_read_by(self, user: User) -> bool {
        self.has_readers && user.is_reader
    }

    fn wait_by_call(self, user: User) -> bool {
        let context = self.context.as_ptr();
        // SAFETY: the context is never freed, and is one for readers if a reader uses it.
        0 != unsafe {
            match self.is_read_by(user) {
                true => sys::___tracy_before_lock_shared_shared_lockable_ctx(context.cast()),
                false => sys::___tracy_before_lock_lockable_ctx(context),
            }
        }
    }

    pub fn wait(self, user @ User { thread, .. }: User) {
        let (id, call) = (self.id, || _ = self.wait_by_call(user));
        if self.is_read_by(user) {
            send(|time| LockSharedWait { thread, id, time }, call);
        } else {
            send(|time| LockWait { thread, id, time }, call);
        }
    }

    pub fn obtain(self, user @ User { thread, .. }: User) {
        let (id, context) = (self.id, self.context.as_ptr());
        if self.is_read_by(user) {
            // SAFETY: the context is one for readers, and is never freed.
            let call =
                || unsafe { sys::___tracy_after_lock_shared_shared_lockable_ctx(context.cast()) };
            send(|time| LockSharedObtain { thread, id, time }, call);
        } else {
            // SAFETY: the context is never freed.
            let call = || unsafe { sys::___tracy_after_lock_lockable_ctx(context) };
            send(|time| LockObtain { thread, id, time }, call);
        }
    }

    pub fn release(self, user @ User { thread, .. }: User) {
        let (id, context) = (self.id, self.context.as_ptr());
        if self.is_read_by(user) {
            // SAFETY: the context is one for readers, and this call leaves it allocated.
            let call = || unsafe {
                sys::___tracy_before_unlock_shared_shared_lockable_ctx(context.cast())
            };
            send(|time| LockSharedRelease { thread, id, time }, call);
        } else {
            // SAFETY: the context is never freed, and this call leaves it allocated.
            let call = || unsafe { sys::___tracy_before_unlock_lockable_ctx(context) };
            send(|time| LockRelease { id, time }, call);
        }
    }
}
