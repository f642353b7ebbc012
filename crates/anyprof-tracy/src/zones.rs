//! Zones and their notes.

use anyprof_core::{Color, Note, Now, Site, Span, Value, limits};
use anyprof_host::{as_internal, clock};

use crate::client::zone::Handle;
use crate::sites::TracySite;

/// For each note, the viewer stores all of the zone's notes so far once more. So their number and
/// their length are both limited, by one budget in which a short note counts as a long one.
const NOTE_BYTES: u32 = 64 << 10;
const MOST_NOTES: u32 = 256;

/// What the Tracy backend keeps for each open zone.
#[derive(Clone, Copy, Default)]
pub struct TracyZone {
    handle: Handle,
    /// How much of the budget for notes is spent, or `u32::MAX` once the cut has been marked.
    spent: u32,
}

impl TracyZone {
    #[inline(always)]
    pub(crate) fn begin(site: &'static TracySite, span: &Span<'_>, now: &Now) -> Self {
        let handle = match site.plain_source(span.color) {
            Some(source) => Handle::begin(source, now),
            None => begin_in_full(site, span.site, span.color, span.formatted_name.is_some()),
        };
        if let Some(name) = span.formatted_name {
            handle.rename(name);
        }
        Self { handle, spent: 0 }
    }

    /// Begins a plain zone, if it can be appended to the queue.
    #[inline(always)]
    pub(crate) fn try_begin(site: &'static TracySite) -> Option<Self> {
        let (source, ticks) = (site.plain_source(None)?, clock::ticks_with_no_call()?);
        let handle = Handle::try_begin(source, || ticks)?;
        Some(Self { handle, spent: 0 })
    }

    #[inline(always)]
    pub(crate) fn try_end(self) -> bool {
        clock::ticks_with_no_call().is_some_and(|ticks| self.handle.try_end(ticks))
    }

    #[inline(always)]
    pub(crate) fn end(self, now: &Now) {
        self.handle.end(now);
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, note: Note<'_>) {
        if self.spent >= NOTE_BYTES {
            return self.mark_cut();
        }
        let mut length = 0;
        match note {
            Note::Text(text) => {
                length = text.len();
                self.handle.add_text(text);
            }
            Note::Value(Value::Uint(number)) => self.handle.add_value(number),
            Note::Value(Value::Int(number @ 0..)) => self.handle.add_value(number as u64),
            // Tracy's values have no name, and are unsigned integers.
            Note::Value(value) => add_as_text(self.handle, None, value),
            Note::Amount(site, value) => add_as_text(self.handle, Some(site), value),
            _ => {}
        }
        self.spent += length.clamp((NOTE_BYTES / MOST_NOTES) as usize, limits::TEXT_BYTES) as u32;
    }

    #[cold]
    fn mark_cut(&mut self) {
        if std::mem::replace(&mut self.spent, u32::MAX) != u32::MAX {
            self.handle.add_text(limits::CUT_MARKER);
        }
    }
}

/// Begins a site's first zone, or one that needs more than its location says.
#[cold]
#[inline(never)]
fn begin_in_full(
    site: &'static TracySite,
    facts: &Site,
    color: Option<Color>,
    is_renamed: bool,
) -> Handle {
    let location = site.location(color);
    let handle = match facts.callstack {
        0 => Handle::begin(location.source(), &clock::now()),
        frames => Handle::begin_with_stack(location.source(), frames),
    };
    if location.is_shared && !is_renamed {
        handle.rename(facts.name);
    }
    if let Some(color) = color.filter(|_| color != location.color) {
        handle.recolor(color);
    }
    handle
}

#[inline(never)]
fn add_as_text(zone: Handle, amount: Option<&Site>, value: Value) {
    as_internal(|| {
        // A length of time prints its own unit.
        let unit = amount
            .and_then(|site| site.unit.symbol())
            .filter(|_| !matches!(value, Value::Nanos(_)));
        zone.add_text(&match (amount, unit) {
            (Some(site), Some(unit)) => format!("{}: {value} {unit}", site.name),
            (Some(site), None) => format!("{}: {value}", site.name),
            (None, _) => value.to_string(),
        });
    });
}
