//! The life of the client's data for one thread.
//!
//! The client sets it up on first use, as a C++ thread-local. When that is destroyed, the thread's
//! queue goes to the next new thread, and a late event would corrupt it.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::sync::Mutex;

use anyprof_host::{as_internal, lock, os};
use tracy_client_sys as sys;

use super::lifetime::Client;
use super::{queue, text};
use crate::backlog;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Unknown,
    Introduced,
    Ended,
}

/// Is dropped just before the client's thread-local, since it is first used just after that.
struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        STAGE.set(Stage::Ended);
        queue::close();
        backlog::settle();
    }
}

thread_local! {
    static STAGE: Cell<Stage> = const { Cell::new(Stage::Unknown) };
    static FAREWELL: Farewell = const { Farewell };
    static NAME: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Proves that the client exists, and that its data for the calling thread is alive.
#[derive(Clone, Copy)]
pub(crate) struct KnownThread(PhantomData<*const ()>);

impl KnownThread {
    /// `None` before the client has started, and late in the thread's teardown.
    #[inline]
    pub fn get() -> Option<Self> {
        if STAGE.get() == Stage::Unknown {
            introduce();
        }
        (STAGE.get() == Stage::Introduced).then_some(Self(PhantomData))
    }
}

#[cold]
fn introduce() {
    // Tracy's allocator maps each thread's heap under a spin lock. With more threads than cores,
    // those that start together would spin for minutes; here they sleep.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let Some(client) = Client::running() else { return };
    as_internal(|| {
        let _turn = lock(&ONE_AT_A_TIME);
        // SAFETY: `FAREWELL` closes the queue. Thread-locals are destroyed in the reverse order of
        // their first use, so it goes before the client's.
        unsafe { queue::open(client) };
        FAREWELL.with(|_| STAGE.set(Stage::Introduced));
        send_name(client);
    });
}

/// Names the calling thread, now or when the client has started.
pub(crate) fn set_name(name: &str) {
    // The client keeps every name that it is given.
    let is_new = NAME.try_with(|kept| kept.replace(Some(name.into())).as_deref() != Some(name));
    if let (Ok(true), Stage::Introduced, Some(client)) = (is_new, STAGE.get(), Client::running()) {
        send_name(client);
    }
}

fn send_name(_: Client) {
    if let Ok(Some(name)) = NAME.try_with(|name| name.borrow().as_deref().map(text::c_string)) {
        // SAFETY: the client exists, and copies the name, which ends in a NUL.
        os::keeping_thread_name(|| unsafe { sys::___tracy_set_thread_name(name.as_ptr()) });
    }
}
