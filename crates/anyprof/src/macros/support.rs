//! What the macros' error messages and `#[profile]` expand to.
