//! Turns the entries into a span into zones. The subscriber and the layer share all of this, and
//! differ only in where they keep a span's state.

use anyprof_core::{Note, Now, Outcome, limits};
use anyprof_host::{as_internal, clock};
use tracing_core::span::{Attributes, Id, Record};

use super::sites::{self, BridgedSite};
use super::{fields, interest};
use crate::callsite::{Callsite, Naming, Verdict};
use crate::runtime::backends::{Opening, SiteEntry, Tokens, Under};
use crate::runtime::futures::Life;
use crate::runtime::sites::{is_kept, kept};
use crate::runtime::{gate, shortcut, text, threads, variants, zones};

/// What is kept for a span that has fields or may be a future. Other spans need nothing.
#[derive(Default)]
pub(super) struct SpanState {
    origin: Option<Origin>,
    fields: String,
    entries: u32,
    /// In ticks, while the site's habit is unknown.
    first_entry: Option<u64>,
    life: Option<Life>,
}

#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub site: &'static BridgedSite,
    /// The site's own, or its variant for the span's name.
    callsite: &'static Callsite,
}

/// A lock on a [`SpanState`], which is never held while a backend runs.
pub(super) trait StateLock {
    fn with<R>(&self, change: impl FnOnce(&mut SpanState) -> R) -> Option<R>;
}

/// The site of a new span, unless it is muted or nothing records.
#[inline(always)]
pub(super) fn kept_site(span: &Attributes<'_>) -> Option<&'static BridgedSite> {
    let site = gate::is_open().then(|| sites::of_span(span))??;
    let was_unregistered = site.callsite.verdict() == Verdict::Unregistered;
    if is_kept(&site.callsite) {
        return Some(site);
    }
    if was_unregistered && site.callsite.verdict() == Verdict::Muted {
        interest::ask_again_soon();
    }
    None
}

#[inline(always)]
pub(super) fn needs_state(site: &BridgedSite) -> bool {
    site.has_fields || !site.habit.is_plain()
}

/// Formats a new span's fields, and then calls `store` with a way to fill in a state.
pub(super) fn new_state<R>(
    site: &'static BridgedSite,
    span: &Attributes<'_>,
    store: impl FnOnce(&dyn Fn(&mut SpanState)) -> R,
) -> R {
    let named =
        |name: &str| (!name.is_empty()).then(|| variants::with_name(&site.callsite, name))?;
    let callsite = site.naming_field.filter(|_| site.callsite.naming == Naming::Expression);
    let callsite =
        callsite.and_then(|field| fields::with_value(|it| span.record(it), field, named));
    let origin = Some(Origin { site, callsite: callsite.unwrap_or(&site.callsite) });
    fields::with_text(
        |fields| span.record(fields),
        &|name| Some(name) != site.naming_field,
        |text| {
            store(&|state| {
                (state.origin, state.entries, state.first_entry) = (origin, 0, None);
                state.fields.clear();
                state.add_fields(text);
            })
        },
    )
}

impl SpanState {
    pub fn origin(&self) -> Option<Origin> {
        self.origin
    }

    fn add_fields(&mut self, text: &str) {
        let separator = if self.fields.is_empty() { "" } else { " " };
        let length = self.fields.len() + separator.len() + text.len();
        if length > self.fields.capacity() && length <= limits::TEXT_BYTES {
            as_internal(|| self.fields.reserve(length));
        }
        if length <= limits::TEXT_BYTES {
            self.fields.extend([separator, text]);
        }
    }

    /// The span is gone. The caller ends the life that this returns, once it has let go of the lock.
    pub fn close(&mut self) -> Option<Life> {
        if let Some(Origin { site, .. }) = self.origin.take().filter(|_| self.entries == 1) {
            site.habit.note_entered_once();
        }
        self.life.take()
    }
}

pub(super) fn end_life(life: Option<Life>) {
    if let Some(life) = life
        && let Some(mut thread) = threads::enter()
    {
        life.end(&mut thread, Outcome::Unknown, &clock::now());
    }
}

/// Keeps fields that were recorded late for the span's next entries, and shows them in this one.
pub(super) fn record(id: &Id, state: &impl StateLock, values: &Record<'_>) {
    let add = |text: &str| {
        if !text.is_empty()
            && state.with(|state| state.add_fields(text)).is_some()
            && zones::innermost_is_recorded()
            && innermost_zones_span() == Some(id.into_u64())
        {
            zones::add(Note::Text(text));
        }
    };
    fields::with_text(|fields| values.record(fields), &|_| true, add);
}

fn innermost_zones_span() -> Option<u64> {
    Some(threads::enter_existing()?.zones.innermost()?.span)
}

/// The innermost span that this thread has entered while something records.
pub(super) fn current() -> Option<Id> {
    let mut thread = threads::enter_existing()?;
    Some(Id::from_u64(thread.zones.open().iter().rfind(|frame| frame.span != 0)?.span))
}

/// Enters a span that has no state.
#[inline(always)]
pub(super) fn enter_plain(id: &Id, site: &'static BridgedSite) {
    if let Some(entry) = kept(&site.callsite) {
        shortcut::open_for_span(entry, id.into_u64());
    }
}

pub(super) fn enter(id: &Id, state: &impl StateLock) {
    let mut fields = text::Buffer::new();
    let entered = state.with(|state| {
        fields.push(&state.fields);
        state.entries = state.entries.saturating_add(1);
        let Origin { site, callsite } = state.origin?;
        if state.entries == 1 && !site.habit.is_plain() && !site.habit.is_future() {
            state.first_entry = Some(clock::ticks());
        }
        if state.entries == 2 {
            site.habit.note_entered_again();
        }
        let future = state.life.as_ref().map(|life| *life.tokens());
        Some((callsite, site.habit.is_future(), state.first_entry, future))
    });
    let Some((callsite, is_future, first_entry, future)) = entered.flatten() else { return };
    let Some(entry) = kept(callsite) else { return };
    let future = future.or_else(|| is_future.then(|| begin_life(entry, first_entry, state))?);
    let under = future.as_ref().map_or(Under::Enclosing, Under::Future);
    text::with_buffered(&fields, |fields| {
        zones::open_for_span(&Opening { under, ..Opening::plain(entry) }, id.into_u64(), fields);
    });
}

fn begin_life(
    entry: &'static SiteEntry,
    first_entry: Option<u64>,
    state: &impl StateLock,
) -> Option<Tokens> {
    let life = Life::begin(
        &mut threads::enter()?,
        &Opening::plain(entry),
        &first_entry.map_or_else(clock::now, Now::at),
    );
    let tokens = *life.tokens();
    // Another thread may have entered the span at the same moment.
    end_life(state.with(|state| state.life.replace(life)).flatten());
    Some(tokens)
}

#[inline(always)]
pub(super) fn exit(id: &Id) {
    shortcut::close_for_span(id.into_u64());
}
