//! The connection between a viewer and the client, as the program's threads see it.
//!
//! Usually a thread of ours listens for viewers (`listener`), and passes each one's bytes to the
//! client and back (`relay`). If other code has started the client first, that has a port of its
//! own, and we can only watch it (`direct`).

pub(crate) mod client_threads;
mod direct;
mod listener;
pub(crate) mod packets;
mod probe;
mod relay;
mod sockets;
mod status;
mod system;

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Duration;

use anyprof_core::Control;
use anyprof_host::{PATIENCE, os, wait_until, warn};

use self::status::STATUS;
use crate::client::lifetime::Client;
use crate::settings::Settings;
use crate::{backlog, connection};

/// A waiting viewer tries every 20 ms.
const GRACE: Duration = Duration::from_millis(50);
/// Starting the client takes 0.3 s on an idle machine.
const LONGEST_START: Duration = Duration::from_secs(10);

/// Starts listening, gives a waiting viewer time to connect, and tells whether one ever could.
pub(crate) fn start(settings: Settings, control: Control) -> bool {
    if STATUS.has_started.swap(true, SeqCst) {
        return false;
    }
    if settings.sampling && !cfg!(feature = "sampling") {
        warn(format_args!(
            "ANYPROF_TRACY_SAMPLING needs a build with the feature `tracy-sampling`"
        ));
    }
    let runs = match Client::find() {
        Some(client) => {
            STATUS.is_direct.store(true, SeqCst);
            direct::watch(client, &settings, control)
        }
        None => listener::start(settings, control)
            .inspect_err(|error| warn(format_args!("no Tracy viewer can connect: {error}")))
            .unwrap_or(false),
    };
    if runs {
        wait_until(settings.wait.max(GRACE), connection::is_ready);
        wait_until(LONGEST_START, || connection::is_ready() || !STATUS.has_viewer.load(SeqCst));
    }
    runs
}

/// Whether viewers reach the client without the relay.
#[inline]
pub(crate) fn is_direct() -> bool {
    STATUS.is_direct.load(Relaxed)
}

/// A thread is inside a zone as the program ends.
pub(crate) fn note_open_zone() {
    STATUS.has_open_zone.store(true, SeqCst);
}

/// Waits until the viewer has the events so far, and their names.
pub(crate) fn flush() {
    // Viewers take at least 20 MB a second.
    let longest = PATIENCE + Duration::from_micros(backlog::bytes() / 20);
    if is_direct() {
        return direct::wait_for_sender(longest);
    }
    let ticket = STATUS.flushes_asked.fetch_add(1, SeqCst);
    wait_until(longest, || {
        connection::current().is_none() || STATUS.flushes_done.load(SeqCst) > ticket
    });
}

/// Sees the last events out.
pub(crate) fn finish() {
    STATUS.is_exiting.store(true, SeqCst);
    if os::other_threads_are_gone() {
        if connection::current().is_some() {
            warn(format_args!(
                "Windows ended Tracy's threads before this DLL's exit, so the capture may lack its \
                 end: call anyprof::flush() before the program ends"
            ));
        }
    } else if is_direct() {
        flush();
    } else {
        listener::report_if_closed();
        // The relay gives up sooner, and says so.
        let longest = LONGEST_START + relay::longest_exit();
        wait_until(longest, || !STATUS.has_viewer.load(SeqCst));
        // Other code may have started the client a moment ago.
        if Client::running().is_none() && Client::find().is_some() {
            client_threads::wait_for_kernel_symbols();
        }
    }
}

/// Waits while the client starts, since a child would inherit it half made.
pub(crate) fn before_fork() {
    wait_until(Duration::from_secs(60), || !STATUS.is_client_starting.load(SeqCst));
}

/// Lets go of the port and of the viewer.
pub(crate) fn in_forked_child() {
    listener::close_in_child();
    STATUS.is_client_starting.store(false, SeqCst);
}
