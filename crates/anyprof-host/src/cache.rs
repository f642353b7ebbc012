//! Handles that a backend makes once and keeps for the life of the process.

use std::sync::{LazyLock, Mutex};

use anyprof_core::{Site, limits};
use foldhash::HashMap;
use once_cell::race::OnceRef;
use once_cell::sync::OnceCell;

use crate::{lock, rare};

const PAGE: usize = 256;
const PAGES: usize = limits::SITES / PAGE;
/// The first sites, which in most programs are all, are found with a single load.
const NEAR: usize = 4096;

/// One `T` for each site, at a fixed address. Reading takes no lock.
pub struct PerSite<T: 'static> {
    near: [OnceRef<'static, T>; NEAR],
    pages: [OnceRef<'static, [OnceCell<T>; PAGE]>; PAGES],
}

impl<T> PerSite<T> {
    /// An empty table.
    #[expect(clippy::new_without_default, reason = "only for statics")]
    pub const fn new() -> Self {
        Self { near: [const { OnceRef::new() }; _], pages: [const { OnceRef::new() }; _] }
    }

    /// The value for the site with this id, if it has been made.
    #[inline]
    pub fn get(&self, id: u32) -> Option<&'static T> {
        let Some(near) = self.near.get(id as usize) else {
            rare();
            return self.page(id).get()?[id as usize % PAGE].get();
        };
        near.get()
    }

    /// The value for `site`, which `make` gives the first time.
    #[inline(always)]
    pub fn get_or_init(&self, site: &Site, make: impl FnOnce() -> T) -> &'static T {
        self.get(site.id).unwrap_or_else(|| self.init(site.id, make))
    }

    #[cold]
    #[inline(never)]
    fn init(&self, id: u32, make: impl FnOnce() -> T) -> &'static T {
        let page =
            self.page(id).get_or_init(|| Box::leak(Box::new([const { OnceCell::new() }; _])));
        let value = page[id as usize % PAGE].get_or_init(make);
        self.near.get(id as usize).map_or(value, |near| near.get_or_init(|| value))
    }

    #[inline]
    fn page(&self, id: u32) -> &OnceRef<'static, [OnceCell<T>; PAGE]> {
        &self.pages[id as usize / PAGE % PAGES]
    }
}

type DomainAndName = (Option<&'static str>, &'static str);

/// One `T` for each name in each domain, shared by the sites that use it.
pub struct PerName<T: 'static> {
    by_site: PerSite<&'static T>,
    by_name: LazyLock<Mutex<HashMap<DomainAndName, &'static T>>>,
}

impl<T> PerName<T> {
    /// An empty table.
    #[expect(clippy::new_without_default, reason = "only for statics")]
    pub const fn new() -> Self {
        Self { by_site: PerSite::new(), by_name: LazyLock::new(Mutex::default) }
    }

    /// The value for the name of `site`. The first time, `make` gets the count of earlier names.
    #[inline]
    pub fn get_or_init(&self, site: &Site, make: impl FnOnce(usize) -> T) -> &'static T {
        self.by_site.get_or_init(site, || {
            let mut names = lock(&self.by_name);
            let index = names.len();
            *names
                .entry((site.domain, site.name))
                .or_insert_with(|| Box::leak(Box::new(make(index))))
        })
    }
}
