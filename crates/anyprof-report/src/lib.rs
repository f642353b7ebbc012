//! The recorder's report: its contents, its saved form, and how it prints.
#![deny(unsafe_code)]

mod format;
mod migration;
mod model;
mod notices;
mod overhead;
mod plots;
mod render;
mod row;
pub mod table;
mod terminal;
pub mod text;
mod tree;
pub mod units;

pub use format::{FORMAT_VERSION, ReadError};
pub use model::{Cause, Ending, GpuStream, Holder, Lock, Log, NonFinite, Plot, Report, SlowFrame};
pub use notices::Notice;
pub use plots::peaks;
pub use row::{Amount, CpuTime, Estimate, Polls, Row, RowKind, SlowestCall, ThreadShare};
pub use tree::{Branch, Order, Tree, longest_first};
