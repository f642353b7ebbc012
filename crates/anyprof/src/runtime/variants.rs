//! Gives each run-time name, event and category of a macro call a call site of its own.
//!
//! Backends then treat it like a literal: one Tracy location, one NVTX string, one report row.

use std::hash::BuildHasher;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::{Category, Kind, Unit, limits};
use anyprof_host::{lasting_text, warn_once};
use foldhash::fast::FixedState;

use super::backends::{Opening, SiteEntry, Under};
use super::table::Table;
use super::{clean, registry, sites, text};
use crate::arguments::{EventInfo, Style, Text};
use crate::callsite::{Callsite, Naming};

static VARIANTS: Table<Variant> = Table::new();

/// What tells a variant from the others of its call site.
#[derive(Clone, Copy, Hash, PartialEq, Eq)]
enum Key<'a> {
    Name(&'a str),
    Category(Category<'a>),
    /// The address of an event.
    Event(usize),
    Kind(Kind),
    InSeconds,
    /// A name, a file and a line.
    Place(&'a str, &'a str, u32),
}

impl Key<'_> {
    fn lasting(self) -> Key<'static> {
        match self {
            Self::Name(name) => Key::Name(lasting_text(name)),
            Self::Category(Category { number, name }) => {
                Key::Category(Category { number, name: lasting_text(name) })
            }
            Self::Event(address) => Key::Event(address),
            Self::Kind(kind) => Key::Kind(kind),
            Self::InSeconds => Key::InSeconds,
            Self::Place(name, file, line) => {
                Key::Place(lasting_text(name), lasting_text(file), line)
            }
        }
    }
}

struct Variant {
    parent: &'static Callsite,
    key: Key<'static>,
    callsite: Callsite,
}

impl Variant {
    #[inline(always)]
    fn hash(parent: &Callsite, key: Key<'_>) -> u64 {
        let hasher = FixedState::with_seed(ptr::from_ref(parent).addr() as u64);
        match key {
            // The commonest kinds skip the tag, which would take a multiplication of its own.
            Key::Name(name) => hasher.hash_one(name),
            Key::Event(address) => hasher.hash_one(address),
            _ => hasher.hash_one(key),
        }
    }

    #[inline(always)]
    fn is(&self, parent: &Callsite, key: Key<'_>) -> bool {
        ptr::eq(self.parent, parent) && self.key == key
    }
}

/// The variant of `parent` for `key`, or `None` past the limits. `change` says how it differs.
#[inline(always)]
fn variant(
    parent: &'static Callsite,
    key: Key<'_>,
    change: impl Fn(&mut Callsite),
) -> Option<&'static Callsite> {
    match VARIANTS.find(Variant::hash(parent, key), |variant| variant.is(parent, key)) {
        Ok(variant) => Some(&variant.callsite),
        Err(_) => derive(parent, key, &change),
    }
}

#[cold]
fn derive(
    parent: &'static Callsite,
    key: Key<'_>,
    change: &dyn Fn(&mut Callsite),
) -> Option<&'static Callsite> {
    let origin = parent.state.origin.unwrap_or(parent);
    let is_from_a_value = matches!(key, Key::Name(_) | Key::Category(_) | Key::Event(_));
    if is_from_a_value && origin.state.variants.load(Relaxed) >= limits::NAMES_PER_CALL {
        let site = origin.entry().map_or(&origin.declared, |entry| entry.site);
        let (file, line, limit) = (site.file, site.line, limits::NAMES_PER_CALL);
        warn_once!("{file}:{line} has more than {limit} names: the rest count as {:?}", site.name);
        return None;
    }
    if VARIANTS.is_full() {
        warn_once!("more than {} run-time names: the rest share their call's name", limits::NAMES);
    }
    let make = |_| {
        origin.state.variants.fetch_add(is_from_a_value.into(), Relaxed);
        let mut callsite = parent.variant_of(origin);
        change(&mut callsite);
        Variant { parent, key: key.lasting(), callsite }
    };
    let is_it = |variant: &Variant| variant.is(parent, key);
    Some(&VARIANTS.insert(Variant::hash(parent, key), is_it, make)?.callsite)
}

/// Enough of a name to tell it from others and to see that it needs cutting.
#[inline(always)]
fn bounded(name: &str) -> &str {
    clean::prefix(name, limits::NAME_BYTES + char::MAX_LEN_UTF8)
}

#[inline(always)]
fn if_kept(callsite: &'static Callsite) -> Option<&'static Callsite> {
    sites::is_kept(callsite).then_some(callsite)
}

pub(crate) fn in_category(
    parent: &'static Callsite,
    Category { number, name }: Category<'_>,
) -> Option<&'static Callsite> {
    let key = Key::Category(Category { number, name: bounded(name) });
    let callsite = variant(parent, key, |callsite| {
        callsite.declared.category = Some(Category { number, name: clean::lasting_name(name) });
        callsite.category_varies = false;
    });
    if_kept(callsite.unwrap_or(parent))
}

#[inline]
pub(crate) fn with_name(parent: &'static Callsite, name: &str) -> Option<&'static Callsite> {
    variant(parent, Key::Name(bounded(name)), |callsite| {
        callsite.declared.name = clean::lasting_name(name);
        callsite.naming = Naming::Final;
    })
}

fn with_event(
    parent: &'static Callsite,
    event: &'static fn() -> EventInfo<'static>,
) -> Option<&'static Callsite> {
    variant(parent, Key::Event(ptr::from_ref(event).addr()), |callsite| {
        let (event, site) = (event(), &mut callsite.declared);
        site.name = event.name;
        site.color = event.color;
        site.domain = site.domain.or(event.domain);
        site.category = site.category.or(event.category);
        callsite.naming = Naming::Final;
    })
}

/// The site of the range that covers the whole life of a future.
pub(super) fn as_future_range(zone: &'static Callsite) -> Option<&'static SiteEntry> {
    let kind = Kind::FutureRange;
    sites::kept(variant(zone, Key::Kind(kind), |callsite| callsite.declared.kind = kind)?)
}

/// The site of the zones in which threads wait for a lock.
#[cfg(feature = "locks")]
pub(super) fn as_lock_wait(lock: &'static Callsite) -> Option<&'static Callsite> {
    variant(lock, Key::Kind(Kind::LockWait), |callsite| {
        callsite.declared.kind = Kind::LockWait;
        callsite.declared.name = format!("wait for {}", lock.declared.name).leak();
    })
}

/// The site for the samples or amounts that are lengths of time.
#[inline]
pub(super) fn in_seconds(series: &'static Callsite) -> Option<&'static Callsite> {
    let make = || variant(series, Key::InSeconds, |it| it.declared.unit = Unit::Seconds).ok_or(());
    if_kept(series.state.in_seconds.get_or_try_init(make).ok()?)
}

/// The site of something that no macro call stands for: a lock, or a record of the `log` crate.
#[cfg(any(feature = "locks", feature = "tracing"))]
pub(crate) fn at_place(
    kind: &'static Callsite,
    (name, file, line): (&str, &str, u32),
    describe: impl Fn(&mut anyprof_core::Site),
) -> Option<&'static Callsite> {
    variant(kind, Key::Place(bounded(name), bounded(file), line), |callsite| {
        let site = &mut callsite.declared;
        (site.file, site.line) = (clean::lasting_name(file), line);
        describe(site);
        site.function = site.name;
        (callsite.naming, callsite.state.origin) = (Naming::Final, None);
    })
}

/// Calls `then` with the site that `name` belongs to and this instance's own name, if it has one.
/// Gives `None` if the filter mutes that site.
#[inline(always)]
pub(super) fn resolve<R>(
    callsite: &'static Callsite,
    name: Text<'_>,
    then: impl FnOnce(&'static Callsite, Option<&str>) -> Option<R>,
) -> Option<R> {
    let variant = match name {
        Text::Site => return then(callsite, None),
        Text::Str(name) | Text::Plain(name) => with_name(callsite, name),
        Text::Event(event) => with_event(callsite, event),
        Text::Formatted(_) if registry::names_a_series(callsite.declared.kind) => {
            text::with(name, |name| with_name(callsite, name))
        }
        Text::Formatted(_) => None,
    };
    match variant {
        Some(variant) => then(if_kept(variant)?, None),
        None => text::with(name, |name| then(callsite, Some(name))),
    }
}

/// The start of a zone, a range or a future, at a call site that has been registered.
#[inline(always)]
pub(super) fn opening<'a>(
    callsite: &'static Callsite,
    style: Style<'a>,
    formatted_name: Option<&'a str>,
) -> Option<Opening<'a>> {
    let entry = callsite.entry()?;
    let under = style.parent.map_or(Under::Enclosing, |parent| Under::Zone(&parent.tokens));
    Some(Opening { entry, formatted_name, color: style.color.or(entry.site.color), under })
}
