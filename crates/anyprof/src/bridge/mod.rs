//! Turns `tracing` spans into zones and its events into logs.
//!
//! Each entry into a span is one zone, with the span's fields as its text. Crates that use
//! `profiling`, such as rapier, wgpu and egui, show up once the application turns on that crate's
//! `profile-with-tracing` feature.

#[cfg(feature = "_runtime")]
mod layer;
#[cfg(feature = "_runtime")]
mod subscriber;
#[cfg(feature = "_runtime")]
mod translate;

#[cfg(feature = "_runtime")]
pub(crate) use subscriber::interest_changed;

use crate::Error;

/// Makes anyprof the global `tracing` subscriber. Like an event, this starts the backends.
///
/// While nothing records, spans are disabled at their call sites. With no backend compiled in, this
/// does nothing.
///
/// ```
/// anyprof::bridge::install()?;
/// # Ok::<(), anyprof::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::SubscriberAlreadySet`]. Add [`layer`] to that subscriber instead.
pub fn install() -> Result<(), Error> {
    live!(subscriber::install(), Ok(()))
}

/// The bridge as a layer, for a program that has a subscriber of its own.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// tracing_subscriber::registry().with(anyprof::bridge::layer()).init();
/// ```
pub fn layer() -> Layer {
    Layer
}

/// The `tracing_subscriber` layer that [`layer`] makes.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Layer;

#[cfg(not(feature = "_runtime"))]
impl<S> tracing_subscriber::Layer<S> for Layer where
    S: tracing_core::Subscriber + for<'a> tracing_subscriber::registry::LookupSpan<'a>
{
}
