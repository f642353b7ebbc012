//! The warnings and errors of one site, with their repeats counted.

use anyprof_core::{Level, Site};
use anyprof_host::as_internal;
use anyprof_report::Log;

use crate::clocks::Window;
use crate::storage::Merge;

/// The distinct messages that are kept for one site and level. The rest are counted.
const MOST_TEXTS: usize = 8;

#[derive(Clone)]
struct Message {
    level: Level,
    /// `None` stands for all further messages of this level.
    text: Option<Box<str>>,
    count: u64,
    first: u64,
}

#[derive(Clone)]
pub(crate) struct Messages {
    site: &'static Site,
    messages: Vec<Message>,
}

impl Messages {
    pub fn new(site: &'static Site) -> Self {
        Self { site, messages: Vec::new() }
    }

    #[inline]
    pub fn add(&mut self, level: Level, text: &str, now: impl FnOnce() -> u64) {
        self.message(level, Some(text), now).count += 1;
    }

    #[inline]
    fn message(
        &mut self,
        level: Level,
        text: Option<&str>,
        now: impl FnOnce() -> u64,
    ) -> &mut Message {
        let is_it = |known: &Message| {
            known.level == level && known.text.as_deref().is_none_or(|known| Some(known) == text)
        };
        if let Some(index) = self.messages.iter().position(is_it) {
            return &mut self.messages[index];
        }
        as_internal(|| {
            let texts = self.messages.iter().filter(|known| known.level == level).count();
            let text = text.filter(|_| texts < MOST_TEXTS).map(Box::from);
            self.messages.push_mut(Message { level, text, count: 0, first: now() })
        })
    }

    pub fn describe(&self, window: Window) -> impl Iterator<Item = Log> {
        self.messages.iter().map(move |message| Log {
            level: message.level.name().to_owned(),
            text: message.text.as_deref().map(str::to_owned),
            file: self.site.file.to_owned(),
            line: self.site.line,
            count: message.count,
            first_ns: window.at_ns(message.first),
        })
    }
}

impl Merge for Messages {
    fn merge(&mut self, other: Self) {
        for theirs in other.messages {
            let ours = self.message(theirs.level, theirs.text.as_deref(), || theirs.first);
            ours.count += theirs.count;
            ours.first = ours.first.min(theirs.first);
        }
    }
}
