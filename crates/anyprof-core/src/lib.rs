//! The [`Profiler`] trait and the values that pass through it.
//!
//! Programs use these through the `anyprof` crate, which re-exports them.
#![no_std]
#![deny(unsafe_code)]

mod category;
mod color;
mod control;
mod event;
mod gpu;
pub mod limits;
mod now;
#[cfg(target_has_atomic = "64")]
mod pass;
mod profiler;
mod site;
mod span;
mod value;

pub use category::Category;
pub use color::Color;
pub use control::{Control, Facade, Flush, ProcessEvent};
pub use event::{Event, Level, LockStep, Memory, Note};
pub use gpu::{Gpu, GpuEvent, GpuTrack, Stream};
pub use now::Now;
#[cfg(target_has_atomic = "64")]
pub use pass::Pass;
pub use profiler::{OpenZone, Profiler, Thread};
pub use site::{Kind, Site, Unit};
pub use span::{End, Outcome, Parent, RangeId, Span, Token};
pub use value::Value;
