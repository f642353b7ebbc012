//! The [`Profiler`] trait and the values that pass through it.
//!
//! Programs use these through the `anyprof` crate, which re-exports them.
#![no_std]
#![forbid(unsafe_code)]

mod category;
mod color;
mod config;
mod event;
mod gpu;
pub mod limits;
mod profiler;
mod site;
mod thread;
mod value;

pub use category::Category;
pub use color::Color;
pub use config::{Backend, Config};
pub use event::{Event, Level, Memory, RangeId, Span};
pub use gpu::{GpuEvent, GpuTrack};
pub use profiler::{Flush, Profiler};
pub use site::{Kind, Site, Unit};
pub use thread::{Thread, ThreadFlush};
pub use value::Value;
