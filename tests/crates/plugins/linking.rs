//! Links the plugin as a Rust dylib.

fn main() {
    anyprof::profile_scope!("in_host");
    plugin::work(1);
    plugin::work(2);
    plugin::inlined_work();
    anyprof::set_enabled(false);
    plugin::work(3);
}
