//! The recorder's report: its contents, its saved form, and how it prints.
#![forbid(unsafe_code)]

mod format;
mod model;
mod notices;
mod overhead;
mod plots;
mod render;
pub mod table;
pub mod text;
mod tree;
pub mod units;

pub use format::{FORMAT_VERSION, ReadError};
pub use model::{GpuStream, Log, NonFinite, Plot, Report, Row};
pub use notices::Notice;
pub use tree::{Branch, Tree};
