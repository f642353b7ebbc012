//! Knows the facade by other names.

pub mod engine {
    pub use prof as profiling;
}

prof::profile_events! {
    pub enum Stage {
        Load => { "load" },
    }
}

#[prof::profile]
pub fn by_its_new_name() {
    prof::profile_scope!(Stage::Load);
    prof::profile_ulog!("{}", 1);
}

#[engine::profiling::profile(crate = crate::engine::profiling, "named")]
pub async fn by_a_path() {}
