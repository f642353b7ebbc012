//! Runs programs under the real tools, and reads what the tools recorded.

mod process;
mod tools;

pub use crate::process::{Finished, Program, Running, isolated};
pub use crate::tools::tool;
