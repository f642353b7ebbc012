//! What Tracy knows by address: one location for each site, and one string for each series.

use std::ffi::CStr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{LazyLock, OnceLock};

use anyprof_core::{Color, Site, Span, Unit};
use anyprof_host::{PerName, as_internal};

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
}

pub(crate) fn location(&Span { site, color, .. }: &Span<'_>) -> Location {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    static SHARED: LazyLock<&Source> =
        LazyLock::new(|| Source::leak("more zones", "", "", 0, None));
    let zone_bytes = 2 * ITEM_BYTES + 8 * usize::from(site.callstack);
    if COUNT.fetch_add(1, Relaxed) < MOST_LOCATIONS {
        let source = Source::leak(site.name, site.function, site.file, site.line, color);
        Location { source, color, stands_in_for: None, zone_bytes }
    } else {
        Location { source: *SHARED, color: None, stands_in_for: Some(site.name), zone_bytes }
    }
}

pub(crate) struct FrameRanges {
    pub name: &'static CStr,
    pub is_open: AtomicBool,
}

/// What the backend keeps for each site.
pub struct SiteNames {
    site: &'static Site,
    location: OnceLock<Location>,
    series: OnceLock<&'static CStr>,
}

impl SiteNames {
    pub(crate) fn new(site: &'static Site) -> Self {
        Self { site, location: OnceLock::new(), series: OnceLock::new() }
    }

    pub(crate) fn location(&self, span: &Span<'_>) -> &Location {
        self.location.get_or_init(|| as_internal(|| location(span)))
    }

    fn series(&self, configure: impl FnOnce(&'static CStr)) -> &'static CStr {
        static NAMES: PerName<&CStr> = PerName::new();
        self.series.get_or_init(|| {
            as_internal(|| {
                let name = *NAMES.get_or_init(self.site, |_| client::lasting(self.site.name));
                configure(name);
                name
            })
        })
    }

    pub(crate) fn plot(&self, color: Option<Color>) -> &'static CStr {
        let Site { unit, step, .. } = *self.site;
        self.series(|name| {
            if unit != Unit::Number || step || color.is_some() {
                client::configure_plot(name, unit, step, color);
            }
        })
    }

    /// `None` for the main series.
    pub(crate) fn frame(&self) -> Option<&'static CStr> {
        (self.site.name != "frame").then(|| self.series(|_| {}))
    }

    /// Kept apart from [`Self::frame`], since Tracy cannot mix both kinds at one address.
    pub(crate) fn frame_range(&self) -> &'static FrameRanges {
        static SERIES: PerName<FrameRanges> = PerName::new();
        as_internal(|| {
            SERIES.get_or_init(self.site, |_| FrameRanges {
                name: client::lasting(self.site.name),
                is_open: false.into(),
            })
        })
    }
}
