//! The zone of a future, which is opened again for each poll.

use std::cell::RefCell;
use std::task::Poll;

use anyprof_host::as_internal;

use super::{gate, ranges, sites, variants, zones};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;
use crate::{Color, Range, Zone};

#[derive(Default)]
pub(crate) struct Polls {
    /// `None` for a future that is muted for good.
    callsite: Option<&'static Callsite>,
    /// Boxed, so that most futures grow by only two words.
    details: Option<Box<Details>>,
}

#[derive(Default)]
struct Details {
    color: Option<Color>,
    is_formatted: bool,
    name: String,
    life: Option<Range>,
}

thread_local! {
    /// From futures that have ended, so that a steady stream of them allocates nothing.
    static SPARE: RefCell<[Option<Box<Details>>; 16]> = const { RefCell::new([const { None }; _]) };
}

impl Details {
    fn boxed(color: Option<Color>, name: Option<&str>) -> Box<Self> {
        as_internal(|| {
            let spare =
                SPARE.try_with(|spare| spare.borrow_mut().iter_mut().find_map(Option::take));
            let mut details = spare.ok().flatten().unwrap_or_default();
            (details.color, details.is_formatted) = (color, name.is_some());
            details.name.replace_range(.., name.unwrap_or(""));
            details
        })
    }

    #[cold]
    #[inline(never)]
    fn recycle(mut self: Box<Self>) {
        self.life = None;
        let keep = |spare: &RefCell<[Option<_>; _]>| {
            if let Some(free) = spare.borrow_mut().iter_mut().find(|slot| slot.is_none()) {
                *free = Some(self);
            }
        };
        let _ = as_internal(|| SPARE.try_with(keep));
    }
}

impl Drop for Polls {
    #[inline(always)]
    fn drop(&mut self) {
        self.finish();
    }
}

impl Polls {
    #[inline(always)]
    pub fn at(callsite: &'static Callsite) -> Self {
        Self { callsite: Some(callsite), details: None }
    }

    pub fn named(callsite: &'static Callsite, style: Style, name: Text<'_>) -> Self {
        let polls = variants::resolve(callsite, name, |callsite, name| Self {
            callsite: Some(callsite),
            details: (style.color.is_some() || name.is_some())
                .then(|| Details::boxed(style.color, name)),
        });
        polls.unwrap_or_default()
    }

    #[inline(always)]
    pub fn around<T>(&mut self, poll: impl FnOnce() -> Poll<T>) -> Poll<T> {
        let zone = if gate::is_open() { self.open() } else { Zone::NONE };
        let result = poll();
        zone.end();
        if result.is_ready() {
            self.finish();
        }
        result
    }

    #[inline(always)]
    fn finish(&mut self) {
        if let Some(details) = self.details.take() {
            details.recycle();
        }
    }

    #[cold]
    #[inline(never)]
    fn open(&mut self) -> Zone {
        let Some(callsite) = self.callsite.filter(|callsite| sites::is_kept(callsite)) else {
            return Zone::new(zones::open_muted());
        };
        if callsite.whole_life {
            self.details.get_or_insert_with(|| Details::boxed(None, None));
        }
        let Some(Details { color, is_formatted, name, life }) = self.details.as_deref_mut() else {
            return Zone::new(zones::open_span(&variants::span(callsite, Style::NONE, None)));
        };
        let style = Style { color: *color, ..Style::NONE };
        let span = |callsite| variants::span(callsite, style, is_formatted.then_some(&**name));
        if callsite.whole_life && life.is_none() {
            let range =
                variants::as_range(callsite).and_then(|site| ranges::open_span(&span(site)));
            *life = Some(Range::new(range));
        }
        Zone::new(zones::open_span(&span(callsite)))
    }
}
