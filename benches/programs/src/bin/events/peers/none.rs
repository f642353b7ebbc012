//! With no backend there is nothing to compare with.

use crate::case::{Case, State};

pub fn cases(_: State) -> Vec<Case> {
    Vec::new()
}

pub fn install_layer() -> &'static str {
    panic!("this build has no peer")
}
