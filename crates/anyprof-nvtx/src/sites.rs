//! What is registered with the tool once: domains, strings, categories, schemas and counters.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};

use anyprof_core::{Category, Color, Kind, Site, Value};
use anyprof_host::{PerName, as_internal, lasting, lock};

use crate::extension::counters::{self, CounterId};
use crate::extension::events::{Schema, Shape};
use crate::live::{Attributes, DomainHandle, Message, Registered};
use crate::warmth::Warmth;

/// Categories that have only a name are numbered from here, clear of the ones that people pick.
const FIRST_AUTOMATIC_CATEGORY: u32 = 1_000_000;

/// Reserves `count` numbers for lanes, which are the same on every thread, and returns the first.
fn reserve_lanes(count: usize) -> usize {
    static RESERVED: AtomicUsize = AtomicUsize::new(0);
    RESERVED.fetch_add(count, Relaxed)
}

pub(crate) struct Domain {
    pub handle: DomainHandle,
    /// It has a lane for each shape, from this one on.
    first_lane: usize,
    schemas: [OnceLock<Option<Schema>>; Shape::COUNT],
    categories: Mutex<BTreeMap<(Option<u32>, &'static str), u32>>,
}

impl Domain {
    pub fn named(name: Option<&'static str>) -> &'static Self {
        static DOMAINS: Mutex<BTreeMap<Option<&str>, &Domain>> = Mutex::new(BTreeMap::new());
        lock(&DOMAINS).entry(name).or_insert_with(|| {
            lasting(Self {
                handle: DomainHandle::new(name),
                first_lane: reserve_lanes(Shape::COUNT),
                schemas: Default::default(),
                categories: Mutex::default(),
            })
        })
    }

    pub fn schema(&self, shape: Shape) -> Option<Schema> {
        *self.schemas[shape.index()].get_or_init(|| Schema::register(self.handle, shape))
    }

    fn category(&self, Category { number, name }: Category<'static>) -> u32 {
        let mut categories = lock(&self.categories);
        let automatic = FIRST_AUTOMATIC_CATEGORY + categories.len() as u32;
        *categories.entry((number, name)).or_insert_with(|| {
            let number = number.unwrap_or(automatic);
            self.handle.name_category(number, name);
            number
        })
    }
}

/// A plot, for values of one type.
pub(crate) struct Counter {
    pub id: CounterId,
    pub lane: usize,
}

/// A plot's counter for floats, and its counter for integers. `None` where the tool has no counters.
type Counters = [OnceLock<Option<Counter>>; 2];

/// A site, as the tool knows it.
pub struct NvtxSite {
    pub(crate) name: &'static str,
    pub(crate) domain: &'static Domain,
    /// `None` under a tool that keeps no strings.
    pub(crate) registered_name: Option<Registered>,
    /// 0 for none.
    pub(crate) category: u32,
    /// A copy of the domain's, which saves the hot path a load.
    pub(crate) first_lane: usize,
    pub(crate) warmth: Warmth,
    counters: Option<&'static Counters>,
}

impl NvtxSite {
    pub(crate) fn register(site: &'static Site) -> Self {
        static STRINGS: PerName<Option<Registered>> = PerName::new();
        static COUNTERS: PerName<Counters> = PerName::new();
        let domain = Domain::named(site.domain);
        let warmth = Warmth::default();
        // Nsight projects a GPU zone onto its kernels, and a wait for a lock may never end.
        if site.kind != Kind::Zone {
            warmth.stay_cold();
        }
        let is_plot = site.kind == Kind::Plot;
        Self {
            name: site.name,
            domain,
            registered_name: *STRINGS.get_or_init(site, |_| domain.handle.register(site.name)),
            category: site.category.map_or(0, |category| domain.category(category)),
            first_lane: domain.first_lane,
            warmth,
            counters: is_plot.then(|| COUNTERS.get_or_init(site, |_| Counters::default())),
        }
    }

    /// A live event with this `text`, or else with the site's name.
    #[inline]
    pub(crate) fn attributes<'a>(
        &self,
        text: Option<&str>,
        color: Option<Color>,
        value: Option<Value>,
        scratch: &'a mut Vec<u8>,
    ) -> Attributes<'a> {
        let message = match (text, self.registered_name) {
            (None, Some(name)) => Message::registered(name),
            _ => Message::copy(text.unwrap_or(self.name), scratch),
        };
        Attributes::new(message, color, self.category, value)
    }

    /// The counter of `plot` for this type of value, if the tool has counters.
    #[inline(always)]
    pub(crate) fn counter(&self, plot: &Site, value: Value) -> Option<&'static Counter> {
        let is_integer = value.to_i64().is_some();
        let register = || {
            let id = as_internal(|| counters::register(self.domain.handle, plot, is_integer))?;
            Some(Counter { id, lane: reserve_lanes(1) })
        };
        self.counters?[usize::from(is_integer)].get_or_init(register).as_ref()
    }
}
