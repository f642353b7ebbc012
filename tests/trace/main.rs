//! Programs for the Perfetto trace and the output files.
