//! The items that this crate can write to the client's queues by itself.

use std::ops::RangeInclusive;

use super::layout::ITEM_BYTES;

/// The fields of one kind of item.
pub(super) trait Item: Copy {
    const KIND: u8;
    /// Its place in a set of kinds.
    const BIT: u32;
    /// Where its time is, if it has one.
    const TIME_OFFSET: Option<usize>;

    /// # Safety
    ///
    /// `place` must be a free item of a queue, which no other thread touches.
    #[inline(always)]
    unsafe fn write(self, place: *mut u8) {
        const { assert!(size_of::<Self>() < ITEM_BYTES) };
        // SAFETY: the kind and the fields fit in the item that the caller vouches for.
        unsafe {
            place.write(Self::KIND);
            place.add(1).cast::<Self>().write_unaligned(self);
        }
    }

    /// Whether the item in `bytes` has no time, or one in `times`. That shows the client's clock to
    /// be ours.
    fn is_timely(bytes: &[u8; ITEM_BYTES], times: RangeInclusive<u64>) -> bool {
        Self::time(bytes).is_none_or(|time| times.contains(&time))
    }

    fn time(bytes: &[u8; ITEM_BYTES]) -> Option<u64> {
        Some(u64::from_le_bytes(*bytes[Self::TIME_OFFSET?..].first_chunk()?))
    }

    fn read(bytes: &[u8; ITEM_BYTES]) -> Option<Self> {
        // SAFETY: `items!` makes every implementor, from integers that fit in an item.
        (bytes[0] == Self::KIND)
            .then(|| unsafe { bytes[1..].as_ptr().cast::<Self>().read_unaligned() })
    }
}

/// Declares each item with its kind, under the names that Tracy's source has for it.
macro_rules! items {
    ($($name:ident = $kind:literal in $member:ident { $($field:ident: $type:ty),* })*) => {
        enum Position { $($name),* }
        $(
            #[derive(Clone, Copy, PartialEq)]
            #[repr(C, packed)]
            #[allow(non_snake_case)]
            pub(super) struct $name { $(pub $field: $type),* }

            impl Item for $name {
                const KIND: u8 = $kind;
                const BIT: u32 = 1 << Position::$name as u32;
                const TIME_OFFSET: Option<usize> = {
                    let mut found = None;
                    $(if let b"time" = stringify!($field).as_bytes() {
                        found = Some(1 + std::mem::offset_of!($name, $field));
                    })*
                    found
                };
            }
        )*

        /// C++ expressions about the items, each with the value that it must have.
        #[cfg(test)]
        pub(super) fn item_facts() -> Vec<(String, usize)> {
            vec![$(
                (format!("(int)QueueType::{}", stringify!($name)), $kind),
                $(
                    (
                        format!("offsetof(QueueItem, {}.{})", stringify!($member), stringify!($field)),
                        1 + std::mem::offset_of!($name, $field),
                    ),
                    (
                        format!("sizeof(QueueItem::{}.{})", stringify!($member), stringify!($field)),
                        size_of::<$type>(),
                    ),
                )*
            )*]
        }
    };
}

items! {
    ZoneBegin = 19 in zoneBegin { time: u64, srcloc: u64 }
    ZoneEnd = 25 in zoneEnd { time: u64 }
    ZoneText = 0 in zoneTextFat { text: u64, size: u16 }
    ZoneName = 1 in zoneTextFat { text: u64, size: u16 }
    ZoneValue = 82 in zoneValue { value: u64 }
    Message = 2 in messageFat { time: u64, textAndMetadata: u64, size: u16 }
    MessageLiteral = 91 in messageLiteral { time: u64, textAndMetadata: u64 }
    PlotDataInt = 55 in plotDataInt { name: u64, time: u64, val: i64 }
    PlotDataDouble = 57 in plotDataDouble { name: u64, time: u64, val: u64 }
    SectionEnter = 70 in sectionEnterFat { time: u64, id: u32, category: u16, text: u64, size: u16 }
    SectionLeave = 71 in sectionLeave { time: u64, id: u32 }
    FrameMarkMsg = 83 in frameMark { time: u64, name: u64 }
    FrameMarkMsgStart = 84 in frameMark { time: u64, name: u64 }
    FrameMarkMsgEnd = 85 in frameMark { time: u64, name: u64 }
    MemAlloc = 35 in memAlloc { time: u64, thread: u32, ptr: u64, size: [u8; 6] }
    MemFree = 37 in memFree { time: u64, thread: u32, ptr: u64 }
    LockWait = 28 in lockWait { thread: u32, id: u32, time: u64 }
    LockObtain = 29 in lockObtain { thread: u32, id: u32, time: u64 }
    LockRelease = 30 in lockRelease { id: u32, time: u64 }
    LockSharedWait = 31 in lockWait { thread: u32, id: u32, time: u64 }
    LockSharedObtain = 32 in lockObtain { thread: u32, id: u32, time: u64 }
    LockSharedRelease = 33 in lockReleaseShared { id: u32, time: u64, thread: u32 }
}
