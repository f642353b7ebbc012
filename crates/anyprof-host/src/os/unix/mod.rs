mod descriptor;
mod fence;
mod image;
mod signals;
mod threads;
mod write;

pub use descriptor::Guarded;
pub use fence::{can_fence_all_threads, fence_all_threads};
pub use image::{at_fork, at_python_exit, stay_loaded};
pub(crate) use signals::with_signals_blocked;
pub use signals::without_write_signals;
pub use threads::{
    at_thread_end, keeping_thread_name, other_threads_are_gone, thread_id, thread_name,
};
pub use write::{write_patiently, write_stderr};
