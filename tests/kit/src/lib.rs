//! Runs programs under the real tools, and reads what the tools recorded.

pub mod nsys;
mod process;
mod timeline;
mod tools;
pub mod tracy;

pub use crate::process::{Finished, Program, Running, isolated};
pub use crate::timeline::{Message, Timeline, Zone};
pub use crate::tools::tool;
