//! Registers each call site on its first event, and keeps its verdict under the current filter.

use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

use anyprof_core::{Kind, Site, limits};
use anyprof_host::{as_internal, lock, rare, warn, warn_once};
use once_cell::race::OnceRef;

use super::filter::Filter;
use super::function_name::enclosing_function;
use super::text::lasting_name;
use super::{gate, lifecycle};
use crate::arguments::has_placeholder;
use crate::callsite::{Callsite, Naming};

const NEW: u8 = 0;
const KEPT: u8 = 1;
const MUTED: u8 = 2;

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { callsites: Vec::new(), filter: Filter::KEEP_ALL });

struct Registry {
    callsites: Vec<&'static Callsite>,
    filter: Filter,
}

/// The part of a [`Callsite`] that changes.
#[repr(C)]
pub(crate) struct State {
    site: OnceRef<'static, Site>,
    verdict: AtomicU8,
    /// Whether a plot's first NaN or infinity has been logged.
    pub(super) diverged: AtomicBool,
    pub(super) variants: AtomicU32,
    /// The macro call that a variant came from.
    pub(super) origin: Option<&'static Callsite>,
}

impl State {
    pub const fn new() -> Self {
        Self {
            site: OnceRef::new(),
            verdict: AtomicU8::new(NEW),
            diverged: AtomicBool::new(false),
            variants: AtomicU32::new(0),
            origin: None,
        }
    }
}

#[inline(always)]
pub(crate) fn is_kept(callsite: &'static Callsite) -> bool {
    let verdict = callsite.state.verdict.load(Acquire);
    verdict == KEPT || (verdict == NEW && register(callsite))
}

#[inline(always)]
pub(crate) fn is_muted(callsite: &Callsite) -> bool {
    callsite.state.verdict.load(Relaxed) == MUTED
}

/// What backends know of a call site, once [`is_kept`] has registered it.
#[inline(always)]
pub(crate) fn site(callsite: &'static Callsite) -> &'static Site {
    callsite.state.site.get().unwrap_or_else(|| {
        rare();
        &callsite.declared
    })
}

#[cold]
#[inline(never)]
fn register(callsite: &'static Callsite) -> bool {
    // Start-up may find that nothing records, and then the arguments must not be evaluated.
    if !lifecycle::ensure_started() || !gate::is_open() {
        return false;
    }
    as_internal(|| {
        let mut registry = lock(&REGISTRY);
        if callsite.state.verdict.load(Relaxed) == NEW {
            registry.add(callsite);
        }
        !is_muted(callsite)
    })
}

impl Registry {
    fn add(&mut self, callsite: &'static Callsite) {
        if self.callsites.len() == limits::SITES {
            warn_once!("more than {} sites: the rest are muted", limits::SITES);
            return callsite.state.verdict.store(MUTED, Relaxed);
        }
        let site = resolve(callsite, self.callsites.len() as u32);
        callsite.state.site.get_or_init(|| Box::leak(Box::new(site)));
        self.callsites.push(callsite);
        self.judge(callsite);
    }

    fn judge(&self, callsite: &'static Callsite) {
        let template = site(callsite.state.origin.unwrap_or(callsite)).name;
        let has_variants = callsite.category_varies || has_named_variants(callsite);
        let kept = self.filter.keeps(site(callsite), template, has_variants);
        callsite.state.verdict.store(if kept { KEPT } else { MUTED }, Release);
    }
}

/// Whether each instance of this kind may have its own name, or the name picks a series.
#[inline(always)]
pub(super) fn names_a_series(kind: Kind) -> bool {
    matches!(kind, Kind::Plot | Kind::Frame | Kind::FrameRange)
}

fn has_named_variants(Callsite { naming, declared, .. }: &Callsite) -> bool {
    match naming {
        Naming::Expression => declared.kind != Kind::Log,
        Naming::Literal => names_a_series(declared.kind) && has_placeholder(declared.name),
        Naming::Function | Naming::Final => false,
    }
}

fn resolve(callsite: &Callsite, id: u32) -> Site {
    let mut site = callsite.declared;
    site.id = id;
    if site.function.is_empty() {
        site.function = lasting_name(&enclosing_function((callsite.neighbour)(), site.module));
    }
    site.name = match callsite.naming {
        Naming::Function => site.function,
        Naming::Literal if !has_placeholder(site.name) => {
            let text = site.name.replace("{{", "{").replace("}}", "}");
            let limit =
                if site.kind == Kind::Log { limits::TEXT_BYTES } else { limits::NAME_BYTES };
            super::text::cleaned(&text, limit).leak()
        }
        Naming::Literal | Naming::Expression | Naming::Final => lasting_name(site.name),
    };
    site.domain = site.domain.map(lasting_name);
    if let Some(category) = &mut site.category {
        category.name = lasting_name(category.name);
    }
    site
}

pub(crate) fn set_filter(text: &str) {
    as_internal(|| {
        let mut registry = lock(&REGISTRY);
        registry.filter = Filter::parse(text);
        registry.callsites.iter().for_each(|callsite| registry.judge(callsite));
    });
    #[cfg(feature = "tracing")]
    crate::bridge::interest_changed();
}

/// A mistyped rule that keeps mutes everything, and would otherwise just leave an empty profile.
pub(super) fn warn_if_all_muted() {
    let callsites = &lock(&REGISTRY).callsites;
    // A call with run-time names is kept only so that each of them can be judged.
    let is_silent = |call: &&Callsite| is_muted(call) || call.state.variants.load(Relaxed) > 0;
    if !callsites.is_empty() && callsites.iter().all(is_silent) {
        warn(format_args!("the filter (ANYPROF_FILTER) mutes every site that the program reached"));
    }
}
