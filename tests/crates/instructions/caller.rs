//! Compiled with and without `--cfg instrumented`.

use std::pin::{Pin, pin};
#[cfg(plain)]
use std::sync::{Mutex, RwLock};
use std::task::{Context, Poll};

#[cfg(instrumented)]
use anyprof::{sync::Mutex, sync::RwLock, *};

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
        profile_gpu_scope!(gpu::Stream::DEFAULT, fine: true, Stage::Load);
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

#[cfg_attr(instrumented, profile("{x}"))]
async fn with_patterns(_: String, (x, _): (f64, String), mut y: f64) -> f64 {
    y += std::future::ready(x).await;
    opaque(y)
}

#[unsafe(no_mangle)]
pub fn case_size_of_a_future_with_patterns() -> usize {
    size_of_val(&with_patterns(String::new(), (0.0, String::new()), 0.0))
}

#[cfg_attr(instrumented, profile)]
#[unsafe(no_mangle)]
pub fn case_boxed_future(x: f64) -> Pin<Box<dyn Future<Output = f64>>> {
    let y = opaque(x);
    Box::pin(async move { opaque(y) })
}

#[cfg_attr(instrumented, profile)]
#[unsafe(no_mangle)]
pub fn case_boxed_future_from_elsewhere(
    future: Pin<Box<dyn Future<Output = f64>>>,
) -> Pin<Box<dyn Future<Output = f64>>> {
    future
}

#[unsafe(no_mangle)]
pub fn case_parent_and_amounts(x: f64) -> f64 {
    #[cfg(instrumented)]
    let parent = current_zone();
    let y = opaque(x);
    #[cfg(instrumented)]
    profile_scope!(parent: parent, "child");
    #[cfg(instrumented)]
    {
        profile_value!("flop", opaque(y));
        profile_value!(unit: Unit::Bytes, "read", 8);
        profile_plot!("latency", std::time::Duration::from_secs_f64(y));
    }
    opaque(y)
}

#[unsafe(no_mangle)]
pub fn case_report_and_trace(x: f64) -> f64 {
    #[cfg(instrumented)]
    if !take_report().is_empty() || !report().is_empty() || save_trace("run.pftrace").is_err() {
        return opaque(x);
    }
    x * 7.0
}

#[unsafe(no_mangle)]
pub fn case_mutex(total: &Mutex<f64>, x: f64) {
    if let Ok(mut total) = total.lock() {
        *total += opaque(x);
    }
}

#[unsafe(no_mangle)]
pub fn case_rw_lock(total: &RwLock<f64>) {
    let Ok(x) = total.read().map(|total| opaque(*total)) else { return };
    if let Ok(mut total) = total.write() {
        *total = x;
    }
}

#[unsafe(no_mangle)]
pub fn case_size_of_named_locks() -> usize {
    #[cfg(plain)]
    let locks = (Mutex::new(0u8), RwLock::new(0u8));
    #[cfg(instrumented)]
    let locks = (Mutex::named("total", 0u8), RwLock::named("table", 0u8));
    size_of_val(&locks)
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
