//! Programs that are signalled, or that end in odd ways.

pub const PROGRAMS: crate::Programs = &[];
