//! The passes that one thread holds: see [`Pass`](anyprof_core::Pass).

use std::ptr;

use super::set::Set;
use super::stored::SiteEntry;

/// A loop may have this many sites with a pass, unless two of them want the same pocket.
pub(super) const POCKETS: usize = 16;

/// What is left of one pass. The backend's seat has its zone, under the same number.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pocket {
    pub entry: Option<&'static SiteEntry>,
    pub calls: u32,
}

/// They are all from one backend, for one enclosing zone and one reading of its clock.
#[derive(Default)]
pub(crate) struct Passes {
    pub pockets: [Pocket; POCKETS],
    pub backend: Set,
    /// The gate's word when they were given.
    pub gate: u64,
    /// For a visitor: the pocket of the zone that is open on a pass.
    pub open: Option<usize>,
}

impl Passes {
    #[inline(always)]
    pub fn pocket_for(entry: &SiteEntry) -> usize {
        Self::pocket_at(ptr::from_ref(entry).addr())
    }

    /// The same, from the entry's address.
    #[inline(always)]
    pub fn pocket_at(address: usize) -> usize {
        address / align_of::<SiteEntry>() % POCKETS
    }

    /// The calls that are left of the pass for this site, if it has one.
    #[inline(always)]
    pub fn calls_at(&mut self, entry: &SiteEntry) -> Option<&mut u32> {
        let Pocket { entry: holder, calls } = &mut self.pockets[Self::pocket_for(entry)];
        if !ptr::eq(holder.map_or(ptr::null(), ptr::from_ref), entry) || *calls == 0 {
            std::hint::cold_path();
            return None;
        }
        Some(calls)
    }
}
