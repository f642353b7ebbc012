//! What lies between the macros and the backends. It exists only where a backend is compiled in.

#[macro_use]
pub(crate) mod backends;
#[cfg(feature = "custom")]
pub(crate) mod custom;
mod filter;
pub(crate) mod function_name;
pub(crate) mod gate;
#[cfg(feature = "cuda")]
pub(crate) mod gpu;
pub(crate) mod instants;
pub(crate) mod lifecycle;
pub(crate) mod polls;
pub(crate) mod ranges;
pub(crate) mod sites;
pub(crate) mod text;
mod threads;
pub(crate) mod variants;
pub(crate) mod zones;

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
