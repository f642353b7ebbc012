//! Locks that tell the profiler how long threads wait for them, and who holds them up.
//!
//! They have the API of [`std::sync`], and `named` beside `new`. With no backend they are std's own
//! code. A lock without a name is known by the file and the line where it was made.
//!
//! ```
//! use anyprof::sync::Mutex;
//!
//! static CACHE: Mutex<Vec<u64>> = Mutex::named("cache", Vec::new());
//!
//! CACHE.lock().unwrap().push(1);
//! ```

mod condvar;
#[macro_use]
mod shared;
mod mutex;
mod rw_lock;

pub use std::sync::{LockResult, PoisonError, TryLockError, TryLockResult, WaitTimeoutResult};

pub use condvar::Condvar;
pub use mutex::{Mutex, MutexGuard};
pub use rw_lock::{RwLock, RwLockReadGuard, RwLockWriteGuard};
