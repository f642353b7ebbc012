//! The shape of the call tree, which all threads share.
//!
//! A *place* is one site under one parent, and becomes one row of the report. Its number means the
//! same on every thread, so a zone can name a parent that is open on another one. The figures are
//! not here: each thread keeps its own, by that number. Places are only ever added. Reading one
//! takes no lock, and a thread takes the lock for adding only when it first meets a parent and site.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, Mutex, OnceLock};

use anyprof_core::{Parent, Site, Token};
use anyprof_host::{as_internal, lock};
use foldhash::HashMap;

const CHUNK: usize = 256;
/// The most rows that the call tree has.
const MOST_PLACES: usize = CHUNK * CHUNK;

/// The number of a place. A parent's is lower than its children's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PlaceId(u32);

pub(crate) struct Place {
    pub site: &'static Site,
    pub parent: PlaceId,
    is_recursive: AtomicBool,
}

type Edges = HashMap<(PlaceId, u32), PlaceId>;

static PLACES: [OnceLock<Box<[OnceLock<Place>]>>; CHUNK] = [const { OnceLock::new() }; CHUNK];
/// Every edge that some thread has met, and the number of places.
static KNOWN: LazyLock<Mutex<(Edges, usize)>> = LazyLock::new(Mutex::default);

impl Default for PlaceId {
    fn default() -> Self {
        Self::ROOT
    }
}

impl PlaceId {
    /// Outside any zone: the parent of the roots.
    pub const ROOT: Self = Self(MOST_PLACES as u32);
    /// Where calls go once the tree is full.
    pub const NOWHERE: Self = Self(MOST_PLACES as u32 + 1);

    #[inline(always)]
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    /// Its number, which for `ROOT` and `NOWHERE` is past the end of any table.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    #[inline(always)]
    pub fn has_row(self) -> bool {
        self.index() < MOST_PLACES
    }

    /// A token that carries this place and a reading of the clock.
    #[inline(always)]
    pub fn token(self, ticks: u64) -> Token {
        Token(self.0.into(), ticks)
    }

    #[inline(always)]
    pub fn in_token(token: Token) -> Self {
        Self(token.0.min(Self::NOWHERE.0.into()) as u32)
    }

    /// The place that `parent` stands for, on a thread that is in `self`.
    #[inline(always)]
    pub fn or_given(self, parent: Parent) -> Self {
        match parent {
            Parent::Enclosing => self,
            Parent::Zone(token) | Parent::Future(token) => Self::in_token(token),
            _ => Self::ROOT,
        }
    }

    pub fn get(self) -> Option<&'static Place> {
        PLACES.get(self.index() / CHUNK)?.get()?[self.index() % CHUNK].get()
    }

    /// This place and those above it, from the inside out.
    pub fn and_ancestors(self) -> impl Iterator<Item = (Self, &'static Place)> {
        let with_place = |id: Self| Some((id, id.get()?));
        std::iter::successors(with_place(self), move |(_, place)| with_place(place.parent))
    }

    /// Whether this is `other`, or lies under it.
    pub fn is_within(self, other: Self) -> bool {
        self == other || self.and_ancestors().any(|(_, place)| place.parent == other)
    }

    /// Whether some call has come back to this place, or passed through it on its way back.
    pub fn is_recursive(self) -> bool {
        self.get().is_some_and(|place| place.is_recursive.load(Relaxed))
    }
}

/// One thread's copy of the edges that it has met.
#[derive(Clone, Default)]
pub(crate) struct Routes(Edges);

impl Routes {
    /// The place of `site` under `parent`. A recursive call goes back to the place that it is in.
    #[inline]
    pub fn place(&mut self, parent: PlaceId, site: &'static Site) -> PlaceId {
        match self.0.get(&(parent, site.id)) {
            Some(&place) => place,
            None => self.learn(parent, site),
        }
    }

    #[cold]
    fn learn(&mut self, parent: PlaceId, site: &'static Site) -> PlaceId {
        as_internal(|| {
            let place = {
                let (edges, count) = &mut *lock(&KNOWN);
                *edges.entry((parent, site.id)).or_insert_with(|| connect(parent, site, count))
            };
            self.0.insert((parent, site.id), place);
            place
        })
    }
}

fn connect(parent: PlaceId, site: &'static Site, count: &mut usize) -> PlaceId {
    if let Some((earlier, _)) = parent.and_ancestors().find(|(_, place)| place.site.id == site.id) {
        let cycle = parent.and_ancestors().take_while(|(id, _)| id.0 >= earlier.0);
        cycle.for_each(|(_, place)| place.is_recursive.store(true, Relaxed));
        return earlier;
    }
    if *count == MOST_PLACES || parent != PlaceId::ROOT && parent.get().is_none() {
        return PlaceId::NOWHERE;
    }
    let index = std::mem::replace(count, *count + 1);
    let chunk = PLACES[index / CHUNK].get_or_init(|| (0..CHUNK).map(|_| OnceLock::new()).collect());
    chunk[index % CHUNK].get_or_init(|| Place { site, parent, is_recursive: false.into() });
    PlaceId::from_index(index)
}
