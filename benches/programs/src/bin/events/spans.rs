//! `tracing` spans. A process has one global subscriber, and each function here sets another.

use protocol::OURS;
use tracing::info_span;
use tracing_subscriber::prelude::*;

use crate::case::Case;
use crate::peers;

const VIA_INSTALL: [&str; 2] = ["span via install()", "span with a field via install()"];
const VIA_LAYER: [&str; 2] = ["span via layer()", "span with a field via layer()"];

fn spans([plain, with_field]: [&'static str; 2], who: &'static str) -> Vec<Case> {
    vec![
        Case::zone(plain, who, repeat!(|_| drop(info_span!("span").entered()))),
        Case::zone(with_field, who, repeat!(|i| drop(info_span!("span", i).entered()))),
    ]
}

pub fn via_install() -> Vec<Case> {
    anyprof::bridge::install().expect("no subscriber is set");
    let muted = repeat!(|_| drop(info_span!("muted").entered()));
    let event = repeat!(|i| tracing::info!("cell {i}"));
    let mut cases = spans(VIA_INSTALL, OURS);
    cases.push(Case::new("muted span via install()", OURS, muted).untraced());
    cases.push(Case::new("tracing event via install()", OURS, event).sorted());
    cases
}

pub fn via_layer() -> Vec<Case> {
    tracing_subscriber::registry().with(anyprof::bridge::layer()).init();
    spans(VIA_LAYER, OURS)
}

/// The tool's own layer is the peer of both.
pub fn via_peer_layer() -> Vec<Case> {
    let who = peers::install_layer();
    [spans(VIA_INSTALL, who), spans(VIA_LAYER, who)].concat()
}
