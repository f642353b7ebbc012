//! Every macro and lock of anyprof.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::pin::pin;
use std::sync::OnceLock;
use std::task::{Context, Waker};
use std::time::Duration;

use anyprof::sync::{Mutex, RwLock};
use anyprof::{
    Color, Level, ProfiledAllocator, ZoneHandle, current_zone, profile, profile_events,
    profile_frame, profile_frame_range, profile_future, profile_log, profile_plot, profile_range,
    profile_scope, profile_text, profile_thread, profile_ulog, profile_value, profile_zone,
};
use protocol::OURS;

use crate::case::{Case, LONG_TEXT};

/// A zone that is open on the main thread for the whole run.
pub static MAIN_ZONE: OnceLock<ZoneHandle> = OnceLock::new();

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

#[rustfmt::skip]
fn zones_under_the_main_thread(events: u64) {
    let parent = *MAIN_ZONE.wait();
    repeat!(|_| { profile_scope!(parent: parent, "task"); })(events);
}

pub fn cases() -> Vec<Case> {
    [zones(), others(), locks()].concat()
}

fn case(event: &'static str, run: fn(u64)) -> Case {
    Case::new(event, OURS, run)
}

#[rustfmt::skip]
fn zones() -> Vec<Case> {
    let zone = |event, run| Case::zone(event, OURS, run);
    vec![
        zone("zone", repeat!(|_| { profile_scope!("zone"); })),
        zone("outermost zone", repeat!(|_| { profile_scope!("outermost"); })).outermost().sorted(),
        zone("zone at 1000 sites", at_1000_sites!({ profile_scope!("site"); })),
        zone("zone with a guard", repeat!(|_| profile_zone!("guard").end())),
        zone("zone with a colour", repeat!(|_| { profile_scope!(color: Color::RED, "red"); })),
        zone("formatted zone", repeat!(|i| { profile_scope!("cell {i} of {}", i + 9); })),
        zone("zone named by a string", repeat!(|i| { profile_scope!(["even", "odd"][i as usize % 2]); })),
        zone("zone named by an event", repeat!(|i| { profile_scope!(Stage::ALL[i as usize % 2]); })),
        zone("zone with a call stack", repeat!(|_| { profile_scope!(callstack: 8, "stack"); })).heavy(),
        zone("#[profile] function", repeat!(|i| attributed(i))),
        zone("zone and text", repeat!(|_| { profile_scope!("text"); profile_text!("short text"); })),
        zone("zone and 4 KB text", repeat!(|_| { profile_scope!("long"); profile_text!(LONG_TEXT); })).heavy(),
        zone("zone and value", repeat!(|i| { profile_scope!("value"); profile_value!(i); })),
        zone("zone and named value", repeat!(|i| { profile_scope!("kernel"); profile_value!("flop", i); })),
        zone("current_zone and parent:", repeat!(|_| { profile_scope!(parent: current_zone(), "child"); })),
        zone("parent: on another thread", zones_under_the_main_thread),
        zone("future", repeat!(|i| poll_once(profile_future!(async { i }, "poll")))),
    ]
}

#[rustfmt::skip]
fn others() -> Vec<Case> {
    vec![
        // In a trace, this shows what the flush at the end of each sample adds.
        case("no event", repeat!(|_| {})),
        case("muted zone", repeat!(|_| { profile_scope!("muted"); })).untraced(),
        case("zone with when: false", repeat!(|i| { profile_scope!(when: i == u64::MAX, "rare"); })).untraced(),
        case("zone with fine: true", repeat!(|_| { profile_scope!(fine: true, "fine"); })).untraced(),
        case("range", repeat!(|_| profile_range!("range").end())).heavy(),
        case("frame range", repeat!(|_| profile_frame_range!("step").end())).sorted(),
        case("frame", repeat!(|_| profile_frame!())).sorted(),
        case("log", repeat!(|_| profile_log!("short text"))).sorted(),
        case("formatted log", repeat!(|i| profile_log!("cell {i} of {}", i + 9))).sorted(),
        case("ufmt log", repeat!(|i| profile_ulog!("cell {} of {}", i, i + 9))).sorted(),
        case("4 KB log", repeat!(|_| profile_log!(LONG_TEXT))).heavy(),
        case("warning", repeat!(|_| profile_log!(level: Level::Warn, "short text"))).sorted(),
        case("plot", repeat!(|i| profile_plot!("plot", i as f64))),
        case("Duration plot", repeat!(|i| profile_plot!("latency", Duration::from_nanos(i)))),
        case("thread name", repeat!(|_| profile_thread!("benchmark"))).heavy(),
        case("allocation", repeat!(|_| allocate(&ProfiledAllocator::new(System)))).sorted().untraced(),
    ]
}

#[rustfmt::skip]
fn locks() -> Vec<Case> {
    let lock = |event, run| case(event, run).sorted().untraced();
    vec![
        lock("Mutex", uncontended!(Mutex<()> = Mutex::named("mutex", ()), lock)),
        lock("RwLock read", uncontended!(RwLock<()> = RwLock::named("read", ()), read)),
        lock("RwLock write", uncontended!(RwLock<()> = RwLock::named("write", ()), write)),
    ]
}
