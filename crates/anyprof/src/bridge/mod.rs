//! Turns `tracing` spans into zones and its events into logs.
//!
//! Each entry into a span is one zone, with the span's fields as its text. A span that is entered
//! again and again, as that of an `#[instrument] async fn` is, also counts as one future.
//!
//! Crates that use `profiling`, such as rapier, wgpu and egui, show up once the application turns on
//! that crate's `profile-with-tracing` feature.

cfg_if::cfg_if! {
    if #[cfg(feature = "_runtime")] {
        mod events;
        mod fields;
        mod interest;
        mod layer;
        mod logger;
        mod pool;
        mod sites;
        mod spans;
        mod subscriber;
    } else {
        use {log as _, tracing as _};

        impl<S: Subscriber> tracing_subscriber::Layer<S> for Spans {}

        impl<S> tracing_subscriber::layer::Filter<S> for Recorded {
            fn enabled(
                &self,
                _: &tracing_core::Metadata<'_>,
                _: &tracing_subscriber::layer::Context<'_, S>,
            ) -> bool {
                false
            }

            fn callsite_enabled(&self, _: &tracing_core::Metadata<'_>) -> tracing_core::Interest {
                tracing_core::Interest::never()
            }

            fn max_level_hint(&self) -> Option<tracing_core::LevelFilter> {
                Some(tracing_core::LevelFilter::OFF)
            }
        }
    }
}

use tracing_core::Subscriber;
use tracing_subscriber::filter::Filtered;
use tracing_subscriber::registry::LookupSpan;

use crate::error::Error;

/// Makes anyprof the global `tracing` subscriber. Like an event, this starts the backends.
///
/// While nothing records, spans are disabled at their call sites. Events that `tracing` has been
/// passing to the `log` crate go on reaching it. With no backend compiled in, this does nothing.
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
/// It enables a span or an event only while a backend records it. Give the program's filter to the
/// layer that prints, as here. A filter that is a layer itself hides spans from the profile too.
///
/// ```
/// use tracing_subscriber::{filter::LevelFilter, prelude::*};
/// # let printer = tracing_subscriber::layer::Identity::new();
///
/// tracing_subscriber::registry()
///     .with(printer.with_filter(LevelFilter::INFO))
///     .with(anyprof::bridge::layer())
///     .init();
/// ```
pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> Layer<S> {
    Filtered::new(Spans, Recorded)
}

/// Names each span that is called `span` after the value of its field `field`.
///
/// Bevy, for one, wraps every system in a span `system{name=…}`, and they would all share a row.
/// Call this before the first such span.
///
/// ```
/// anyprof::bridge::name_after_field("system", "name");
/// ```
pub fn name_after_field(span: &'static str, field: &'static str) {
    live!(sites::name_after_field(span, field));
}

/// The `tracing_subscriber` layer that [`layer`] makes.
pub type Layer<S> = Filtered<Spans, Recorded, S>;

/// The part of a [`Layer`] that passes spans and events on.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Spans;

/// The part of a [`Layer`] that says which spans and events are wanted.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Recorded;
