//! One call site of ours for each of `tracing`'s.

use std::hash::BuildHasher;
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::{Kind, limits};
use anyprof_host::{as_internal, lock, warn_once};
use foldhash::fast::FixedState;
use tracing_core::Metadata;
use tracing_core::span::Attributes;

use super::fields;
use crate::callsite::{Callsite, Naming};
use crate::runtime::clean;
use crate::runtime::function_name::enclosing_function;
use crate::runtime::table::Table;

/// `profiling::function_scope!` gives all its spans this name, and the function's path as message.
const FUNCTION_SCOPE: &str = "function_scope";
/// The field of the event that `profiling::finish_frame!` raises.
const FRAME_MARK: &str = "tracy.frame_mark";

static SITES: Table<BridgedSite> = Table::new();
static NAMING_FIELDS: Mutex<Vec<(&str, &str)>> = Mutex::new(Vec::new());

pub(super) struct BridgedSite {
    pub metadata: &'static Metadata<'static>,
    /// Its number, for [`at`].
    pub slot: u32,
    /// Whether a span has, or may get, fields that are worth showing.
    pub has_fields: bool,
    pub habit: Habit,
    /// The field that has the name of the site, or of each span.
    pub naming_field: Option<&'static str>,
    pub callsite: Callsite,
}

/// What the spans of a site have turned out to be. `tracing` does not say which belong to futures,
/// but it enters those at least twice: for the first poll, and to drop the future.
#[derive(Default)]
pub(super) struct Habit(AtomicU8);

impl Habit {
    /// After this many spans that were entered once, and none that was entered again.
    const PLAIN: u8 = 16;
    const FUTURE: u8 = u8::MAX;

    #[inline]
    pub fn is_plain(&self) -> bool {
        self.0.load(Relaxed) == Self::PLAIN
    }

    pub fn is_future(&self) -> bool {
        self.0.load(Relaxed) == Self::FUTURE
    }

    pub fn note_entered_once(&self) {
        let _ = self.0.try_update(Relaxed, Relaxed, |seen| (seen < Self::PLAIN).then(|| seen + 1));
    }

    pub fn note_entered_again(&self) {
        if !self.is_future() {
            self.0.store(Self::FUTURE, Relaxed);
        }
    }
}

pub(super) fn name_after_field(span: &'static str, field: &'static str) {
    as_internal(|| lock(&NAMING_FIELDS).push((span, field)));
}

/// The field that the name comes from, where the metadata does not have it.
pub(super) fn naming_field(metadata: &Metadata<'_>) -> Option<&'static str> {
    if metadata.name() == FUNCTION_SCOPE {
        return Some("message");
    }
    let applies = |&&(span, field): &&(&str, &str)| {
        span == metadata.name() && metadata.fields().field(field).is_some()
    };
    lock(&NAMING_FIELDS).iter().rfind(applies).map(|&(_, field)| field)
}

pub(super) fn kind(metadata: &Metadata<'_>) -> Kind {
    match metadata.fields().field(FRAME_MARK) {
        _ if metadata.is_span() => Kind::Zone,
        Some(_) => Kind::Frame,
        None => Kind::Log,
    }
}

/// What the metadata says of a site.
pub(super) fn describe(metadata: &Metadata<'static>) -> Callsite {
    let kind = kind(metadata);
    let name = if kind == Kind::Frame { "frame" } else { metadata.name() };
    let module = metadata.module_path().unwrap_or(metadata.target());
    let (file, line) = (metadata.file().unwrap_or(""), metadata.line().unwrap_or(0));
    let mut callsite = Callsite::new(kind, module, file, line, || "");
    (callsite.declared.name, callsite.declared.function) = (name, name);
    callsite.naming = Naming::Final;
    if metadata.target() == module { callsite } else { callsite.category(metadata.target()) }
}

#[inline(always)]
fn hash(metadata: &Metadata<'_>) -> u64 {
    FixedState::default().hash_one(ptr::from_ref(metadata).addr())
}

#[inline(always)]
pub(super) fn at(slot: u32) -> Option<&'static BridgedSite> {
    SITES.at(slot as usize)
}

#[inline(always)]
pub(super) fn known(metadata: &Metadata<'_>) -> Option<&'static BridgedSite> {
    SITES.find(hash(metadata), |site| ptr::addr_eq(site.metadata, metadata)).ok()
}

/// The site of an event.
#[inline]
pub(super) fn of_event(metadata: &'static Metadata<'static>) -> Option<&'static BridgedSite> {
    known(metadata).or_else(|| add(metadata, None, describe(metadata)))
}

/// The site of a new span.
#[inline(always)]
pub(super) fn of_span(span: &Attributes<'_>) -> Option<&'static BridgedSite> {
    #[cold]
    fn first_span(span: &Attributes<'_>) -> Option<&'static BridgedSite> {
        let metadata = span.metadata();
        let (mut callsite, naming_field) =
            (describe(metadata), as_internal(|| naming_field(metadata)));
        if metadata.name() == FUNCTION_SCOPE && !SITES.is_full() {
            let site = &mut callsite.declared;
            let function =
                |path: &str| enclosing_function(&format!("{path}::__anyprof"), site.module);
            let name = |path: &str| as_internal(|| clean::lasting_name(&function(path)));
            site.name = fields::with_value(|fields| span.record(fields), "message", name);
            site.function = site.name;
        } else if naming_field.is_some() {
            callsite.naming = Naming::Expression;
        }
        add(metadata, naming_field, callsite)
    }
    known(span.metadata()).or_else(|| first_span(span))
}

#[cold]
fn add(
    metadata: &'static Metadata<'static>,
    naming_field: Option<&'static str>,
    callsite: Callsite,
) -> Option<&'static BridgedSite> {
    if SITES.is_full() {
        warn_once!("more than {} `tracing` call sites: the rest are muted", limits::NAMES);
    }
    let has_fields = metadata.fields().len() > usize::from(metadata.name() == FUNCTION_SCOPE);
    SITES.insert(
        hash(metadata),
        |site| ptr::addr_eq(site.metadata, metadata),
        |slot| BridgedSite {
            metadata,
            slot: slot as u32,
            has_fields,
            habit: Habit::default(),
            naming_field,
            callsite,
        },
    )
}
