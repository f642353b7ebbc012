//! `tracing` spans. A process has one global subscriber, so each is timed in a process of its own.

use tracing::info_span;
use tracing_subscriber::prelude::*;

use crate::case::{Case, OURS};
use crate::peers;

/// Installs `subscriber`, which is `install`, `layer` or `peer`.
pub fn cases(subscriber: &str) -> Vec<Case> {
    let plain = |event, who| Case::new(event, who, repeat!(|_| drop(info_span!("span").entered())));
    let with_field =
        |event, who| Case::new(event, who, repeat!(|i| drop(info_span!("span", i).entered())));
    let of_install =
        |who| [plain("span, install()", who), with_field("span with a field, install()", who)];
    let of_layer =
        |who| [plain("span, layer()", who), with_field("span with a field, layer()", who)];
    match subscriber {
        "install" => {
            anyprof::bridge::install().expect("no subscriber is set");
            let muted = Case::new(
                "muted span, install()",
                OURS,
                repeat!(|_| drop(info_span!("muted").entered())),
            );
            let event = Case::new(
                "tracing event, install()",
                OURS,
                repeat!(|i| tracing::info!("cell {i}")),
            );
            [&of_install(OURS)[..], &[muted, event]].concat()
        }
        "layer" => {
            tracing_subscriber::registry().with(anyprof::bridge::layer()).init();
            of_layer(OURS).into()
        }
        _ => {
            let who = peers::install_layer();
            [of_install(who), of_layer(who)].concat()
        }
    }
}
