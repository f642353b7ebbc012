//! The bridge as the global subscriber, which needs no registry of spans.

use std::num::NonZeroU64;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{LazyLock, Mutex};

use anyprof_host::{PerSite, as_internal, lock};
use sharded_slab::{Clear, Pool};
use tracing_core::span::{Attributes, Current, Id, Record};
use tracing_core::{Dispatch, Event, Interest, LevelFilter, Metadata, Subscriber, dispatcher};

use super::translate;
use crate::Error;
use crate::callsite::Callsite;
use crate::runtime::{gate, lifecycle, sites};

static INSTALLED: AtomicBool = AtomicBool::new(false);
static CALLSITES: PerSite<Origin> = PerSite::new();
static WITH_FIELDS: LazyLock<Pool<SpanWithFields>> = LazyLock::new(Pool::new);

pub(super) fn install() -> Result<(), Error> {
    // Now, since start-up rebuilds the interest cache and must not do that from inside a span.
    lifecycle::ensure_started();
    dispatcher::set_global_default(Dispatch::new(Bridge))
        .map_err(|_| Error::SubscriberAlreadySet)?;
    INSTALLED.store(true, Relaxed);
    interest_changed();
    Ok(())
}

/// Has `tracing` ask again which call sites are wanted.
pub(crate) fn interest_changed() {
    // One at a time, so that an older answer cannot overwrite a newer one.
    static REBUILDING: Mutex<()> = Mutex::new(());
    if INSTALLED.load(Relaxed) {
        let _rebuilding = lock(&REBUILDING);
        tracing_core::callsite::rebuild_interest_cache();
    }
}

/// A span's call site, as we and as `tracing` know it.
type Origin = (&'static Callsite, &'static Metadata<'static>);

/// What a span's id stands for. Most spans have no fields, and then nothing is stored.
#[derive(Clone, Copy)]
enum Handle {
    Site(u32),
    Pooled(usize),
    Muted,
}

impl Handle {
    #[inline]
    fn id(self) -> Id {
        let bits = match self {
            Self::Site(id) => (u64::from(id) + 1) << 1,
            Self::Pooled(key) => (key as u64) << 1 | 1,
            Self::Muted => 1 << 40,
        };
        // `Id::from_u64` is a call.
        Id::from_non_zero_u64(NonZeroU64::new(bits).unwrap_or(NonZeroU64::MAX))
    }

    #[inline]
    fn of(span: &Id) -> Self {
        match span.into_u64() {
            id if id & 1 == 1 => Self::Pooled((id >> 1) as usize),
            id => u32::try_from((id >> 1) - 1).map_or(Self::Muted, Self::Site),
        }
    }
}

#[derive(Default)]
struct SpanWithFields {
    origin: Option<Origin>,
    clones: AtomicUsize,
    fields: Mutex<String>,
}

impl Clear for SpanWithFields {
    fn clear(&mut self) {
        self.fields.get_mut().map(String::clear).unwrap_or_default();
    }
}

fn pooled(span: &Id) -> Option<sharded_slab::pool::Ref<'static, SpanWithFields>> {
    match Handle::of(span) {
        Handle::Pooled(key) => WITH_FIELDS.get(key),
        _ => None,
    }
}

struct Bridge;

impl Subscriber for Bridge {
    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        let is_muted = translate::known_callsite(metadata).is_some_and(sites::is_muted);
        if is_muted { Interest::never() } else { Interest::always() }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(if gate::is_open() { LevelFilter::TRACE } else { LevelFilter::OFF })
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        gate::is_open()
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let callsite = gate::is_open().then(|| translate::span_callsite(span)).flatten();
        let Some(callsite) = callsite else { return Handle::Muted.id() };
        let was_muted = sites::is_muted(callsite);
        if !sites::is_kept(callsite) {
            if !was_muted && sites::is_muted(callsite) {
                interest_changed();
            }
            return Handle::Muted.id();
        }
        let origin = (callsite, span.metadata());
        if !translate::has_fields(span.metadata()) {
            let site = sites::site(callsite);
            CALLSITES.get_or_init(site, || origin);
            return Handle::Site(site.id).id();
        }
        let key = translate::with_span_fields(span, |text| {
            as_internal(|| {
                WITH_FIELDS.create_with(|span| {
                    span.origin = Some(origin);
                    *span.clones.get_mut() = 1;
                    span.fields.get_mut().map(|fields| fields.push_str(text)).unwrap_or_default();
                })
            })
        });
        key.map_or(Handle::Muted, Handle::Pooled).id()
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        if let Some(span) = pooled(id) {
            let add = |text: &str| translate::add_fields(id, &mut lock(&span.fields), text);
            translate::with_fields(false, |fields| values.record(fields), add);
        }
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, event: &Event<'_>) {
        if gate::is_open() {
            translate::event(event);
        }
    }

    fn enter(&self, id: &Id) {
        if !gate::is_open() {
            return;
        }
        if let Handle::Site(site) = Handle::of(id) {
            if let Some((callsite, _)) = CALLSITES.get(site) {
                translate::enter(id, callsite, "");
            }
        } else if let Some(span) = pooled(id)
            && let Some((callsite, _)) = span.origin
        {
            translate::enter(id, callsite, &lock(&span.fields));
        }
    }

    fn exit(&self, id: &Id) {
        translate::exit(id);
    }

    fn current_span(&self) -> Current {
        let current = translate::innermost_span().and_then(|id| {
            let (_, metadata) = match Handle::of(&id) {
                Handle::Site(site) => *CALLSITES.get(site)?,
                _ => pooled(&id)?.origin?,
            };
            Some(Current::new(id, metadata))
        });
        current.unwrap_or_else(Current::none)
    }

    fn clone_span(&self, id: &Id) -> Id {
        if let Some(span) = pooled(id) {
            span.clones.fetch_add(1, Relaxed);
        }
        id.clone()
    }

    fn try_close(&self, id: Id) -> bool {
        let Handle::Pooled(key) = Handle::of(&id) else { return false };
        let is_last =
            WITH_FIELDS.get(key).is_some_and(|span| span.clones.fetch_sub(1, AcqRel) == 1);
        is_last && WITH_FIELDS.clear(key)
    }
}
