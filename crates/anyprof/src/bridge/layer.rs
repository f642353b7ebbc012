//! The bridge as a layer. It never disables a span, since other layers may want it.

use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Event, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

use super::{Layer, translate};
use crate::callsite::Callsite;
use crate::runtime::{gate, sites};

/// What the registry keeps with a recorded span.
struct Bridged {
    callsite: &'static Callsite,
    fields: String,
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Layer {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if gate::is_open()
            && let Some(callsite) = translate::span_callsite(attributes)
            && sites::is_kept(callsite)
            && let Some(span) = context.span(id)
        {
            let owned = |text: &str| anyprof_host::as_internal(|| text.to_owned());
            let fields = translate::with_span_fields(attributes, owned);
            anyprof_host::as_internal(|| {
                span.extensions_mut().replace(Bridged { callsite, fields })
            });
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        let Some(span) = context.span(id).filter(|_| gate::is_open()) else { return };
        let add = |text: &str| {
            if let Some(bridged) = span.extensions_mut().get_mut::<Bridged>() {
                translate::add_fields(id, &mut bridged.fields, text);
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
            && let Some(bridged) = span.extensions().get::<Bridged>()
        {
            translate::enter(id, bridged.callsite, &bridged.fields);
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        translate::exit(id);
    }
}
