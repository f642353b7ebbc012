//! Stores each backend's state, and makes the calls to its [`Profiler`](anyprof_core::Profiler).
//!
//! Each backend has an index. The built-in ones come first, and their types are known here, so their
//! state lies in plain fields and their calls are inlined. The user's own follow, behind `dyn`.
//! Apart from where the state lies, the same code serves both.

#[macro_use]
mod layout;
#[cfg(feature = "custom")]
mod boxed;
#[cfg(feature = "custom")]
mod erased;
mod opening;
#[cfg(feature = "custom")]
pub(crate) mod outside;
mod passes;
pub(crate) mod process;
mod set;
#[macro_use]
mod seats;
mod seat;
mod stored;

pub(crate) use layout::{BuiltIn, MOST_BACKENDS};
pub(crate) use opening::{Opening, Tokens, Under};
pub(crate) use passes::{Passes, Pocket};
pub(crate) use seat::{AnySeat, Parcel, Taking};
pub(crate) use seats::Seats;
pub(crate) use set::Set;
pub(crate) use stored::{Frame, SiteEntry};
