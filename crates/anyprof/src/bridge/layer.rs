//! The bridge as a layer with a filter of its own, so that other layers get what they would without it.

use anyprof_host::as_internal;
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Dispatch, Event, Interest, LevelFilter, Metadata, Subscriber};
use tracing_subscriber::layer::{Context, Filter, Layer};
use tracing_subscriber::registry::{LookupSpan, SpanRef};

use super::spans::{self, SpanState, StateLock};
use super::{Recorded, Spans, events, interest, sites};
use crate::runtime::gate;

impl<S> Filter<S> for Recorded {
    fn callsite_enabled(&self, metadata: &'static Metadata<'static>) -> Interest {
        interest::of_callsite(metadata)
    }

    fn enabled(&self, metadata: &Metadata<'_>, _: &Context<'_, S>) -> bool {
        interest::is_wanted_now(metadata)
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(interest::most_verbose_level())
    }
}

impl<'a, S: LookupSpan<'a>> StateLock for SpanRef<'a, S> {
    fn with<R>(&self, change: impl FnOnce(&mut SpanState) -> R) -> Option<R> {
        self.extensions_mut().get_mut().map(change)
    }
}

/// The span, if it may have a state.
fn stateful<'a, S: Subscriber + for<'b> LookupSpan<'b>>(
    id: &Id,
    context: &'a Context<'_, S>,
) -> Option<SpanRef<'a, S>> {
    context.span(id).filter(|span| sites::known(span.metadata()).is_some_and(spans::needs_state))
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Spans {
    fn on_register_dispatch(&self, dispatch: &Dispatch) {
        interest::follow(dispatch);
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        if let Some(site) = spans::kept_site(attributes).filter(|site| spans::needs_state(site))
            && let Some(span) = context.span(id)
        {
            spans::new_state(site, attributes, |fill_in| {
                as_internal(|| {
                    let mut state = SpanState::default();
                    fill_in(&mut state);
                    span.extensions_mut().replace(state);
                });
            });
        }
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        if let Some(span) = stateful(id, &context) {
            spans::record(id, &span, values);
        }
    }

    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        if interest::is_wanted_now(event.metadata()) {
            events::record(event);
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if gate::is_open()
            && let Some(span) = context.span(id)
            && let Some(site) = sites::known(span.metadata())
        {
            match spans::needs_state(site) && span.with(|_| ()).is_some() {
                true => spans::enter(id, &span),
                false => spans::enter_plain(id, site),
            }
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        spans::exit(id);
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        spans::end_life(stateful(&id, &context).and_then(|span| span.with(SpanState::close)?));
    }
}
