//! With no backend, or with an empty one, there is no profiler to compare with.

use protocol::State;

use crate::case::Case;

pub fn cases(_: State) -> Vec<Case> {
    Vec::new()
}

pub fn install_layer() -> &'static str {
    panic!("this build has no peer")
}
