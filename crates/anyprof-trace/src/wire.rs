//! Writes protobuf fields straight into their final place, with prost's encoding functions.
//!
//! prost's derived encoders walk each message twice, to learn its length first. That costs more than
//! a whole zone may. So a nested message leaves one byte for its length here, which is nearly always
//! enough, and fills it in afterwards.

use prost::encoding::{
    WireType, decode_varint, encode_key, encode_varint, encoded_len_varint, fixed64,
};

/// The most that a field takes beside its text: a key, and a number or a length.
pub const FIELD_BYTES: usize = 2 + LONGEST_VARINT;
const LONGEST_VARINT: usize = 10;
/// A number below this is encoded as itself.
const ONE_BYTE: usize = 0x80;

/// A cursor in a slice. The caller makes the slice long enough.
pub struct Fields<'a> {
    bytes: &'a mut [u8],
    at: usize,
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a mut [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    /// How many bytes have been written.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.at
    }

    #[inline(always)]
    fn put(&mut self, encode: impl FnOnce(&mut &mut [u8])) {
        let capacity = self.bytes.len();
        let mut rest = &mut self.bytes[self.at..];
        encode(&mut rest);
        self.at = capacity - rest.len();
    }

    #[inline(always)]
    fn varint(&mut self, value: u64) {
        /// With an array of the longest length, the compiler drops the check for each byte.
        #[inline(never)]
        fn long(value: u64, bytes: &mut [u8; LONGEST_VARINT]) -> usize {
            encode_varint(value, &mut &mut bytes[..]);
            encoded_len_varint(value)
        }
        let rest = &mut self.bytes[self.at..];
        self.at += if value < ONE_BYTE as u64 {
            rest[0] = value as u8;
            1
        } else {
            long(value, rest.first_chunk_mut().expect("the caller has left room"))
        };
    }

    #[inline(always)]
    pub fn number(&mut self, field: u32, value: u64) {
        self.put(|rest| encode_key(field, WireType::Varint, rest));
        self.varint(value);
    }

    #[inline(always)]
    pub fn fixed(&mut self, field: u32, value: u64) {
        self.put(|rest| fixed64::encode(field, &value, rest));
    }

    /// A `double`, copied as bits so that no floating-point unit sees it.
    #[inline(always)]
    pub fn float(&mut self, field: u32, value: f64) {
        self.fixed(field, value.to_bits());
    }

    /// A `string` that consists of `parts`.
    #[inline(always)]
    pub fn joined(&mut self, field: u32, parts: &[&str]) {
        self.put(|rest| encode_key(field, WireType::LengthDelimited, rest));
        self.varint(parts.iter().map(|part| part.len() as u64).sum());
        for part in parts {
            self.encoded(part.as_bytes());
        }
    }

    #[inline(always)]
    pub fn text(&mut self, field: u32, text: &str) {
        self.joined(field, &[text]);
    }

    /// Fields that have been encoded before.
    #[inline(always)]
    pub fn encoded(&mut self, fields: &[u8]) {
        self.bytes[self.at..][..fields.len()].copy_from_slice(fields);
        self.at += fields.len();
    }

    #[inline(always)]
    pub fn template(&mut self, template: &Template) {
        self.bytes[self.at..][..Template::BYTES].copy_from_slice(&template.bytes);
        self.at += usize::from(template.len) % Template::BYTES;
    }

    /// A nested message.
    #[inline(always)]
    pub fn message(&mut self, field: u32, content: impl FnOnce(&mut Self)) {
        let length_at = self.open(field);
        content(self);
        self.close(length_at);
    }

    /// Starts a nested message, and returns where its length will be.
    #[inline(always)]
    pub fn open(&mut self, field: u32) -> usize {
        self.put(|rest| encode_key(field, WireType::LengthDelimited, rest));
        self.at += 1;
        self.at - 1
    }

    /// Ends a nested message. Returns by how many bytes its content had to move.
    #[inline(always)]
    pub fn close(&mut self, length_at: usize) -> usize {
        let length = self.at - length_at - 1;
        let moved = set_length(&mut self.bytes[length_at..], 1, length);
        self.at += moved;
        moved
    }
}

/// `message` starts with a length of `old_width` bytes, and then has `length` bytes of content and
/// some room. Writes the true length, and returns by how many bytes the content had to move.
#[inline(always)]
fn set_length(message: &mut [u8], old_width: usize, length: usize) -> usize {
    #[cold]
    fn long(message: &mut [u8], old_width: usize, length: usize) -> usize {
        let width = encoded_len_varint(length as u64);
        if width != old_width {
            message.copy_within(old_width..old_width + length, width);
        }
        Fields::new(message).varint(length as u64);
        width - old_width
    }
    if length >= ONE_BYTE {
        return long(message, old_width, length);
    }
    message[0] = length as u8;
    0
}

/// The content of the message whose length is at the start of `message`.
#[inline(always)]
pub fn content(mut message: &[u8]) -> &[u8] {
    let length = usize::from(message[0]);
    if length < ONE_BYTE {
        return &message[1..=length];
    }
    let length = decode_varint(&mut message).unwrap_or_default();
    &message[..length as usize]
}

/// Makes the message whose length is at the start of `message` take in the `extra` bytes that follow
/// it. Returns by how many bytes its content had to move.
#[inline(always)]
pub fn lengthen(message: &mut [u8], extra: usize) -> usize {
    let length = content(message).len();
    set_length(message, encoded_len_varint(length as u64), length + extra)
}

/// Adds to `bytes` what `write` encodes, which takes at most `room` bytes.
pub fn append(bytes: &mut Vec<u8>, room: usize, write: impl FnOnce(&mut Fields<'_>)) {
    let start = bytes.len();
    bytes.resize(start + room, 0);
    let mut fields = Fields::new(&mut bytes[start..]);
    write(&mut fields);
    let end = start + fields.len();
    bytes.truncate(end);
}

/// A few fields that are encoded once, and then copied with one instruction.
#[derive(Clone, Copy, Debug)]
pub struct Template {
    bytes: [u8; Self::BYTES],
    len: u8,
}

impl Template {
    pub const BYTES: usize = 16;

    /// `write` must encode fewer than [`Self::BYTES`] bytes.
    pub fn new(write: impl FnOnce(&mut Fields<'_>)) -> Self {
        let mut roomy = [0; Self::BYTES + LONGEST_VARINT];
        let mut fields = Fields::new(&mut roomy);
        write(&mut fields);
        Self { len: fields.len() as u8, bytes: std::array::from_fn(|index| roomy[index]) }
    }
}
