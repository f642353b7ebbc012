//! The bridge as a layer. It never disables a span, since other layers may want it.

use anyprof_host::as_internal;
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::{Layer, translate};
use crate::runtime::{gate, sites};

/// The text that the registry keeps with a span. Storing it costs more than a zone, so a span
/// without fields has none.
struct FieldText(String);

impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Layer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if gate::is_open()
            && translate::span_callsite(attributes).is_some_and(sites::is_kept)
            && translate::has_fields(attributes.metadata())
            && let Some(span) = context.span(id)
        {
            translate::with_span_fields(attributes, |text| {
                as_internal(|| span.extensions_mut().replace(FieldText(text.to_owned())))
            });
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let Some(span) = context.span(id).filter(|_| gate::is_open()) else { return };
        let add = |text: &str| {
            if let Some(FieldText(fields)) = span.extensions_mut().get_mut() {
                translate::add_fields(id, fields, text);
            }
        };
        translate::with_fields(false, |fields| values.record(fields), add);
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if gate::is_open() {
            translate::event(event);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if gate::is_open()
            && let Some(span) = context.span(id)
            && let Some(callsite) = translate::known_callsite(span.metadata())
        {
            let extensions = translate::has_fields(span.metadata()).then(|| span.extensions());
            let fields = extensions.as_ref().and_then(|extensions| extensions.get());
            translate::enter(id, callsite, fields.map_or("", |FieldText(text)| text));
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        translate::exit(id);
    }
}
