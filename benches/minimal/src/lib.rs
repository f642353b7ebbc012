//! The least that a library does with a profiling facade.

pub fn double(number: u32) -> u32 {
    #[cfg(feature = "anyprof")]
    anyprof::profile_scope!("double");
    #[cfg(feature = "profiling")]
    profiling::scope!("double");
    2 * number
}
