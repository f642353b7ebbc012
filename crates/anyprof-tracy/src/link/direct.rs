//! Watches a client that other code has started, and that viewers reach on its own port.

use std::thread::sleep;
use std::time::{Duration, Instant};

use anyprof_core::Control;
use anyprof_host::{rank, spawn, warn};

use super::client_threads;
use crate::client::lifetime::Client;
use crate::connection;
use crate::settings::Settings;

pub(super) fn watch(client: Client, settings: &Settings, control: Control) -> bool {
    if !settings.listen.is_loopback() || rank().is_some_and(|rank| rank.index > 0) {
        warn(format_args!(
            "Tracy's client was started before anyprof's first event, so it listens on loopback \
             and on a port of its own choice"
        ));
    }
    client_threads::wait_for_kernel_symbols();
    spawn("anyprof-tracy", move || {
        loop {
            connection::set(control, client.is_connected());
            sleep(Duration::from_millis(5));
        }
    })
}

/// Without the relay, a sending thread that has gone idle is the only sign of delivery. Shutting
/// the client down would free memory that the code which started it may be using.
pub(super) fn wait_for_sender(longest: Duration) {
    const WINDOW: Duration = Duration::from_millis(300);
    let start = Instant::now();
    while Client::running().is_some_and(Client::is_connected) && start.elapsed() < longest {
        let before = client_threads::sender_cpu_time();
        sleep(WINDOW);
        let used = client_threads::sender_cpu_time().zip(before).map(|(now, before)| now - before);
        if used.is_some_and(|used| used < WINDOW / 100) {
            return;
        }
    }
}
