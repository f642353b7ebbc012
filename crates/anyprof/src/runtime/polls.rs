//! The zone of a future, which is opened again for each poll.

use std::task::Poll;

use anyprof_host::as_internal;

use super::{gate, ranges, sites, variants, zones};
use crate::arguments::{Style, Text};
use crate::callsite::Callsite;
use crate::{Range, Zone};

#[derive(Default)]
pub(crate) struct Polls {
    /// `None` for a future that is muted for good.
    callsite: Option<&'static Callsite>,
    /// Boxed, so that most futures grow by only two words.
    details: Option<Box<Details>>,
}

struct Details {
    style: Style,
    formatted_name: Option<String>,
    life: Option<Range>,
}

impl Details {
    fn boxed(style: Style, name: Option<&str>) -> Box<Self> {
        as_internal(|| {
            Box::new(Self { style, formatted_name: name.map(str::to_owned), life: None })
        })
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
            details: (style.color.is_some() || name.is_some()).then(|| Details::boxed(style, name)),
        });
        polls.unwrap_or_default()
    }

    #[inline(always)]
    pub fn around<T>(&mut self, poll: impl FnOnce() -> Poll<T>) -> Poll<T> {
        let zone = if gate::is_open() { self.open() } else { Zone::NONE };
        let result = poll();
        zone.end();
        if result.is_ready() {
            self.details = None;
        }
        result
    }

    #[cold]
    #[inline(never)]
    fn open(&mut self) -> Zone {
        let Some(callsite) = self.callsite.filter(|callsite| sites::is_kept(callsite)) else {
            return Zone::new(zones::open_muted());
        };
        if callsite.whole_life {
            self.details.get_or_insert_with(|| Details::boxed(Style::NONE, None));
        }
        let Some(Details { style, formatted_name, life }) = self.details.as_deref_mut() else {
            return Zone::new(zones::open_span(&variants::span(callsite, Style::NONE, None)));
        };
        let span = |callsite| variants::span(callsite, *style, formatted_name.as_deref());
        if callsite.whole_life && life.is_none() {
            let range =
                variants::as_range(callsite).and_then(|site| ranges::open_span(&span(site)));
            *life = Some(Range::new(range));
        }
        Zone::new(zones::open_span(&span(callsite)))
    }
}
