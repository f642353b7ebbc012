//! What the viewer knows by address: a location for each zone, and a name for each series.
//!
//! They are made at a site's first recorded event, so a program that nobody watches makes none.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{LazyLock, Mutex, OnceLock};

use anyprof_core::{Color, Kind, Site, Unit};
use anyprof_host::{PerName, as_internal, lock};

use crate::client::events;
use crate::client::text::{Name, Source};

/// The viewer ends a capture at 32,767. The rest is left to other users of Tracy.
const MOST_LOCATIONS: u32 = 30_000;

/// The place of a zone or a lock in the source.
pub(crate) struct Location {
    source: Source,
    /// The colour of the site's first zone. Only a different one costs an event.
    pub color: Option<Color>,
    /// The same as a number, or `NEVER_PLAIN` if every zone here needs more than its source.
    plain_color: u32,
    /// Whether the site came too late for a source of its own.
    pub is_shared: bool,
}

const NEVER_PLAIN: u32 = 1;

#[inline(always)]
fn number(color: Option<Color>) -> u32 {
    color.map_or(0, |color| color.to_hex() | 0xff << 24)
}

impl Location {
    pub fn new(site: &Site, color: Option<Color>) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let is_shared = COUNT.fetch_add(1, Relaxed) >= MOST_LOCATIONS;
        // The viewer labels a lock with its location's function.
        let is_lock = matches!(site.kind, Kind::Mutex | Kind::RwLock);
        let function = if is_lock { site.name } else { site.function };
        Self {
            source: Source::new(site.name, function, site.file, site.line, color),
            color: color.filter(|_| !is_shared),
            plain_color: if is_shared || site.callstack > 0 { NEVER_PLAIN } else { number(color) },
            is_shared,
        }
    }

    pub fn source(&self) -> &Source {
        static SHARED: LazyLock<Source> =
            LazyLock::new(|| as_internal(|| Source::new("more zones", "more zones", "", 0, None)));
        if self.is_shared { &SHARED } else { &self.source }
    }
}

/// A plot or a series of frames, which several sites may feed.
pub(crate) struct Series {
    pub name: Name,
    /// Whether a frame range is open in it.
    pub has_open_frame: AtomicBool,
}

/// What the Tracy backend keeps for each site.
#[repr(C)] // what a zone reads comes first, and fits one cache line
pub struct TracySite {
    is_main_series: bool,
    location: OnceLock<Location>,
    /// The text of a literal message, or the name of a plot or a series of frames.
    name: OnceLock<Name>,
    frame_ranges: OnceLock<&'static Series>,
    site: &'static Site,
}

impl TracySite {
    pub(crate) fn new(site: &'static Site) -> Self {
        Self {
            location: OnceLock::new(),
            name: OnceLock::new(),
            frame_ranges: OnceLock::new(),
            is_main_series: site.is_main_series(),
            site,
        }
    }

    /// The source, if it has been made and already says all about a zone of this colour.
    #[inline(always)]
    pub(crate) fn plain_source(&self, color: Option<Color>) -> Option<&Source> {
        let location = self.location.get()?;
        (location.plain_color == number(color)).then_some(&location.source)
    }

    pub(crate) fn location(&self, color: Option<Color>) -> &Location {
        self.location.get_or_init(|| as_internal(|| Location::new(self.site, color)))
    }

    #[inline(always)]
    pub(crate) fn literal(&self) -> Name {
        *self.name.get_or_init(|| as_internal(|| Name::leak(self.site.name)))
    }

    #[inline(always)]
    pub(crate) fn plot(&self, color: Option<Color>) -> Name {
        static PLOTS: PerName<Series> = PerName::new();
        static TAKEN: TakenNames = TakenNames::new();
        *self.name.get_or_init(move || {
            let Site { unit, step, .. } = *self.site;
            let name = TAKEN.series(&PLOTS, self.site).name;
            if !matches!(unit, Unit::Number | Unit::Seconds) || step || color.is_some() {
                as_internal(|| events::configure_plot(name, unit, step, color));
            }
            name
        })
    }

    /// `None` for the main series.
    #[inline(always)]
    pub(crate) fn frames(&self) -> Option<Name> {
        static FRAMES: PerName<Series> = PerName::new();
        let name = || TAKEN_BY_FRAMES.series(&FRAMES, self.site).name;
        (!self.is_main_series).then(|| *self.name.get_or_init(name))
    }

    /// Kept apart from [`Self::frames`], since Tracy cannot mix both kinds in one series.
    #[inline]
    pub(crate) fn frame_ranges(&self) -> &'static Series {
        static RANGES: PerName<Series> = PerName::new();
        self.frame_ranges.get_or_init(|| TAKEN_BY_FRAMES.series(&RANGES, self.site))
    }
}

static TAKEN_BY_FRAMES: TakenNames = TakenNames::new();

/// The viewer merges series that have one name, so a later one gets its domain or a number added.
struct TakenNames(Mutex<BTreeSet<String>>);

impl TakenNames {
    const fn new() -> Self {
        Self(Mutex::new(BTreeSet::new()))
    }

    fn series(&self, all: &PerName<Series>, site: &Site) -> &'static Series {
        as_internal(|| {
            all.get_or_init(site, |_| Series {
                name: Name::leak(&self.take(site)),
                has_open_frame: false.into(),
            })
        })
    }

    fn take(&self, &Site { name, domain, .. }: &Site) -> String {
        let suffixes =
            domain.map(str::to_owned).into_iter().chain((2_u32..).map(|n| n.to_string()));
        let mut names =
            std::iter::once(name.to_owned()).chain(suffixes.map(|it| format!("{name} ({it})")));
        let mut taken = lock(&self.0);
        names.find(|name| taken.insert(name.clone())).unwrap_or_default()
    }
}
