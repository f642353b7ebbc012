//! Ranges, which may overlap and end on any thread.

use anyprof_core::{Backend, RangeId, Site, Span};

use super::backends::Set;
use super::{gate, threads, variants};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;

pub(crate) struct Open {
    site: &'static Site,
    id: RangeId,
    seen_by: Set,
    tokens: [u64; Backend::ALL.len()],
}

#[inline(always)]
pub(crate) fn open(callsite: &'static Callsite, style: Style, name: Text<'_>) -> Option<Open> {
    variants::resolve(callsite, name, |callsite, name| {
        open_span(&variants::span(callsite, style, name))
    })?
}

pub(super) fn open_span(span: &Span<'_>) -> Option<Open> {
    let mut thread = threads::enter()?;
    let seen_by = thread.recording();
    thread.ranges = thread.ranges.wrapping_add(1);
    let id = RangeId(u64::from(thread.id) << 32 | u64::from(thread.ranges));
    let mut tokens = [0; _];
    each!(seen_by, (backend, profiler, own in thread.backends) => {
        tokens[backend as usize] = profiler.range_begin(own, id, span);
    });
    Some(Open { site: span.site, id, seen_by, tokens })
}

#[cold]
#[inline(never)]
pub(crate) fn close(range: &Open) {
    let Some(mut thread) = threads::enter().filter(|_| !gate::is_shut()) else { return };
    thread.join(range.seen_by);
    each!(range.seen_by, (backend, profiler, own in thread.backends) => {
        profiler.range_end(own, range.id, range.site, range.tokens[backend as usize]);
    });
}
