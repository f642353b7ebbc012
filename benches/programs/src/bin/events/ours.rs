//! Every macro of anyprof.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Waker};

use anyprof::{
    Color, ProfiledAllocator, profile, profile_events, profile_frame, profile_frame_range,
    profile_future, profile_log, profile_plot, profile_range, profile_scope, profile_text,
    profile_thread, profile_ulog, profile_value, profile_zone,
};

use crate::case::{Case, LONG_TEXT, OURS};

profile_events! {
    enum Stage {
        Load => { "load" },
        Solve => { "solve" },
    }
}

#[profile]
#[inline]
fn attributed(number: u64) -> u64 {
    number
}

fn poll_once(future: impl Future<Output = u64>) {
    let _ = black_box(pin!(future).poll(&mut Context::from_waker(Waker::noop())));
}

/// Allocates and frees one small block.
pub fn allocate(allocator: &impl GlobalAlloc) {
    let layout = Layout::new::<[u64; 8]>();
    // SAFETY: the layout is not empty, and the block goes back to its allocator with it.
    unsafe {
        let block = black_box(allocator.alloc(layout));
        assert!(!block.is_null());
        allocator.dealloc(block, layout);
    }
}

pub fn cases() -> Vec<Case> {
    [zones(), instants()].concat()
}

fn case(event: &'static str, run: fn(u64)) -> Case {
    Case::new(event, OURS, run)
}

#[rustfmt::skip]
fn zones() -> Vec<Case> {
    vec![
        case("empty loop", repeat!(|_| {})),
        case("zone", repeat!(|_| { profile_scope!("zone"); })).also_on_two_threads(),
        case("outermost zone", repeat!(|_| { profile_scope!("outermost"); })).outermost(),
        case("zone at 1,000 sites", at_1000_sites!({ profile_scope!("site"); })),
        case("zone with a guard", repeat!(|_| profile_zone!("guard").end())),
        case("zone with a colour", repeat!(|_| { profile_scope!(color: Color::RED, "red"); })),
        case("zone with a formatted name", repeat!(|i| { profile_scope!("cell {i} of {}", i + 9); })),
        case("zone named by a string", repeat!(|i| { profile_scope!(["even", "odd"][i as usize % 2]); })),
        case("zone named by an event", repeat!(|i| { profile_scope!(Stage::ALL[i as usize % 2]); })),
        case("zone with a call stack", repeat!(|_| { profile_scope!(callstack: 8, "stack"); })).heavy(),
        case("muted zone", repeat!(|_| { profile_scope!("muted"); })),
        case("zone, when: false", repeat!(|i| { profile_scope!(when: i == u64::MAX, "rare"); })),
        case("zone, fine: true", repeat!(|_| { profile_scope!(fine: true, "fine"); })),
        case("#[profile] function", repeat!(|i| attributed(i))),
        case("future, polled once", repeat!(|i| poll_once(profile_future!(async { i }, "poll")))),
        case("zone and text", repeat!(|_| { profile_scope!("text"); profile_text!("short text"); })),
        case("zone and 4 KB text", repeat!(|_| { profile_scope!("long"); profile_text!(LONG_TEXT); })).heavy(),
        case("zone and value", repeat!(|i| { profile_scope!("value"); profile_value!(i); })),
        case("range", repeat!(|_| profile_range!("range").end())).heavy(),
        case("frame range", repeat!(|_| profile_frame_range!("step").end())).heavy(),
    ]
}

#[rustfmt::skip]
fn instants() -> Vec<Case> {
    vec![
        case("log", repeat!(|_| profile_log!("short text"))),
        case("formatted log", repeat!(|i| profile_log!("cell {i} of {}", i + 9))).also_on_two_threads(),
        case("ufmt log", repeat!(|i| profile_ulog!("cell {} of {}", i, i + 9))),
        case("4 KB log", repeat!(|_| profile_log!(LONG_TEXT))).heavy(),
        case("plot", repeat!(|i| profile_plot!("plot", i as f64))).also_on_two_threads(),
        case("frame", repeat!(|_| profile_frame!())).heavy(),
        case("thread name", repeat!(|_| profile_thread!("benchmark"))).heavy(),
        case("allocation and free", repeat!(|_| allocate(&ProfiledAllocator::new(System)))),
        Case::new("allocation and free", "unprofiled System", repeat!(|_| allocate(&System))),
    ]
}
