//! Programs for the Perfetto trace and the output files.

pub const PROGRAMS: crate::Programs = &[];
