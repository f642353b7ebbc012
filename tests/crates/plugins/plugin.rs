//! An instrumented shared library.

#[unsafe(no_mangle)]
pub extern "C" fn work(step: u32) {
    anyprof::profile_scope!("in_plugin");
    anyprof::profile_text!("step {step}");
}

/// Inlined into the program, with its call site.
#[inline]
pub fn inlined_work() {
    anyprof::profile_scope!("inlined");
}
