//! Ranges, which Tracy calls sections, and frame ranges.
//!
//! To end a section, the viewer searches all the earlier ones of its category. So each run of 1,024
//! goes into a category of its own, which keeps the viewer's work linear.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use anyprof_core::{Kind, Now, Span, Token};

use crate::client::{events, serial_events};
use crate::connection;
use crate::sites::TracySite;

const SECTIONS_PER_CATEGORY: u64 = 1024;
/// Stands in a token for a range that is shown as a frame. Section ids have only 32 bits.
const FRAME: u64 = u64::MAX;

/// The section numbers that one thread has reserved.
#[derive(Default)]
pub(crate) struct SectionNumbers {
    unused: Range<u64>,
    /// It doubles, so that short threads waste few numbers, and busy ones seldom meet.
    last_reserved: u64,
}

impl SectionNumbers {
    #[inline]
    fn next(&mut self) -> u64 {
        static RESERVED: AtomicU64 = AtomicU64::new(0);
        self.unused.next().unwrap_or_else(|| {
            self.last_reserved = (2 * self.last_reserved).clamp(1, SECTIONS_PER_CATEGORY);
            let first = RESERVED.fetch_add(self.last_reserved, Relaxed);
            self.unused = first + 1..first + self.last_reserved;
            first
        })
    }
}

#[inline]
pub(crate) fn begin(
    numbers: &mut SectionNumbers,
    site: &TracySite,
    span: &Span<'_>,
    now: &Now,
) -> Token {
    let Some(connection) = connection::current() else { return Token::default() };
    // The frames of one series must not overlap, so one that would becomes a section.
    let id = if span.site.kind == Kind::FrameRange
        && !site.frame_ranges().has_open_frame.swap(true, Acquire)
    {
        serial_events::frame_start(site.frame_ranges().name);
        FRAME
    } else {
        // Other users of Tracy count ids and categories up, so ours count down.
        let number = numbers.next();
        let id = u32::MAX - (number % (1 << 31)) as u32;
        let category = ((number / SECTIONS_PER_CATEGORY) as u16).wrapping_neg();
        events::section_enter(id, category, span.name(), now).into()
    };
    Token(id, connection.get().into())
}

#[inline]
pub(crate) fn end(site: &TracySite, Token(id, began_in): Token, now: &Now) {
    let viewer_saw_it = connection::current().is_some_and(|it| u64::from(it.get()) == began_in);
    if id == FRAME {
        let series = site.frame_ranges();
        if viewer_saw_it {
            serial_events::frame_end(series.name);
        }
        series.has_open_frame.store(false, Release);
    } else if viewer_saw_it {
        events::section_leave(id as u32, now);
    }
}
