//! Finds out when a viewer has everything, where it will not say so.
//!
//! A viewer says goodbye only at exit, and only once every zone has ended. Otherwise silence proves
//! nothing, since the link or either side may just be slow. So we send probes: events that the viewer
//! must ask about, which it does only after all that came before them.

use anyprof_core::Unit;

use super::packets::{Mark, Packets};
use crate::client::events;
use crate::client::text::Name;

/// One is not enough, since a probe may overtake an answer that leads to further questions.
const QUIET_ROUNDS: u32 = 2;

/// Rounds of one probe each, until the viewer has asked about nothing else in two of them.
pub(super) struct Probing {
    stage: Stage,
    has_other_questions: bool,
    quiet_rounds: u32,
}

enum Stage {
    /// The viewer has yet to ask about this address.
    Sent(u64),
    /// It has asked, and the client has yet to empty its other queues.
    Asked(Mark),
}

impl Probing {
    pub fn start() -> Self {
        Self { stage: send_probe(), has_other_questions: false, quiet_rounds: 0 }
    }

    pub fn note_question(&mut self, address: u64, packets: &Packets) {
        match self.stage {
            Stage::Sent(probe) if probe == address => {
                self.stage = Stage::Asked(packets.mark_received())
            }
            _ => self.has_other_questions = true,
        }
    }

    /// Whether the viewer has all that was queued at the start. If not, it sends a probe when due.
    pub fn viewer_has_all(&mut self, packets: &Packets) -> bool {
        if !matches!(self.stage, Stage::Asked(mark) if packets.is_past(mark)) {
            return false;
        }
        let was_quiet = !std::mem::take(&mut self.has_other_questions);
        self.quiet_rounds = if was_quiet { self.quiet_rounds + 1 } else { 0 };
        if self.quiet_rounds < QUIET_ROUNDS {
            self.stage = send_probe();
        }
        self.quiet_rounds >= QUIET_ROUNDS
    }
}

/// A plot with no samples, which the viewer does not draw. It asks for the name at each new address.
fn send_probe() -> Stage {
    let name = Name::leak("anyprof");
    events::configure_plot(name, Unit::Number, false, None);
    Stage::Sent(name.address())
}
