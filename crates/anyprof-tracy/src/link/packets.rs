//! Learns from the client's own bytes when its queues were empty.
//!
//! After its welcome, the client sends packets: a length, and an LZ4 block of items. It sends one
//! when the next item does not fit, or when it has found every queue empty. So a packet with room to
//! spare is a sure sign of that, however late it is read.

use crate::backlog;

/// The status byte, the welcome message and the on-demand state.
pub(crate) const WELCOME_BYTES: usize = 1 + 1170 + 16;
/// Where the welcome has its flags.
pub(crate) const FLAGS_OFFSET: usize = 1 + 64;
/// The flag that has the viewer take a second allocation of an address as a free and an allocation.
pub(crate) const TOLERATES_MISSED_FREES: u8 = 2;
/// The most that a packet holds before it is compressed.
pub(crate) const PACKET_BYTES: usize = 256 << 10;

/// Follows the stream from the client.
#[derive(Default)]
pub(super) struct Packets {
    welcome_read: usize,
    /// The start of a packet whose end has not come.
    partial: Vec<u8>,
    /// How many have come whole.
    count: u64,
    /// The number, from 1, of the latest that the client sent because its queues were empty.
    latest_drain: u64,
}

/// A point in the stream. All that was queued before it has been sent once [`Packets::is_past`] it.
#[derive(Clone, Copy)]
pub(super) struct Mark(u64);

impl Packets {
    /// Takes the next bytes, and sets our flag if they are the welcome's.
    pub fn read(&mut self, bytes: &mut [u8]) {
        let (welcome, rest) =
            bytes.split_at_mut(bytes.len().min(WELCOME_BYTES - self.welcome_read));
        if let Some(flags) =
            FLAGS_OFFSET.checked_sub(self.welcome_read).and_then(|at| welcome.get_mut(at))
        {
            *flags |= TOLERATES_MISSED_FREES;
        }
        self.welcome_read += welcome.len();

        self.partial.extend_from_slice(rest);
        let mut unread = &self.partial[..];
        while let Some((&length, after)) = unread.split_first_chunk()
            && let Some((block, after)) =
                after.split_at_checked(u32::from_le_bytes(length) as usize)
        {
            self.count += 1;
            if decoded_size(block)
                .is_some_and(|size| size + backlog::largest_item() <= PACKET_BYTES)
            {
                self.latest_drain = self.count;
            }
            unread = after;
        }
        self.partial.drain(..self.partial.len() - unread.len());
    }

    /// The present, if every byte that the client has written so far has been read.
    ///
    /// The client may already have decided to send the next packet, so only the one after it counts.
    pub fn mark_now(&self) -> Mark {
        Mark(self.count + 2)
    }

    /// The moment at which an item was queued that has come in one of the packets so far.
    pub fn mark_received(&self) -> Mark {
        Mark(self.count + 1)
    }

    pub fn is_past(&self, mark: Mark) -> bool {
        self.latest_drain >= mark.0
    }
}

/// The size of an LZ4 block's content, from the lengths of its literals and its matches.
fn decoded_size(block: &[u8]) -> Option<usize> {
    const SHORTEST_MATCH: usize = 4;
    const OFFSET_BYTES: usize = 2;
    // A length of 15 goes on in further bytes, up to the first that is not 255.
    let length = |short: u8, at: &mut usize| {
        let (mut length, mut goes_on) = (usize::from(short), short == 15);
        while goes_on {
            let more = *block.get(*at)?;
            (length, goes_on, *at) = (length + usize::from(more), more == 255, *at + 1);
        }
        Some(length)
    };
    let (mut size, mut at) = (0, 0);
    loop {
        let token = *block.get(at)?;
        at += 1;
        let literals = length(token >> 4, &mut at)?;
        (size, at) = (size + literals, at + literals);
        if at == block.len() {
            return Some(size);
        }
        at += OFFSET_BYTES;
        size += SHORTEST_MATCH + length(token & 15, &mut at)?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packet(content_bytes: usize) -> Vec<u8> {
        let content: Vec<_> =
            (0..content_bytes).map(|i| (i * i / 1000 % 7 * (i % 300)) as u8).collect();
        let block = lz4_flex::block::compress(&content);
        assert_eq!(decoded_size(&block), Some(content_bytes));
        [&(block.len() as u32).to_le_bytes(), &block[..]].concat()
    }

    #[test]
    fn only_a_later_packet_with_room_to_spare_shows_empty_queues() {
        for piece in [1, 7, 100_000] {
            let mut packets = Packets::default();
            let mut feed = |mut bytes: Vec<u8>, mark| {
                bytes.chunks_mut(piece).for_each(|bytes| packets.read(bytes));
                (packets.is_past(mark), bytes)
            };
            let mark = Packets::default().mark_now();
            let (_, welcome) = feed(vec![0; WELCOME_BYTES], mark);
            assert_eq!(welcome.iter().position(|&byte| byte != 0), Some(FLAGS_OFFSET));
            let sizes = [20, PACKET_BYTES, PACKET_BYTES - 100, 150_000];
            assert_eq!(sizes.map(|size| feed(packet(size), mark).0), [false, false, false, true]);
        }
    }
}
