//! What lies between the macros and the backends. It exists only where a backend is compiled in.
//!
//! The modules form layers, and each imports only from those that are listed before it.

// What is stored, and the calls that reach a backend.
#[macro_use]
pub(crate) mod backends;
pub(crate) mod clean;
pub(crate) mod gate;
pub(crate) mod stack;
pub(crate) mod table;

// The lists of sites and of threads.
mod filter;
pub(crate) mod function_name;
#[cfg(feature = "cuda")]
mod gpu_timeline;
pub(crate) mod registry;
pub(crate) mod threads;

// The life of the process.
pub(crate) mod delivery;
mod ending;
pub(crate) mod start;

// From a call site and its arguments to a site and a clean text.
pub(crate) mod sites;
pub(crate) mod text;
pub(crate) mod variants;

// The events.
pub(crate) mod futures;
#[cfg(feature = "cuda")]
pub(crate) mod gpu_zones;
pub(crate) mod instants;
#[cfg(feature = "locks")]
pub(crate) mod locks;
pub(crate) mod ranges;
pub(crate) mod shortcut;
pub(crate) mod zones;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
