//! The list of the sites that the program has reached, each with its verdict under the filter.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

use anyprof_core::{Kind, Site, limits};
use anyprof_host::{PATIENCE, as_internal, lasting, lock, lock_within, warn, warn_once};

use super::backends::SiteEntry;
use super::filter::Filter;
use super::function_name::enclosing_function;
use super::{clean, gate};
use crate::callsite::{Callsite, Naming, Verdict, has_placeholder};

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { callsites: Vec::new(), filter: Filter::KEEP_ALL, has_muted: false });

struct Registry {
    callsites: Vec<&'static Callsite>,
    filter: Filter,
    /// Whether the filter has muted any site, listed or not.
    has_muted: bool,
}

/// Gives `callsite` its id, its verdict and each backend's state, unless it has them.
pub(super) fn add(callsite: &'static Callsite) {
    let mut registry = lock(&REGISTRY);
    if callsite.verdict() != Verdict::Unregistered {
        return;
    }
    if registry.callsites.len() == limits::SITES {
        warn_once!("more than {} sites: the rest are muted", limits::SITES);
        return callsite.set_verdict(Verdict::Muted);
    }
    let site = lasting(resolve(callsite, registry.callsites.len() as u32));
    let entry = lasting(SiteEntry::new(site, gate::read().running));
    registry.callsites.push(callsite);
    // Whoever sees `Kept` expects the entry, and whoever sees the entry expects `Muted` if it is.
    let verdict = registry.judge(callsite, site);
    if verdict == Verdict::Muted {
        callsite.set_verdict(verdict);
    }
    callsite.state.entry.get_or_init(|| entry);
    callsite.set_verdict(verdict);
}

impl Registry {
    fn judge(&mut self, callsite: &Callsite, site: &Site) -> Verdict {
        let origin = callsite.state.origin.and_then(Callsite::entry);
        let template = origin.map_or(site.name, |origin| origin.site.name);
        let has_variants = callsite.category_varies || has_named_variants(callsite);
        if follows_another_site(site.kind) || self.filter.keeps(site, template, has_variants) {
            Verdict::Kept
        } else {
            self.has_muted = true;
            Verdict::Muted
        }
    }
}

/// An amount is recorded whenever its zone is, and a wait whenever its lock is.
fn follows_another_site(kind: Kind) -> bool {
    matches!(kind, Kind::Amount | Kind::LockWait)
}

/// Whether a formatted name picks a series, as a plot's does, instead of naming one instance.
#[inline(always)]
pub(super) fn names_a_series(kind: Kind) -> bool {
    matches!(kind, Kind::Plot | Kind::Amount | Kind::Frame | Kind::FrameRange)
}

fn has_named_variants(Callsite { naming, declared, .. }: &Callsite) -> bool {
    match naming {
        Naming::Expression => declared.kind != Kind::Log,
        Naming::Literal => names_a_series(declared.kind) && has_placeholder(declared.name),
        Naming::Function | Naming::Final => false,
    }
}

/// Works out what was not known at compile time.
fn resolve(callsite: &Callsite, id: u32) -> Site {
    let mut site = callsite.declared;
    site.id = id;
    if site.function.is_empty() {
        let function = enclosing_function((callsite.neighbour)(), site.module);
        site.function = clean::lasting_name(&function);
    }
    site.name = match callsite.naming {
        Naming::Function => site.function,
        Naming::Literal if !has_placeholder(site.name) => {
            let text = site.name.replace("{{", "{").replace("}}", "}");
            let limit =
                if site.kind == Kind::Log { limits::TEXT_BYTES } else { limits::NAME_BYTES };
            clean::lasting_copy(&text, limit)
        }
        Naming::Literal | Naming::Expression | Naming::Final => clean::lasting_name(site.name),
    };
    site.domain = site.domain.map(clean::lasting_name);
    if let Some(category) = &mut site.category {
        category.name = clean::lasting_name(category.name);
    }
    site
}

/// The verdict on a call site whose name is final, without registering it.
#[cfg(feature = "tracing")]
pub(crate) fn would_keep(callsite: &Callsite) -> bool {
    lock(&REGISTRY).judge(callsite, &callsite.declared) == Verdict::Kept
}

pub(crate) fn set_filter(text: &str) {
    as_internal(|| {
        let mut registry = lock(&REGISTRY);
        (registry.filter, registry.has_muted) = (Filter::parse(text), false);
        for callsite in registry.callsites.clone() {
            let Some(entry) = callsite.entry() else { continue };
            callsite.set_verdict(registry.judge(callsite, entry.site));
        }
    });
    gate::notify();
}

/// A mistyped rule that keeps mutes everything, and would otherwise just leave an empty profile.
pub(super) fn warn_if_all_muted() {
    let Some(registry) = lock_within(&REGISTRY, PATIENCE / 20) else { return };
    let is_muted = |call: &&Callsite| call.verdict() == Verdict::Muted;
    // A call with run-time names is kept only so that each of them can be judged.
    let is_silent = |call: &&Callsite| {
        let has_variants = call.category_varies || has_named_variants(call);
        is_muted(call) || has_variants && call.state.variants.load(Relaxed) > 0
    };
    if registry.has_muted && registry.callsites.iter().all(is_silent) {
        warn(format_args!("the filter (ANYPROF_FILTER) mutes every site that the program reached"));
    }
}
