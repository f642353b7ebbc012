//! Compiled with and without `--cfg instrumented`.

use std::pin::pin;
use std::task::{Context, Poll};

#[cfg(instrumented)]
use anyprof::*;

#[cfg(instrumented)]
profile_events! {
    enum Stage {
        Load => { color: Color::RED, "load" },
    }
}

unsafe extern "Rust" {
    /// Might unwind, so a guard with a `Drop` would need a landing pad around it.
    safe fn opaque(value: f64) -> f64;
}

#[unsafe(no_mangle)]
pub fn case_every_macro(values: &[f64], name: &str) -> f64 {
    #[cfg(instrumented)]
    profile_scope!();
    #[cfg(instrumented)]
    let guards = (profile_zone!(name), profile_range!("{name}"), profile_frame_range!("frame"));
    let mut sum = name.len() as f64;
    for value in values {
        #[cfg(instrumented)]
        profile_scope!(color: Color::RED, category: name, when: opaque(sum) > 0.0, "{sum}");
        #[cfg(instrumented)]
        profile_gpu_scope!(0usize, fine: true, Stage::Load);
        sum += opaque(*value);
        #[cfg(instrumented)]
        {
            profile_text!("{}", values[7]);
            profile_value!(sum);
            profile_log!(level: Level::Warn, "{}", name.to_uppercase());
            profile_ulog!("{}", values.len());
            profile_plot!("{name}", opaque(sum));
            profile_frame!();
            profile_thread!("{name}");
        }
    }
    #[cfg(instrumented)]
    {
        guards.0.end();
        guards.1.end();
    }
    sum
}

#[cfg_attr(instrumented, profile(range: true, "{x}"))]
async fn asynchronous(x: f64) -> f64 {
    opaque(x) + std::future::ready(x).await
}

#[unsafe(no_mangle)]
pub fn case_async_function(x: f64, context: &mut Context<'_>) -> (Poll<f64>, usize) {
    let future = pin!(asynchronous(x));
    let size = size_of_val(&*future);
    (future.poll(context), size)
}

#[unsafe(no_mangle)]
pub fn case_future(x: f64, context: &mut Context<'_>) -> Poll<f64> {
    let future = async { opaque(x) };
    #[cfg(instrumented)]
    let future = profile_future!(future, range: true, "{x}");
    pin!(future).poll(context)
}

#[unsafe(no_mangle)]
pub fn case_scope_in_another_crate(x: f64) -> f64 {
    callee::scoped(x)
}

#[unsafe(no_mangle)]
pub fn case_attribute_in_another_crate(x: f64) -> f64 {
    callee::attributed(x)
}

#[unsafe(no_mangle)]
pub fn case_guards_in_another_crate(x: f64) -> f64 {
    callee::guarded(x)
}
