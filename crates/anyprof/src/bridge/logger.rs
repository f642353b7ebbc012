//! With its feature `log`, `tracing` passes events to the `log` crate until the program has a
//! subscriber. Ours must not silence those logs, so it passes them on in its place.

use std::cell::Cell;
use std::fmt;
use std::mem::DropGuard;

use tracing_core::{Event, Field, Level, Metadata};

thread_local!(static IS_PASSING_ON: Cell<bool> = const { Cell::new(false) });

/// Whether `tracing` passes its events to `log` at this moment. The macro is not in its manual, but
/// `#[instrument]` expands to it, so it cannot go away.
pub(super) fn tracing_feeds_log() -> bool {
    tracing::if_log_enabled!(Level::ERROR, { true } else { false })
}

fn log_metadata<'a>(metadata: &Metadata<'a>) -> log::Metadata<'a> {
    let level = match *metadata.level() {
        Level::TRACE => log::Level::Trace,
        Level::DEBUG => log::Level::Debug,
        Level::INFO => log::Level::Info,
        Level::WARN => log::Level::Warn,
        Level::ERROR => log::Level::Error,
    };
    log::Metadata::builder().level(level).target(metadata.target()).build()
}

pub(super) fn wants(metadata: &Metadata<'_>) -> bool {
    let metadata = log_metadata(metadata);
    metadata.level() <= log::STATIC_MAX_LEVEL.min(log::max_level())
        && !is_passing_on()
        && log::logger().enabled(&metadata)
}

/// A logger may turn each record into an event again, which must not go round for ever.
pub(super) fn is_passing_on() -> bool {
    IS_PASSING_ON.get()
}

pub(super) fn pass_on(event: &Event<'_>) {
    let _done = DropGuard::new(IS_PASSING_ON.replace(true), |before| IS_PASSING_ON.set(before));
    let text = fmt::from_fn(|f| {
        let (mut result, mut separator) = (Ok(()), "");
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let written = match field.name() {
                "message" => write!(f, "{separator}{value:?}"),
                name => write!(f, "{separator}{name}={value:?}"),
            };
            (result, separator) = (result.and(written), " ");
        });
        result
    });
    let metadata = event.metadata();
    log::logger().log(
        &log::Record::builder()
            .metadata(log_metadata(metadata))
            .module_path_static(metadata.module_path())
            .file_static(metadata.file())
            .line(metadata.line())
            .args(format_args!("{text}"))
            .build(),
    );
}
