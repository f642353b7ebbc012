//! Batches of ranges and marks. A *schema* tells the tool how to read the events in one.

use std::ffi::CStr;
use std::ptr;

use super::functions::{functions, takes_any_batch};
use crate::abi;
use crate::live::DomainHandle;

/// What the tool shows an event as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Row {
    /// A pushed range, which nests on the thread that submits it.
    Zone,
    /// A start/end range, which need not nest.
    Range,
    Mark,
}

/// The words of each event in a batch: its times, its registered name, and then, if it has a colour
/// or a category, one word with the colour in its first half and the category in its second.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub row: Row,
    pub has_color: bool,
    pub has_category: bool,
}

impl Shape {
    pub const COUNT: usize = 12;

    #[inline(always)]
    pub const fn plain(row: Row) -> Self {
        Self { row, has_color: false, has_category: false }
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        usize::from(self.has_color) | usize::from(self.has_category) << 1 | (self.row as usize) << 2
    }

    #[inline(always)]
    pub fn has_style(self) -> bool {
        self.has_color || self.has_category
    }

    pub fn words(self) -> usize {
        self.times().len() + 1 + usize::from(self.has_style())
    }

    /// The name and the role of each timestamp.
    fn times(self) -> &'static [(&'static CStr, u64)] {
        match self.row {
            Row::Zone | Row::Range => &[(c"begin", abi::ENTRY_BEGIN), (c"end", abi::ENTRY_END)],
            Row::Mark => &[(c"time", abi::ENTRY_MARK)],
        }
    }
}

/// A shape that the tool has accepted for one domain.
#[derive(Clone, Copy)]
pub(crate) struct Schema {
    domain: DomainHandle,
    id: u64,
}

impl Schema {
    /// `None` if the tool takes no batches.
    pub fn register(domain: DomainHandle, shape: Shape) -> Option<Self> {
        let register = functions().filter(|tool| tool.submit_events.is_some())?.register_schema?;
        let tsc = abi::TimeSemantics::TSC;
        let entry = |name: &CStr, flags, kind, offset| abi::Entry {
            flags,
            kind,
            name: name.as_ptr(),
            description: ptr::null(),
            array_detail: 0,
            offset,
            semantics: if kind == abi::TYPE_INT64 { (&raw const tsc).cast() } else { ptr::null() },
            reserved: ptr::null(),
        };
        let time = |(&(name, role), offset)| {
            entry(name, abi::ENTRY_TIMESTAMP | role, abi::TYPE_INT64, offset)
        };
        let mut entries: Vec<_> = shape.times().iter().zip([0, 8]).map(time).collect();
        let name_at = 8 * entries.len() as u64;
        entries.push(entry(c"name", abi::ENTRY_MESSAGE, abi::TYPE_REGISTERED_STRING, name_at));
        if shape.has_color {
            entries.push(entry(c"color", 0, abi::TYPE_COLOR, name_at + 8));
        }
        if shape.has_category {
            entries.push(entry(c"category", 0, abi::TYPE_CATEGORY, name_at + 12));
        }
        let attributes = abi::SchemaAttributes {
            present: abi::HAS_TYPE
                | abi::HAS_FLAGS
                | abi::HAS_ENTRIES
                | abi::HAS_ENTRY_COUNT
                | abi::HAS_SIZE,
            name: ptr::null(),
            kind: abi::SCHEMA_STATIC,
            flags: match shape.row {
                Row::Zone => abi::SCHEMA_PUSH_POP,
                Row::Range => abi::SCHEMA_START_END,
                Row::Mark => abi::SCHEMA_MARK,
            },
            entries: entries.as_ptr(),
            entry_count: entries.len(),
            size: 8 * shape.words(),
            align: 0,
            id: 0,
            extension: ptr::null_mut(),
        };
        // SAFETY: the domain came from NVTX, and all that `attributes` points to outlives the call.
        let id = unsafe { register(domain.raw(), &attributes) };
        (id != 0).then_some(Self { domain, id })
    }

    /// Hands over events of this schema's shape.
    pub fn submit(self, words: &[u64]) {
        let Some(submit) = functions().and_then(|tool| tool.submit_events) else { return };
        let batch = abi::EventBatch {
            schema: self.id,
            size: size_of_val(words),
            events: words.as_ptr(),
            scope: 0,
            // Nested zones are stored as they end, so a parent follows its children.
            flags: if takes_any_batch() { abi::BATCH_UNSORTED } else { abi::BATCH_SORTED },
            extra: ptr::null(),
            extra_size: 0,
            extra_offset: 0,
        };
        // SAFETY: the tool gave this id for this domain. The pointer and size are those of a slice.
        unsafe { submit(self.domain.raw(), &batch) }
    }
}
