//! What each thread writes down, on the program's hot path.
//!
//! The facade stores three things for us. The [`ThreadLog`] stays with the thread. An [`OpenScope`]
//! lasts as long as its zone. The [`Batch`] can be taken away between any two events, so it holds
//! only what is finished.
//!
//! Whatever may allocate or format a float runs in `as_internal`, so that the program's allocator
//! statistics and floating-point flags do not notice it.

use std::fmt::{self, Write};
use std::sync::Arc;

use anyprof::backend::host::{as_internal, clock};
use puffin::{ScopeId, ThreadInfo};

/// puffin cuts a scope's text after this many bytes.
const LONGEST_TEXT: usize = 127;

/// The state of one thread.
#[derive(Default)]
pub struct ThreadLog {
    info: Option<Arc<ThreadInfo>>,
    scopes_opened: u64,
    /// The texts of the open scopes, outermost first.
    open_texts: String,
}

/// A zone that has not ended.
#[derive(Clone, Copy, Default)]
pub struct OpenScope {
    serial: u64,
    start: u64,
    /// Where its text begins in `open_texts`.
    text_offset: usize,
}

/// What a thread has finished since its buffer was last taken.
#[derive(Default)]
pub struct Batch {
    /// The thread, by the name that it had at the first of these scopes.
    pub thread: Option<Arc<ThreadInfo>>,
    pub scopes: Vec<ClosedScope>,
    /// When the thread marked frame boundaries, in ticks.
    pub frame_ends: Vec<u64>,
}

/// A zone that has ended. Its times are in ticks.
pub struct ClosedScope {
    pub id: ScopeId,
    /// Counts the thread's scopes in the order in which they opened.
    pub serial: u64,
    /// The scopes inside this one are those with later serials, up to this one.
    pub last_inner_serial: u64,
    pub start: u64,
    pub end: u64,
    pub text: String,
}

impl ThreadLog {
    pub fn rename(&mut self, name: &str) {
        // puffin tells threads of one name apart by their start times.
        let now = || clock::unix_ns().try_into().ok();
        let start_time_ns = self.info.as_ref().map_or_else(now, |info| info.start_time_ns);
        self.info = Some(Arc::new(ThreadInfo { start_time_ns, name: name.to_owned() }));
    }

    pub fn open(&mut self, start: u64) -> OpenScope {
        self.scopes_opened += 1;
        OpenScope { serial: self.scopes_opened, start, text_offset: self.open_texts.len() }
    }

    /// Adds to the text of `scope`, which is the innermost one.
    pub fn add_text(&mut self, scope: &OpenScope, text: fmt::Arguments<'_>) {
        let separator = match self.open_texts.len() - scope.text_offset {
            0 => "",
            1..LONGEST_TEXT => ", ",
            _ => return,
        };
        as_internal(|| write!(self.open_texts, "{separator}{text}")).expect("a String takes all");
    }

    pub fn close(&mut self, id: Option<ScopeId>, scope: OpenScope, end: u64, batch: &mut Batch) {
        let OpenScope { serial, start, text_offset } = scope;
        as_internal(|| {
            let text = self.open_texts.drain(text_offset..).as_str().to_owned();
            let Some(id) = id else { return };
            if batch.thread.is_none() {
                batch.thread.clone_from(&self.info);
            }
            let last_inner_serial = self.scopes_opened;
            batch.scopes.push(ClosedScope { id, serial, last_inner_serial, start, end, text });
        });
    }
}
