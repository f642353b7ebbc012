//! `tracy-client` and `tracing-tracy`, on the same on-demand client as anyprof.

use std::alloc::System;
use std::time::Duration;

use protocol::State;
use tracing_subscriber::prelude::*;
use tracy_client::{Client, ProfiledAllocator, frame_mark, non_continuous_frame, plot, span};

use crate::case::{Case, LONG_TEXT};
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
    let zone = |event, run| Case::zone(event, "tracy-client", run);
    let formatted_log = repeat!(|i| message(&format!("cell {i} of {}", i + 9)));
    vec![
        zone("zone", repeat!(|_| drop(span!("zone")))),
        zone("zone at 1000 sites", at_1000_sites!({ let _zone = span!("site"); })),
        zone("formatted zone", repeat!(|i| named_zone(&format!("cell {i} of {}", i + 9)))),
        zone("zone named by a string", repeat!(|i| named_zone(["even", "odd"][i as usize % 2]))),
        zone("zone with a call stack", repeat!(|_| drop(span!("stack", 8)))).heavy(),
        zone("zone and text", repeat!(|_| span!("text").emit_text("short text"))),
        zone("zone and 4 KB text", repeat!(|_| span!("long").emit_text(LONG_TEXT))).heavy(),
        zone("zone and value", repeat!(|i| span!("value").emit_value(i))),
        case("frame range", repeat!(|_| drop(non_continuous_frame!("peer's step")))).sorted(),
        case("frame", repeat!(|_| frame_mark())).sorted(),
        case("log", repeat!(|_| message("short text"))).sorted(),
        case("warning", repeat!(|_| client().color_message("short text", 0xFFC000FF, 0))).sorted(),
        case("formatted log", formatted_log).sorted(),
        case("ufmt log", formatted_log).sorted(),
        case("4 KB log", repeat!(|_| message(LONG_TEXT))).heavy(),
        case("plot", repeat!(|i| plot!("peer's plot", i as f64))),
        case("Duration plot", repeat!(|i| plot!("peer's latency", Duration::from_nanos(i).as_secs_f64()))),
        case("allocation", repeat!(|_| allocate(&ProfiledAllocator::new(System, 0)))).sorted(),
    ]
}

pub fn install_layer() -> &'static str {
    tracing_subscriber::registry().with(tracing_tracy::TracyLayer::default()).init();
    "tracing-tracy"
}
