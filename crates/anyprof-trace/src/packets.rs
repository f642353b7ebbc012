//! The packets that tell a viewer how to read the events, and the parts that events share.

use anyprof_core::Value;

use crate::schema::{PACKET, annotation, clocks, event, packet};
use crate::wire::{FIELD_BYTES, Fields};

/// The most that a packet takes beside its texts.
pub const PACKET_BYTES: usize = 10 * FIELD_BYTES;

/// Each chunk starts its sequence afresh and is written in one piece. So all threads, and even all
/// processes, can use one id, which takes a single byte. It is well above those of a system trace.
pub const SEQUENCE: u64 = 111;

#[inline(always)]
pub fn packet(fields: &mut Fields<'_>, content: impl FnOnce(&mut Fields<'_>)) {
    fields.message(PACKET, |fields| {
        fields.number(packet::SEQUENCE, SEQUENCE);
        content(fields);
    });
}

/// The packet of an event. Returns where the lengths of the packet and of the event lie.
#[inline(always)]
pub fn event_packet(
    fields: &mut Fields<'_>,
    step: u64,
    content: impl FnOnce(&mut Fields<'_>),
) -> (usize, usize) {
    let packet = fields.open(PACKET);
    fields.number(packet::SEQUENCE, SEQUENCE);
    fields.number(packet::TIMESTAMP, step);
    let event = fields.open(packet::EVENT);
    content(fields);
    fields.close(event);
    (packet, event + fields.close(packet))
}

pub fn clock_reading(fields: &mut Fields<'_>, id: u64, time: u64) {
    fields.message(clocks::CLOCK, |clock| {
        clock.number(clocks::CLOCK_ID, id);
        clock.number(clocks::CLOCK_TIME, time);
        if id == clocks::STEPS {
            clock.number(clocks::CLOCK_IS_INCREMENTAL, 1);
        }
    });
}

/// Makes the viewer forget all earlier packets. From here on, events are on `track` unless they name
/// another, and each has its time as the step from the one before.
pub fn fresh_start(fields: &mut Fields<'_>, track: u64) {
    packet(fields, |packet| {
        packet.number(packet::FLAGS, packet::STATE_CLEARED);
        // Perfetto refuses snapshots that go back in time, and chunks come in any order. So each
        // starts at zero, and its first step is the whole Unix time.
        packet.message(packet::CLOCK_SNAPSHOT, |snapshot| {
            clock_reading(snapshot, clocks::UNIX, 0);
            clock_reading(snapshot, clocks::STEPS, 0);
        });
        packet.message(packet::DEFAULTS, |defaults| {
            defaults.number(packet::CLOCK, clocks::STEPS);
            defaults.message(packet::EVENT, |event| event.number(event::TRACK, track));
        });
    });
}

/// The value of a slice's argument.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    Text(&'a str),
    Number(Value),
}

impl Argument<'_> {
    /// The most that [`write`](Self::write) takes.
    #[inline]
    pub fn room(self, name: &[&str]) -> usize {
        let text = if let Self::Text(text) = self { text.len() } else { 0 };
        4 * FIELD_BYTES + text + name.iter().map(|part| part.len()).sum::<usize>()
    }

    /// Adds the argument to an event. Its name consists of the parts in `name`.
    #[inline]
    pub fn write(self, event: &mut Fields<'_>, name: &[&str]) {
        event.message(
            event::ANNOTATION,
            #[inline(always)]
            |argument| {
                argument.joined(annotation::NAME, name);
                match self {
                    Self::Text(text) => argument.text(annotation::TEXT, text),
                    Self::Number(Value::Int(value)) => {
                        argument.number(annotation::INT, value.cast_unsigned());
                    }
                    Self::Number(Value::Uint(value)) => argument.number(annotation::UINT, value),
                    Self::Number(value) => argument.float(annotation::FLOAT, value.to_f64()),
                }
            },
        );
    }
}
