//! What the facade keeps for each thread, and the two ways to it: the thread's own, which is fast,
//! and a visitor's.

mod list;
mod local;
mod owner_lock;
mod passing;
mod state;

pub(crate) use list::visit;
pub(crate) use local::{
    Inside, Local, abandon_own, enter, enter_existing, explain_lost_event, interrupted_own,
    is_inside_backend, is_inside_profiler, local, note_exiting_thread, retire_own, suspended,
};
pub(crate) use owner_lock::Patience;
pub(crate) use state::ThreadState;
