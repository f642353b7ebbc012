use std::ops::{BitAnd, BitOr, Sub};

use super::layout::{BUILT_IN, MOST_BACKENDS};

/// A set of backends, by their indices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Set(pub u16);

impl Set {
    pub const EMPTY: Self = Self(0);
    pub const BUILT_IN: Self = Self::below(BUILT_IN);
    /// The backend of the user's own that was installed first.
    #[cfg(feature = "custom")]
    pub const FIRST_OUTSIDE: Self = Self::of(BUILT_IN);
    pub const ALL: Self = Self::below(MOST_BACKENDS);

    #[inline(always)]
    pub const fn of(index: usize) -> Self {
        Self(1 << index)
    }

    /// All the indices under `end`.
    #[inline(always)]
    pub const fn below(end: usize) -> Self {
        Self((1 << end) - 1)
    }

    #[inline(always)]
    pub const fn has(self, index: usize) -> bool {
        self.0 & 1 << index != 0
    }

    #[inline(always)]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline(always)]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let index = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(index)
        })
    }
}

impl FromIterator<usize> for Set {
    fn from_iter<I: IntoIterator<Item = usize>>(indices: I) -> Self {
        indices.into_iter().fold(Self::EMPTY, |set, index| set | Self::of(index))
    }
}

impl BitOr for Set {
    type Output = Self;

    #[inline(always)]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Set {
    type Output = Self;

    #[inline(always)]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Set {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
