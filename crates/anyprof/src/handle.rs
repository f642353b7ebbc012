use core::fmt;

#[cfg(feature = "_runtime")]
use crate::runtime::backends::Tokens;

/// Stands for a zone, on any thread and also after the zone has ended.
///
/// It comes from [`current_zone`](crate::current_zone), and goes to the option `parent:`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct ZoneHandle {
    #[cfg(feature = "_runtime")]
    pub(crate) tokens: Tokens,
}

impl ZoneHandle {
    /// No zone. What is opened with this as its `parent:` is a root.
    pub const NONE: Self = Self {
        #[cfg(feature = "_runtime")]
        tokens: Tokens::NONE,
    };
}

impl Default for ZoneHandle {
    fn default() -> Self {
        Self::NONE
    }
}

impl fmt::Debug for ZoneHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ZoneHandle").finish_non_exhaustive()
    }
}
