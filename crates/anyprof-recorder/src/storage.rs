//! Containers for hot paths. They grow inside `as_internal`, as the facade requires.

use anyprof_host::{as_internal, grown_to};

/// Figures that add up: those of one thread, of several, or of several stretches of time.
pub(crate) trait Merge {
    fn merge(&mut self, other: Self);
}

/// Values by a small index, of which a thread may use only a few.
#[derive(Clone)]
pub(crate) struct Sparse<T>(Vec<Option<Box<T>>>);

impl<T> Default for Sparse<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Sparse<T> {
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&T> {
        self.0.get(index)?.as_deref()
    }

    #[inline(always)]
    pub fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        self.0.get_mut(index)?.as_deref_mut()
    }

    #[inline(always)]
    pub fn get_or_insert_with(&mut self, index: usize, make: impl FnOnce() -> T) -> &mut T {
        #[cold]
        #[inline(never)]
        fn boxed<T>(make: impl FnOnce() -> T) -> Box<T> {
            as_internal(|| Box::new(make()))
        }
        grown_to(&mut self.0, index).get_or_insert_with(|| boxed(make))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, &T)> {
        self.0.iter().enumerate().filter_map(|(index, value)| Some((index, value.as_deref()?)))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        let values = self.0.iter_mut().enumerate();
        values.filter_map(|(index, value)| Some((index, value.as_deref_mut()?)))
    }
}

impl<T: Merge> Merge for Sparse<T> {
    fn merge(&mut self, other: Self) {
        for (index, theirs) in other.0.into_iter().enumerate() {
            let Some(theirs) = theirs else { continue };
            match grown_to(&mut self.0, index) {
                Some(ours) => ours.merge(*theirs),
                vacant => *vacant = Some(theirs),
            }
        }
    }
}

/// `Vec::push`, for a hot path.
#[inline(always)]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> &mut T {
    reserve(items, 1);
    items.push_mut(item)
}

/// `Vec::reserve`, for a hot path.
#[inline(always)]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) {
    #[cold]
    #[inline(never)]
    fn grow<T>(items: &mut Vec<T>, more: usize) {
        as_internal(|| items.reserve(more));
    }
    if items.capacity() - items.len() < more {
        grow(items, more);
    }
}

/// The first item that `matches`, after adding one from `make` if there is none.
#[inline]
pub(crate) fn find_or_push<T>(
    items: &mut Vec<T>,
    matches: impl FnMut(&T) -> bool,
    make: impl FnOnce() -> T,
) -> &mut T {
    match items.iter().position(matches) {
        Some(index) => &mut items[index],
        None => push(items, make()),
    }
}
