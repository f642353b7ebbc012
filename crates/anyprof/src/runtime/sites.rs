//! Decides whether a call is recorded. A site's first event registers it, and the first event of
//! the process starts the backends.

use super::backends::SiteEntry;
use super::{gate, registry, start, threads};
use crate::callsite::{Callsite, Verdict};

/// The site's entry, unless the filter mutes it or nothing records.
#[inline(always)]
pub(crate) fn kept(callsite: &'static Callsite) -> Option<&'static SiteEntry> {
    is_kept(callsite).then(|| callsite.entry())?
}

#[inline(always)]
pub(crate) fn is_kept(callsite: &'static Callsite) -> bool {
    let verdict = callsite.verdict();
    verdict == Verdict::Kept || (verdict == Verdict::Unregistered && register(callsite))
}

#[cold]
#[inline(never)]
fn register(callsite: &'static Callsite) -> bool {
    if !start::ensure_started() {
        return false;
    }
    // Start-up may find that nothing records, and then the arguments must not be evaluated.
    if gate::read().recording().is_empty() {
        threads::explain_lost_event();
        return false;
    }
    threads::suspended(|| registry::add(callsite));
    callsite.verdict() == Verdict::Kept
}
