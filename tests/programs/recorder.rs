//! Programs for the recorder's own tests.

pub const PROGRAMS: crate::Programs = &[];
