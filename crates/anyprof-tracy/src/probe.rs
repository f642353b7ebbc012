//! Finds out when a viewer has everything, where it will not say so.
//!
//! A viewer ends the connection only once every zone has ended. If the program exits with one open,
//! silence proves nothing, since the link or either side may just be slow. So we send probes: events
//! that the viewer must ask about, which it does only after all that came before them.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use anyprof_core::{Level, Unit};

use crate::client;

/// More than a probe and its answer take, and less than any run of queued events.
const PROBE_BYTES: usize = 256;
/// One is not enough, since a probe may overtake an answer that leads to further questions.
const QUIET_ROUNDS: u32 = 2;

/// What has passed since the latest probe. Both directions of the relay add to it.
#[derive(Default)]
pub(crate) struct Round {
    /// The address that the viewer has yet to ask about, or 0.
    awaited: AtomicU64,
    has_other_questions: AtomicBool,
    bytes: AtomicUsize,
}

impl Round {
    pub fn note_question(&self, address: u64) {
        if address == 0 || self.awaited.compare_exchange(address, 0, SeqCst, SeqCst).is_err() {
            self.has_other_questions.store(true, SeqCst);
        }
    }

    pub fn note_sent(&self, bytes: usize) {
        self.bytes.fetch_add(bytes, SeqCst);
    }
}

#[derive(Default)]
pub(crate) struct Prober {
    /// The rounds in a row in which only the probe passed. `None` before the first probe.
    quiet_rounds: Option<u32>,
}

impl Prober {
    /// Whether the viewer has everything. If that is still open, it sends the next probe when due.
    pub fn viewer_has_all(&mut self, round: &Round) -> bool {
        if round.awaited.load(SeqCst) != 0 {
            return false;
        }
        let was_quiet = !round.has_other_questions.swap(false, SeqCst)
            & (round.bytes.swap(0, SeqCst) <= PROBE_BYTES);
        if self.quiet_rounds.is_none() {
            let notice = "anyprof: the program ended while other threads were inside zones";
            client::message(Level::Warn, None, notice);
        }
        let quiet_rounds = self.quiet_rounds.filter(|_| was_quiet).map_or(0, |rounds| rounds + 1);
        self.quiet_rounds = Some(quiet_rounds);
        if quiet_rounds < QUIET_ROUNDS {
            // A plot with no samples. The viewer asks for its name at each new address.
            let name = client::lasting("anyprof");
            round.awaited.store(name.as_ptr().addr() as u64, SeqCst);
            client::configure_plot(name, Unit::Number, false, None);
        }
        quiet_rounds == QUIET_ROUNDS
    }
}
