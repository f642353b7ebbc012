//! What is registered with the tool once: domains, strings, categories, schemas and counters.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, OnceLock};

use anyprof_core::{Category, Site, Span, Value};
use anyprof_host::{PerName, PerSite, lock};
use foldhash::HashMap;

use crate::EXTENSIONS;
use crate::batch::Warmth;
use crate::extension::Shape;
use crate::live::{Attributes, DomainHandle, Message, Registered};

/// Categories that have only a name are numbered from here, clear of the ones that people pick.
const FIRST_AUTOMATIC_CATEGORY: u32 = 1_000_000;

pub(crate) struct Domain {
    pub handle: DomainHandle,
    /// Dense, from 0.
    pub index: usize,
    schemas: [OnceLock<u64>; Shape::COUNT],
    categories: Mutex<HashMap<Category<'static>, u32>>,
}

impl Domain {
    fn named(name: Option<&'static str>) -> &'static Self {
        static DOMAINS: LazyLock<Mutex<HashMap<Option<&str>, &Domain>>> =
            LazyLock::new(Mutex::default);
        let mut domains = lock(&DOMAINS);
        let index = domains.len();
        domains.entry(name).or_insert_with(|| {
            let handle = DomainHandle::new(name);
            Box::leak(Box::new(Self {
                handle,
                index,
                schemas: Default::default(),
                categories: Mutex::default(),
            }))
        })
    }

    pub fn schema(&self, shape: Shape) -> u64 {
        let register =
            || EXTENSIONS.get().map_or(0, |tool| tool.register_schema(self.handle, shape));
        *self.schemas[shape.index()].get_or_init(register)
    }

    fn category(&self, category: Category<'static>) -> u32 {
        let mut categories = lock(&self.categories);
        let automatic = FIRST_AUTOMATIC_CATEGORY + categories.len() as u32;
        *categories.entry(category).or_insert_with(|| {
            let number = category.number.unwrap_or(automatic);
            self.handle.name_category(number, category.name);
            number
        })
    }
}

/// A site, as the tool knows it.
pub(crate) struct Label {
    pub domain: &'static Domain,
    pub name: Registered,
    /// 0 for none.
    pub category: u32,
    pub warmth: Warmth,
}

impl Label {
    #[inline]
    pub fn attributes<'a>(&self, span: &Span<'_>, scratch: &'a mut Vec<u8>) -> Attributes<'a> {
        let message = match span.formatted_name {
            Some(name) => Message::copy(name, scratch),
            None => Message::Registered(self.name),
        };
        Attributes::new(message, span.color, self.category, None)
    }
}

#[inline(always)]
pub(crate) fn label(site: &'static Site) -> &'static Label {
    static LABELS: PerSite<Label> = PerSite::new();
    static STRINGS: PerName<Registered> = PerName::new();
    LABELS.get_or_init(site, move || {
        let domain = Domain::named(site.domain);
        Label {
            domain,
            name: *STRINGS.get_or_init(site, |_| domain.handle.register(site.name)),
            category: site.category.map_or(0, |category| domain.category(category)),
            warmth: Warmth::default(),
        }
    })
}

pub(crate) struct Counter {
    pub domain: DomainHandle,
    pub id: u64,
    /// Dense, from 0.
    pub index: usize,
}

/// The counter for this plot and this type of value, if the tool has counters.
#[inline]
pub(crate) fn counter(site: &'static Site, value: Value) -> Option<&'static Counter> {
    static BY_TYPE: PerName<[OnceLock<Option<Counter>>; 2]> = PerName::new();
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let is_integer = value.to_i64().is_some();
    let register = || {
        let domain = Domain::named(site.domain).handle;
        let id = EXTENSIONS.get()?.register_counter(domain, site, is_integer)?;
        Some(Counter { domain, id, index: COUNT.fetch_add(1, Relaxed) })
    };
    BY_TYPE.get_or_init(site, |_| Default::default())[usize::from(is_integer)]
        .get_or_init(register)
        .as_ref()
}
