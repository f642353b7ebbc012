//! Logs and plot samples.

use anyprof_core::{Level, Value};
use anyprof_host::as_internal;
use anyprof_host::output::Patience;
use foldhash::HashMap;

use super::Timeline;
use crate::chunk::Chunk;
use crate::outlet::Outlet;
use crate::schema::event;
use crate::sites::TraceSite;

/// How many errors of one site a thread writes out at once, in each second.
const PROMPT_ERRORS: u32 = 100;

/// An error is often a program's last word, so it goes to the file at once. That takes some
/// microseconds, which a flood of one error should not pay each time.
#[derive(Debug, Default)]
pub(super) struct ErrorBudget {
    second: u64,
    /// By site.
    counts: HashMap<usize, u32>,
}

impl ErrorBudget {
    fn allows(&mut self, site: &TraceSite, time: u64) -> bool {
        let second = time / 1_000_000_000;
        if std::mem::replace(&mut self.second, second) != second {
            self.counts.clear();
        }
        let count = match self.counts.get_mut(&site.index) {
            Some(count) => count,
            None => as_internal(|| self.counts.entry(site.index).or_default()),
        };
        *count = count.saturating_add(1);
        *count <= PROMPT_ERRORS
    }
}

impl Timeline {
    /// Adds a log. With no `text`, the message is the site's name.
    pub(crate) fn log(
        &mut self,
        chunk: &mut Chunk,
        site: &TraceSite,
        level: Level,
        text: Option<&str>,
        time: u64,
    ) {
        match text {
            Some(text) => self.instant(chunk, Some(level), text, time),
            None => {
                let time = self.next(chunk, time);
                chunk.introduce(site);
                chunk.event(time, 0, |event| {
                    event.template(&site.event);
                    event.text(event::CATEGORY, level.name());
                });
            }
        }
        if level == Level::Error
            && let Some(outlet) = Outlet::get().filter(|outlet| !outlet.is_flight_recorder())
            && self.errors.allows(site, time)
        {
            as_internal(|| {
                outlet.queue.add(std::mem::take(chunk));
                outlet.queue.flush(Patience::while_running());
                outlet.queue.ask_for_collection();
            });
        }
    }

    pub(crate) fn instant(
        &mut self,
        chunk: &mut Chunk,
        level: Option<Level>,
        name: &str,
        time: u64,
    ) {
        let time = self.next(chunk, time);
        chunk.event(time, name.len(), |event| {
            event.number(event::TYPE, event::INSTANT);
            event.text(event::NAME, name);
            if let Some(level) = level {
                event.text(event::CATEGORY, level.name());
            }
        });
    }

    pub(crate) fn sample(&mut self, chunk: &mut Chunk, site: &TraceSite, value: Value, time: u64) {
        // It would spoil the plot's scale. The facade logs the first such sample.
        if !value.is_finite() {
            return;
        }
        let time = self.next(chunk, time);
        chunk.introduce(site);
        chunk.event(time, 0, |event| {
            event.template(&site.event);
            match value.to_i64() {
                Some(value) => event.number(event::INTEGER_SAMPLE, value.cast_unsigned()),
                None => event.float(event::FLOAT_SAMPLE, value.to_f64()),
            }
        });
    }
}
