//! The files that a run leaves behind.
//!
//! The user gives a *pattern*, such as `run-%p.json`. It leads either to a *stream* (a pipe, a
//! device or one of the program's own descriptors), which is only ever added to, or to a file. A
//! file is first *claimed*, so that no two processes write the same one, and so that what an earlier
//! run left there is gone before this one can fail.
//!
//! A [`WholeFile`] is replaced in one step, and a [`GrowingFile`] is written as the program runs.

mod claim;
mod earlier;
mod growing;
mod owner;
mod path;
mod report;
mod stream;
mod whole;

pub use growing::GrowingFile;
pub use path::{host, program};
pub use report::ReportFile;
pub use stream::Patience;
pub use whole::{WholeFile, save_as};
