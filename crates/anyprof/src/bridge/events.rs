//! Turns an event into a log or a frame boundary.

use anyprof_core::{Category, Kind, Level};
use tracing_core::{Event, Metadata};

use super::{fields, sites};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;
use crate::runtime::sites::is_kept;
use crate::runtime::{clean, instants, variants};

pub(super) fn level(metadata: &Metadata<'_>) -> Level {
    match *metadata.level() {
        tracing_core::Level::TRACE => Level::Trace,
        tracing_core::Level::DEBUG => Level::Debug,
        tracing_core::Level::INFO => Level::Info,
        tracing_core::Level::WARN => Level::Warn,
        tracing_core::Level::ERROR => Level::Error,
    }
}

/// `tracing-log` passes all records of one level through one call site, with their own in fields.
pub(super) fn is_log_record(metadata: &Metadata<'_>) -> bool {
    metadata.target() == "log" && metadata.fields().field("log.target").is_some()
}

pub(super) fn record(event: &Event<'_>) {
    let metadata = event.metadata();
    let is_log_record = is_log_record(metadata);
    let callsite = match is_log_record {
        true => site_of_log_record(event),
        false => sites::of_event(metadata).map(|site| &site.callsite),
    };
    let Some(callsite) = callsite.filter(|callsite| is_kept(callsite)) else { return };
    if callsite.declared.kind == Kind::Frame {
        return instants::frame(callsite, Text::Site);
    }
    fields::with_text(
        |fields| event.record(fields),
        &|name| !(is_log_record && name.starts_with("log.")),
        |text| instants::log_clean(callsite, Style::NONE.level(level(metadata)), text),
    );
}

fn site_of_log_record(event: &Event<'_>) -> Option<&'static Callsite> {
    static LOG_RECORDS: Callsite = Callsite::new(Kind::Log, "", "", 0, || "");
    fn with<R>(event: &Event<'_>, field: &str, then: impl FnOnce(&str) -> R) -> R {
        fields::with_value(|fields| event.record(fields), field, then)
    }
    let line = with(event, "log.line", |line| line.parse().unwrap_or(0));
    let describe = |site: &mut anyprof_core::Site, target: &str| {
        let target = clean::lasting_name(target);
        let module = with(event, "log.module_path", clean::lasting_name);
        site.module = if module.is_empty() { target } else { module };
        site.category = (target != site.module).then(|| Category::named(target));
        site.name = "log record";
    };
    with(event, "log.target", |target| {
        with(event, "log.file", |file| {
            variants::at_place(&LOG_RECORDS, (target, file, line), |site| describe(site, target))
        })
    })
}
