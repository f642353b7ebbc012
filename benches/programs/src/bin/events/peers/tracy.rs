//! `tracy-client` and `tracing-tracy`, on the same on-demand client as anyprof.

use std::alloc::System;

use tracing_subscriber::prelude::*;
use tracy_client::{Client, ProfiledAllocator, frame_mark, non_continuous_frame, plot, span};

use crate::case::{Case, LONG_TEXT, State};
use crate::ours::allocate;

fn client() -> Client {
    Client::running().expect("`cases` has started it")
}

fn message(text: &str) {
    client().message(text, 0);
}

fn named_zone(name: &str) {
    let _zone = client().span_alloc(Some(name), "named_zone", file!(), line!(), 0);
}

#[rustfmt::skip]
pub fn cases(_: State) -> Vec<Case> {
    let _ = Client::start();
    let case = |event, run| Case::new(event, "tracy-client", run);
    let formatted_log = repeat!(|i| message(&format!("cell {i} of {}", i + 9)));
    vec![
        case("zone", repeat!(|_| drop(span!("zone")))).also_on_two_threads(),
        case("zone at 1,000 sites", at_1000_sites!({ let _zone = span!("site"); })),
        case("zone with a formatted name", repeat!(|i| named_zone(&format!("cell {i} of {}", i + 9)))),
        case("zone named by a string", repeat!(|i| named_zone(["even", "odd"][i as usize % 2]))),
        case("zone with a call stack", repeat!(|_| drop(span!("stack", 8)))).heavy(),
        case("zone and text", repeat!(|_| span!("text").emit_text("short text"))),
        case("zone and 4 KB text", repeat!(|_| span!("long").emit_text(LONG_TEXT))).heavy(),
        case("zone and value", repeat!(|i| span!("value").emit_value(i))),
        case("frame range", repeat!(|_| drop(non_continuous_frame!("peer's step")))).heavy(),
        case("log", repeat!(|_| message("short text"))),
        case("formatted log", formatted_log).also_on_two_threads(),
        case("ufmt log", formatted_log),
        case("4 KB log", repeat!(|_| message(LONG_TEXT))).heavy(),
        case("plot", repeat!(|i| plot!("peer's plot", i as f64))).also_on_two_threads(),
        case("frame", repeat!(|_| frame_mark())).heavy(),
        case("allocation and free", repeat!(|_| allocate(&ProfiledAllocator::new(System, 0)))),
    ]
}

pub fn install_layer() -> &'static str {
    tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default()).init();
    "tracing-tracy"
}
