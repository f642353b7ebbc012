//! What a backend and the facade tell each other about the process as a whole.

use core::fmt;

/// A backend's handle on the facade, from [`Profiler::start`](crate::Profiler::start).
#[derive(Clone, Copy)]
pub struct Control {
    facade: &'static dyn Facade,
    backend: u8,
}

impl Control {
    /// A handle that passes each call to `facade`. A backend's own tests can supply one.
    pub const fn new(facade: &'static dyn Facade, backend: u8) -> Self {
        Self { facade, backend }
    }

    /// Starts or stops the flow of new events to this backend. Zones and ranges that it saw begin
    /// still end. While no backend is attached, an event costs one load and a branch.
    pub fn set_attached(self, attached: bool) {
        self.facade.set_attached(self.backend, attached);
    }

    /// Takes each thread's buffer and passes it to [`Profiler::collect`](crate::Profiler::collect).
    ///
    /// When this returns, every event that was under way has also finished. It does nothing inside
    /// one of the backend's own methods, so call it from a thread of your own or from the program.
    pub fn collect(self) {
        self.facade.collect(self.backend);
    }
}

impl fmt::Debug for Control {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Control").field("backend", &self.backend).finish_non_exhaustive()
    }
}

/// What stands behind a [`Control`]. `backend` is the number that the handle was made with.
pub trait Facade: Sync {
    /// See [`Control::set_attached`].
    fn set_attached(&self, backend: u8, attached: bool);

    /// See [`Control::collect`].
    fn collect(&self, backend: u8);
}

/// Why [`Profiler::flush`](crate::Profiler::flush) is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flush {
    /// The program called `flush`.
    Requested,
    /// The process is ending.
    Exit,
    /// The process is about to die of the signal with this name, such as `SIGINT`.
    Signal(&'static str),
}

impl Flush {
    /// Whether this is the last call that the backend gets.
    pub const fn is_last(self) -> bool {
        !matches!(self, Self::Requested)
    }
}

/// Something that happens to the whole process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ProcessEvent {
    /// The program has paused recording, with `set_enabled(false)`.
    Paused,
    /// It has resumed.
    Resumed,
    /// This thread is about to fork. A backend may wait until its tool can be forked safely.
    BeforeFork,
    /// This is the child of a fork, which gets no further calls. Other threads' locks may be held
    /// for ever here, so do only what a signal handler may do, such as closing a socket.
    InForkedChild,
}
