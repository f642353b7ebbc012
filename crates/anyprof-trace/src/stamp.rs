//! Whole packets that are encoded once, and then only copied and given their time.

use crate::packets::event_packet;
use crate::wire::Fields;

/// The packet of an event that is the same each time, but for its step from the event before.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    bytes: [u8; Self::BYTES],
    len: u8,
}

impl Stamp {
    pub const BYTES: usize = 32;
    /// A step must be below this, to fit two bytes of seven bits.
    pub const STEP_LIMIT: u64 = 1 << 14;

    /// Where the packet has its length, its step and the length of its event.
    pub const PACKET_AT: usize = 1;
    const STEP_AT: usize = 5;
    pub const EVENT_AT: usize = 8;

    /// `event` must encode at most 16 bytes.
    pub fn new(event: impl FnOnce(&mut Fields<'_>)) -> Self {
        let mut bytes = [0; Self::BYTES];
        let mut fields = Fields::new(&mut bytes);
        let lengths_at = event_packet(&mut fields, Self::STEP_LIMIT - 1, event);
        debug_assert_eq!(lengths_at, (Self::PACKET_AT, Self::EVENT_AT));
        Self { len: fields.len() as u8, bytes }
    }

    /// Writes the packet, and returns its length. Protobuf lets a small step take two bytes too.
    #[inline(always)]
    pub fn print(&self, step: u64, to: &mut [u8]) -> usize {
        const MORE_FOLLOWS: u8 = 0x80;
        to[..Self::BYTES].copy_from_slice(&self.bytes);
        (to[Self::STEP_AT], to[Self::STEP_AT + 1]) = (step as u8 | MORE_FOLLOWS, (step >> 7) as u8);
        self.len.into()
    }
}
