//! What is stored for each site and for each open zone.

use anyprof_core::Site;

use super::layout::{BuiltIn, FieldKind, Fields};
use super::set::Set;

pub(crate) struct SiteStates;

impl FieldKind for SiteStates {
    /// `None` for a backend that does not run.
    type For<P: BuiltIn> = Option<P::Site>;
}

/// A registered site, with each backend's state for it. A call site points straight to this.
#[repr(C, align(64))] // what a zone reads comes first, at the start of a cache line
pub(crate) struct SiteEntry {
    pub built_in: Fields<SiteStates>,
    pub site: &'static Site,
    /// Filled in at first use, since one of the user's backends may come after the site.
    #[cfg(feature = "custom")]
    pub outside: super::erased::ErasedSites,
}

// As with no backend, so that `catch_unwind` takes the same guards and futures in every build.
impl std::panic::RefUnwindSafe for SiteEntry {}

impl SiteEntry {
    /// Registers `site` with the built-in backends in `running`.
    #[allow(unused_mut, unused_variables, reason = "a build may have no built-in backend")]
    pub fn new(site: &'static Site, running: Set) -> Self {
        let mut built_in = Fields::<SiteStates>::default();
        each_built_in!(P => if running.has(P::INDEX) {
            *P::field_mut(&mut built_in) = Some(anyprof_core::Profiler::register_site(P::PROFILER, site));
        });
        Self {
            built_in,
            site,
            #[cfg(feature = "custom")]
            outside: Default::default(),
        }
    }
}

pub(crate) struct ZoneStates;

impl FieldKind for ZoneStates {
    type For<P: BuiltIn> = P::Zone;
}

/// One open zone: the only place where it is written down.
#[derive(Default)]
pub(crate) struct Frame {
    /// `None` for a muted zone.
    pub entry: Option<&'static SiteEntry>,
    /// The backends that saw the zone begin.
    pub seen_by: Set,
    /// How many frames lie under this one.
    #[cfg_attr(not(feature = "custom"), allow(dead_code))]
    pub depth: u16,
    /// The position to go back to: see `stack::Position`.
    pub outer: u64,
    /// The id of the `tracing` span that the zone stands for, or 0.
    #[cfg(feature = "tracing")]
    pub span: u64,
    pub built_in: Fields<ZoneStates>,
}
