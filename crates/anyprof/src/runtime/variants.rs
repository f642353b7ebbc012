//! Gives each run-time name, event and category of a macro call a call site of its own.
//!
//! Backends then treat it like a literal: one Tracy location, one NVTX string, one report row.

use std::hash::BuildHasher;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::{Category, Kind, Span, limits};
use anyprof_host::{as_internal, lock, warn_once};
use foldhash::fast::FixedState;
use once_cell::race::OnceRef;

use super::sites::{self, State, is_kept};
use super::text;
use crate::arguments::{EventInfo, Style, Text};
use crate::callsite::{Callsite, Naming};

/// Open addressing, never more than half full, so lookups take no lock and always end.
static TABLE: [OnceRef<'static, Variant>; SLOTS] = [const { OnceRef::new() }; SLOTS];
const SLOTS: usize = 2 * limits::NAMES as usize;
static COUNT: AtomicU32 = AtomicU32::new(0);
static INSERTING: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, Hash, PartialEq, Eq)]
enum Key<'a> {
    Name(&'a str),
    Category(Category<'a>),
    /// The address of an event.
    Event(usize),
    /// The one variant that its owner has.
    Only,
}

struct Variant {
    owner: usize,
    key: Key<'static>,
    callsite: Callsite,
}

#[inline(always)]
fn find(owner: usize, key: Key<'_>) -> Result<&'static Callsite, usize> {
    let hasher = FixedState::default();
    let hash =
        if key == Key::Only { hasher.hash_one(owner) } else { hasher.hash_one((owner, key)) };
    let mut slot = hash as usize % SLOTS;
    while let Some(variant) = TABLE[slot].get() {
        if variant.owner == owner && variant.key == key {
            return Ok(&variant.callsite);
        }
        slot = (slot + 1) % SLOTS;
    }
    Err(slot)
}

#[cold]
fn insert(owner: usize, key: Key<'_>, make: &dyn Fn() -> Callsite) -> Option<&'static Callsite> {
    let full = || COUNT.load(Relaxed) == limits::NAMES;
    if full() {
        warn_once!("more than {} run-time names: the rest share their call's name", limits::NAMES);
        return None;
    }
    as_internal(|| {
        let _inserting = lock(&INSERTING);
        let slot = match find(owner, key) {
            Ok(callsite) => return Some(callsite),
            Err(_) if full() => return None,
            Err(slot) => slot,
        };
        let leak = |text: &str| &*text.to_owned().leak();
        let key = match key {
            Key::Name(name) => Key::Name(leak(name)),
            Key::Category(Category { number, name }) => {
                Key::Category(Category { number, name: leak(name) })
            }
            Key::Event(address) => Key::Event(address),
            Key::Only => Key::Only,
        };
        COUNT.fetch_add(1, Relaxed);
        let variant = Box::leak(Box::new(Variant { owner, key, callsite: make() }));
        Some(&TABLE[slot].get_or_init(|| variant).callsite)
    })
}

/// The variant of `parent` for `key`, or `None` past the limits. `change` says how it differs.
#[inline(always)]
fn variant(
    parent: &'static Callsite,
    key: Key<'_>,
    change: impl Fn(&mut Callsite),
) -> Option<&'static Callsite> {
    find(ptr::from_ref(parent).addr(), key).ok().or_else(|| derive(parent, key, &change))
}

#[cold]
fn derive(
    parent: &'static Callsite,
    key: Key<'_>,
    change: &dyn Fn(&mut Callsite),
) -> Option<&'static Callsite> {
    let origin = parent.state.origin.unwrap_or(parent);
    if origin.state.variants.load(Relaxed) >= limits::NAMES_PER_CALL {
        let site = sites::site(origin);
        let (file, line, limit) = (site.file, site.line, limits::NAMES_PER_CALL);
        warn_once!("{file}:{line} has more than {limit} names: the rest count as {:?}", site.name);
        return None;
    }
    insert(ptr::from_ref(parent).addr(), key, &|| {
        origin.state.variants.fetch_add(1, Relaxed);
        let mut callsite = Callsite { state: State::new(), ..*parent };
        callsite.state.origin = Some(origin);
        change(&mut callsite);
        callsite
    })
}

/// Enough of a name to tell it from others and to see that it needs cutting.
#[inline(always)]
fn bounded(name: &str) -> &str {
    text::prefix(name, limits::NAME_BYTES + 4)
}

#[inline(always)]
fn if_kept(callsite: &'static Callsite) -> Option<&'static Callsite> {
    is_kept(callsite).then_some(callsite)
}

pub(crate) fn in_category(
    parent: &'static Callsite,
    Category { number, name }: Category<'_>,
) -> Option<&'static Callsite> {
    let key = Key::Category(Category { number, name: bounded(name) });
    let callsite = variant(parent, key, |callsite| {
        callsite.declared.category = Some(Category { number, name: text::lasting_name(name) });
        callsite.category_varies = false;
    });
    if_kept(callsite.unwrap_or(parent))
}

fn with_name(parent: &'static Callsite, name: &str) -> Option<&'static Callsite> {
    variant(parent, Key::Name(bounded(name)), |callsite| {
        callsite.declared.name = text::lasting_name(name);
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
pub(super) fn as_range(zone: &'static Callsite) -> Option<&'static Callsite> {
    if_kept(variant(zone, Key::Only, |callsite| callsite.declared.kind = Kind::Range)?)
}

/// The call site that stands for another library's, which is known by its address.
#[cfg(feature = "tracing")]
#[inline]
pub(crate) fn foreign(
    address: usize,
    make: Option<&dyn Fn() -> Callsite>,
) -> Option<&'static Callsite> {
    find(address, Key::Only).ok().or_else(|| insert(address, Key::Only, make?))
}

/// Calls `then` with the site that `name` belongs to and this instance's own name, if it has one.
/// Gives `None` if the filter mutes that site.
#[inline(always)]
pub(super) fn resolve<R>(
    callsite: &'static Callsite,
    name: Text<'_>,
    then: impl FnOnce(&'static Callsite, Option<&str>) -> R,
) -> Option<R> {
    let variant = match name {
        Text::Site => return Some(then(callsite, None)),
        Text::Str(name) => with_name(callsite, name),
        Text::Event(event) => with_event(callsite, event),
        Text::Formatted(_) if sites::names_a_series(callsite.declared.kind) => {
            text::with(name, |name| with_name(callsite, name))
        }
        Text::Formatted(_) => None,
    };
    match variant {
        Some(variant) => Some(then(if_kept(variant)?, None)),
        None => Some(text::with(name, |name| then(callsite, Some(name)))),
    }
}

/// The start of a zone or a range, as backends get it.
#[inline(always)]
pub(super) fn span<'a>(
    callsite: &'static Callsite,
    style: Style,
    name: Option<&'a str>,
) -> Span<'a> {
    let site = sites::site(callsite);
    Span { site, formatted_name: name, color: style.color.or(site.color) }
}
