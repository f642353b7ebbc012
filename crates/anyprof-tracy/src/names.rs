//! What Tracy knows by address: one location for each site, and one string for each series.

use std::ffi::CStr;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use anyprof_core::{Color, Site, Span, Unit};
use anyprof_host::{PerName, PerSite};

use crate::backlog::ITEM_BYTES;
use crate::client::{self, Source};

/// The viewer ends a capture at 32,767. The rest is left to other users of Tracy.
const MOST_LOCATIONS: u32 = 30_000;

pub(crate) struct Location {
    pub source: &'static Source,
    /// The colour of the site's first zone. Only a different one costs an event.
    pub color: Option<Color>,
    /// The site's name, if it came too late for a source of its own.
    pub stands_in_for: Option<&'static str>,
    /// What each zone adds to the queue.
    pub zone_bytes: usize,
    /// Whether it has a source of its own and asks for no call stack.
    is_plain: bool,
}

static LOCATIONS: PerSite<Location> = PerSite::new();

/// The site's location, if it has been made and a zone of this colour needs nothing more.
#[inline(always)]
pub(crate) fn plain_location(site: &Site, color: Option<Color>) -> Option<&'static Location> {
    LOCATIONS.get(site.id).filter(|location| location.is_plain && location.color == color)
}

#[inline(always)]
pub(crate) fn location(&Span { site, color, .. }: &Span<'_>) -> &'static Location {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    static SHARED: LazyLock<&Source> =
        LazyLock::new(|| Source::leak("more zones", "", "", 0, None));

    LOCATIONS.get_or_init(site, move || {
        let callstack_bytes =
            if site.callstack > 0 { ITEM_BYTES + 8 * usize::from(site.callstack) } else { 0 };
        let zone_bytes = 2 * ITEM_BYTES + callstack_bytes;
        if COUNT.fetch_add(1, Relaxed) < MOST_LOCATIONS {
            let source = Source::leak(site.name, site.function, site.file, site.line, color);
            Location {
                source,
                color,
                stands_in_for: None,
                zone_bytes,
                is_plain: site.callstack == 0,
            }
        } else {
            let stands_in_for = Some(site.name);
            Location { source: *SHARED, color: None, stands_in_for, zone_bytes, is_plain: false }
        }
    })
}

#[inline(always)]
pub(crate) fn plot(site: &'static Site, color: Option<Color>) -> &'static CStr {
    static NAMES: PerName<&CStr> = PerName::new();
    static BY_SITE: PerSite<&CStr> = PerSite::new();
    BY_SITE.get_or_init(site, move || {
        let name = *NAMES.get_or_init(site, |_| client::lasting(site.name));
        if site.unit != Unit::Number || site.step || color.is_some() {
            client::configure_plot(name, site.unit, site.step, color);
        }
        name
    })
}

/// `None` for the main series.
pub(crate) fn frame(site: &Site) -> Option<&'static CStr> {
    static NAMES: PerName<Option<&CStr>> = PerName::new();
    *NAMES.get_or_init(site, |_| (site.name != "frame").then(|| client::lasting(site.name)))
}

pub(crate) struct FrameRanges {
    pub name: &'static CStr,
    pub is_open: AtomicBool,
}

/// Kept apart from [`frame`], since Tracy cannot mix both kinds at one address.
pub(crate) fn frame_range(site: &Site) -> &'static FrameRanges {
    static SERIES: PerName<FrameRanges> = PerName::new();
    SERIES.get_or_init(site, |_| FrameRanges {
        name: client::lasting(site.name),
        is_open: false.into(),
    })
}
