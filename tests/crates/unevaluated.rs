//! Each variable and function here is used by one macro and by nothing else.

use std::cell::Cell;

use anyprof::*;

#[profile("{only_in_the_name}")]
fn plain(only_in_the_name: u8) {}

#[profile(when: only_in_an_option)]
async fn asynchronous(only_in_an_option: bool) {}

fn main() {
    let evaluated = Cell::new(0u32);
    let count = || evaluated.replace(evaluated.get() + 1);
    let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p] = [count; 16];
    profile_scope!("a name to look for");
    profile_scope!(color: a(), category: (b(), "io"), when: c() > 0, "{}", d());
    profile_scope!(fine: true, e().to_string());
    profile_text!("{}", f());
    profile_value!(g());
    profile_value!("flop", o());
    profile_scope!(parent: (p(), current_zone()).1, "child");
    profile_range!("{}", h()).end();
    profile_log!("{}", i());
    profile_ulog!("{}", j());
    profile_plot!("plot", k());
    profile_thread!("{}", l());
    profile_gpu_scope!((m(), gpu::Stream::DEFAULT).1, "gpu");
    drop(profile_future!(asynchronous(true), "{}", n()));
    plain(0);
    println!("evaluated {}", evaluated.get());
}
