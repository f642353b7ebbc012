//! Splits Tracy's protocol 83 into items.

/// The status, the welcome message, and the on-demand state.
const WELCOME_BYTES: usize = 1 + 1170 + 16;
const FRAME_BYTES: usize = 256 << 10;
const WINDOW_BYTES: usize = 64 << 10;

/// The size of each kind of item, with the byte that gives its kind.
const SIZES: [usize; 132] = [
    1, 1, 10, 13, 10, 13, 9, 9, 9, 1, 1, 1, 13, 9, 7, 13, 9, 7, 10, 17, 13, 11, 17, 13, 11, 9, 5,
    3, 17, 17, 13, 17, 17, 17, 5, 27, 27, 21, 21, 27, 27, 21, 21, 21, 21, 24, 24, 16, 16, 16, 24,
    24, 16, 16, 16, 25, 21, 25, 23, 16, 12, 2, 10, 10, 13, 1, 1, 1, 25, 13, 15, 13, 3, 1, 1, 5, 26,
    18, 1, 17, 5, 4, 9, 17, 17, 17, 13, 32, 22, 13, 17, 17, 20, 17, 20, 28, 17, 13, 25, 17, 17, 17,
    17, 17, 17, 17, 16, 18, 1, 5, 1, 17, 1, 1, 1, 1, 9, 9, 24, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9,
    9,
];

#[derive(Clone, Copy)]
pub(super) struct Item<'a> {
    pub kind: u8,
    fields: &'a [u8],
    /// What follows the fields, in the kinds that carry a string.
    payload: &'a [u8],
}

impl Item<'_> {
    pub fn number(&self, offset: usize, bytes: usize) -> u64 {
        number(&self.fields[offset..offset + bytes])
    }

    /// The last field.
    pub fn address(&self) -> u64 {
        self.number(self.fields.len() - 8, 8)
    }

    pub fn color(&self, offset: usize) -> Option<u32> {
        Some(self.number(offset, 3) as u32).filter(|&color| color != 0)
    }

    pub fn text(&self) -> String {
        String::from_utf8(self.payload.into()).unwrap()
    }
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The content of every whole frame.
pub(super) fn decompress(received: &[u8]) -> Vec<u8> {
    let (mut rest, mut stream) = (&received[WELCOME_BYTES..], Vec::new());
    let mut buffer = vec![0; FRAME_BYTES];
    while let Some((length, after)) = rest.split_at_checked(4)
        && let Some((frame, after)) = after.split_at_checked(number(length) as usize)
    {
        let window = &stream[stream.len().saturating_sub(WINDOW_BYTES)..];
        let length = lz4_flex::block::decompress_into_with_dict(frame, &mut buffer, window);
        stream.extend_from_slice(&buffer[..length.unwrap()]);
        rest = after;
    }
    stream
}

pub(super) fn items(mut stream: &[u8]) -> impl Iterator<Item = Item<'_>> {
    std::iter::from_fn(move || {
        let kind = *stream.split_off_first()?;
        let fields = stream.split_off(..SIZES[usize::from(kind)] - 1)?;
        let mut length = |bytes| number(stream.split_off(..bytes).unwrap()) as usize;
        let length = match kind {
            112 | 113 => length(2) + 256,
            114 | 115 => length(1),
            126 | 129 | 130 => length(4),
            119.. => length(2),
            _ => 0,
        };
        Some(Item { kind, fields, payload: stream.split_off(..length)? })
    })
}
