use std::collections::BTreeMap;
use std::sync::Mutex;

use anyprof_core::Site;

use crate::{lasting, lock};

type DomainAndName = (Option<&'static str>, &'static str);

/// One `T` for each name in each domain, for the sites that feed one plot or one series of frames.
///
/// A lookup takes a lock, so do it in `register_site` and keep the result there.
pub struct PerName<T: 'static>(Mutex<BTreeMap<DomainAndName, &'static T>>);

impl<T> PerName<T> {
    /// An empty table.
    #[expect(clippy::new_without_default, reason = "only for statics")]
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// The value for the name of `site`. The first time, `make` gets the count of earlier names.
    pub fn get_or_init(&self, site: &Site, make: impl FnOnce(usize) -> T) -> &'static T {
        let mut names = lock(&self.0);
        let index = names.len();
        names.entry((site.domain, site.name)).or_insert_with(|| lasting(make(index)))
    }
}
