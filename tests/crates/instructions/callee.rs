//! Small functions with no `#[inline]`, which rustc offers to other crates only if they call nothing.

pub fn scoped(x: f64) -> f64 {
    #[cfg(instrumented)]
    anyprof::profile_scope!();
    x * 2.0
}

#[cfg_attr(instrumented, anyprof::profile(color: 0xff0000, "attribute {x}"))]
pub fn attributed(x: f64) -> f64 {
    x + 3.0
}

pub fn guarded(x: f64) -> f64 {
    #[cfg(instrumented)]
    let guards = (anyprof::profile_zone!("{x}"), anyprof::profile_range!("range"));
    #[cfg(instrumented)]
    {
        anyprof::profile_text!("{x}");
        anyprof::profile_value!(x);
        anyprof::profile_value!("flop", x);
        anyprof::profile_scope!(parent: anyprof::current_zone(), "child");
        anyprof::profile_log!("{x}");
        anyprof::profile_plot!("x", x);
        anyprof::profile_frame!();
        anyprof::profile_thread!("thread");
        guards.0.end();
    }
    x - 5.0
}
