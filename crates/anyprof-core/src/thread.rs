/// A thread, as one backend knows it.
#[derive(Debug, Default)]
pub struct Thread<S = ()> {
    /// Counts from 1, and is never reused.
    pub id: u32,
    /// The operating system's id.
    pub os_id: u32,
    /// The backend's own state for this thread.
    pub state: S,
}

/// Why [`Profiler::flush_thread`](crate::Profiler::flush_thread) is called, and on which thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadFlush {
    /// The thread itself asked.
    Own,
    /// Another thread asked, and makes this call while the owner is held outside the profiler.
    Visit,
    /// The thread is ending, and makes this call. Its zones have been closed.
    ThreadExit,
    /// Another thread is ending the process, and makes this call. Zones may still be open.
    ProcessExit,
}
