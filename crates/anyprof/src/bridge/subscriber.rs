//! The bridge as the global subscriber, which needs no registry of spans.

use std::num::NonZeroU64;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use tracing_core::span::{Attributes, Current, Id, Record};
use tracing_core::{Dispatch, Event, Interest, LevelFilter, Metadata, Subscriber, dispatcher};

use super::pool::Key;
use super::spans::{self, StateLock};
use super::{events, interest, logger, sites};
use crate::error::Error;
use crate::runtime::{gate, start};

/// Whether the program's events would go to the `log` crate if this subscriber did not exist.
static STANDS_IN_FOR_LOG: AtomicBool = AtomicBool::new(false);

pub(super) fn install() -> Result<(), Error> {
    start::ensure_started();
    let fed_log = logger::tracing_feeds_log();
    let installed = dispatcher::set_global_default(Dispatch::new(Bridge));
    // With its feature `log-always`, `tracing` goes on by itself.
    if installed.is_ok() && fed_log && !logger::tracing_feeds_log() {
        STANDS_IN_FOR_LOG.store(true, Relaxed);
    }
    // Also after a failure, since the call sites have had the answers of a bridge that is now gone.
    tracing_core::callsite::rebuild_interest_cache();
    installed.map_err(|_| Error::SubscriberAlreadySet)
}

/// What a span's id stands for. Most spans have no state, and then their site is all there is.
#[derive(Clone, Copy)]
enum Handle {
    Site(u32),
    Pooled(Key),
    Muted,
}

impl Handle {
    #[inline]
    fn id(self) -> Id {
        let bits = match self {
            Self::Site(slot) => u64::from(slot) << 2 | 1,
            Self::Pooled(Key(key)) => key << 2 | 2,
            Self::Muted => 3,
        };
        // `Id::from_u64` is a call.
        Id::from_non_zero_u64(NonZeroU64::new(bits).unwrap_or(NonZeroU64::MAX))
    }

    #[inline]
    fn of(span: &Id) -> Self {
        let bits = span.into_u64();
        match bits & 3 {
            1 => Self::Site((bits >> 2) as u32),
            2 => Self::Pooled(Key(bits >> 2)),
            _ => Self::Muted,
        }
    }
}

fn goes_to_log(metadata: &Metadata<'_>) -> bool {
    STANDS_IN_FOR_LOG.load(Relaxed) && metadata.is_event() && !events::is_log_record(metadata)
}

struct Bridge;

impl Subscriber for Bridge {
    fn on_register_dispatch(&self, dispatch: &Dispatch) {
        interest::follow(dispatch);
    }

    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        match interest::of_callsite(metadata) {
            // The logger's level can change at any time, and nobody is told.
            ours if ours.is_never() && goes_to_log(metadata) => Interest::sometimes(),
            ours => ours,
        }
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        let stands_in = STANDS_IN_FOR_LOG.load(Relaxed);
        Some(if stands_in { LevelFilter::TRACE } else { interest::most_verbose_level() })
    }

    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        goes_to_log(metadata) && logger::wants(metadata) || interest::is_wanted_now(metadata)
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        #[inline(never)]
        fn pooled(site: &'static sites::BridgedSite, span: &Attributes<'_>) -> Id {
            spans::new_state(site, span, Key::new).map_or(Handle::Muted, Handle::Pooled).id()
        }
        match spans::kept_site(span) {
            Some(site) if spans::needs_state(site) => pooled(site, span),
            Some(site) => Handle::Site(site.slot).id(),
            None => Handle::Muted.id(),
        }
    }

    fn record(&self, id: &Id, values: &Record<'_>) {
        if let Handle::Pooled(key) = Handle::of(id) {
            spans::record(id, &key, values);
        }
    }

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, event: &Event<'_>) {
        if interest::is_wanted_now(event.metadata()) && !logger::is_passing_on() {
            events::record(event);
        }
        if goes_to_log(event.metadata()) && logger::wants(event.metadata()) {
            logger::pass_on(event);
        }
    }

    fn enter(&self, id: &Id) {
        #[inline(never)]
        fn pooled(id: &Id, key: Key) {
            spans::enter(id, &key);
        }
        match Handle::of(id) {
            _ if !gate::is_open() => {}
            Handle::Site(slot) => sites::at(slot).map_or((), |site| spans::enter_plain(id, site)),
            Handle::Pooled(key) => pooled(id, key),
            Handle::Muted => {}
        }
    }

    fn exit(&self, id: &Id) {
        if !matches!(Handle::of(id), Handle::Muted) {
            spans::exit(id);
        }
    }

    fn current_span(&self) -> Current {
        let current = spans::current().and_then(|id| {
            let site = match Handle::of(&id) {
                Handle::Site(slot) => sites::at(slot)?,
                Handle::Pooled(key) => key.with(|state| state.origin())??.site,
                Handle::Muted => return None,
            };
            Some(Current::new(id, site.metadata))
        });
        current.unwrap_or_else(Current::none)
    }

    fn clone_span(&self, id: &Id) -> Id {
        if let Handle::Pooled(key) = Handle::of(id) {
            key.add_handle();
        }
        id.clone()
    }

    fn try_close(&self, id: Id) -> bool {
        matches!(Handle::of(&id), Handle::Pooled(key) if key.drop_handle())
    }
}
