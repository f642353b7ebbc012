use anyprof::*;

pub fn misplaced() {
    profile_scope!(level: Level::Warn, "a"); // error: `level:` applies to logs only
    profile_log!(unit: Unit::Bytes, "a"); // error: `unit:` applies to plots and named values only
    profile_scope!(step: true, "a"); // error: `step:` applies to plots only
    profile_scope!(range: true, "a"); // error: `range:` applies to futures
    profile_log!(callstack: 4, "a"); // error: `callstack:` applies to zones only
    profile_scope!(callstack: 63, "a"); // error: at most 62 frames
    profile_frame!(color: Color::RED, "a"); // error: has no `color:`
    profile_log!(parent: current_zone(), "a"); // error: `parent:` applies to zones
}

pub fn not_constant(domain: &'static str, fine: bool) {
    profile_scope!(domain: domain, "a"); // error: non-constant value
    profile_scope!(fine: fine, "a"); // error: non-constant value
}
