//! One way of raising one kind of event.

use protocol::State;

/// Not on the heap, where the next block would lie 4 KB on: some processors copy that slowly.
pub static LONG_TEXT: &str = match str::from_utf8(&[b'x'; 4096]) {
    Ok(text) => text,
    Err(_) => unreachable!(),
};

/// What an event costs the tool that keeps it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Load {
    Light,
    /// The tool sorts those of all threads into one list.
    Sorted,
    /// It takes the tool much time or memory.
    Heavy,
    /// No event, but a request that one thread makes once, after all threads have prepared.
    Request,
}

#[derive(Clone, Copy)]
pub struct Case {
    /// Cases with the same event are compared, and must have the same load.
    pub event: &'static str,
    pub who: &'static str,
    /// Raises this many events.
    pub run: fn(u64),
    /// Runs on each thread before each sample, and is not timed.
    pub prepare: fn(),
    pub load: Load,
    /// Whether the sample lies inside a zone.
    pub is_nested: bool,
    /// Whether each event leaves a zone in the state's tool.
    pub leaves_zone: bool,
    /// Whether it adds nothing to a trace, so that there is no delivery to wait for.
    pub is_untraced: bool,
}

impl Case {
    pub fn new(event: &'static str, who: &'static str, run: fn(u64)) -> Self {
        let prepare = || {};
        Self {
            event,
            who,
            run,
            prepare,
            load: Load::Light,
            is_nested: true,
            leaves_zone: false,
            is_untraced: false,
        }
    }

    pub fn zone(event: &'static str, who: &'static str, run: fn(u64)) -> Self {
        Self { leaves_zone: true, ..Self::new(event, who, run) }
    }

    pub fn outermost(self) -> Self {
        Self { is_nested: false, ..self }
    }

    pub fn untraced(self) -> Self {
        Self { is_untraced: true, ..self }
    }

    pub fn sorted(self) -> Self {
        Self { load: Load::Sorted, ..self }
    }

    pub fn heavy(self) -> Self {
        Self { load: Load::Heavy, ..self }
    }

    /// How many events each thread raises in a sample. Tools keep them all, so this is fixed. No
    /// sample queues more than 1 MB a thread for Tracy, far below the limit of its backlog.
    pub fn events(&self, state: State) -> u64 {
        use State::*;
        match (state, self.load) {
            (Off | TracyIdle | NvtxIdle | Outside, _) => 20_000,
            (_, Load::Request) => 1,
            // The rows with a target run long enough to fill the trace's queue.
            (Trace | Flight, _) if matches!(self.event, "zone" | "range") => 100_000,
            (Trace | Flight | Report | Exact, Load::Heavy) => 1000,
            (Trace | Flight, _) => 12_000,
            // One of fastrace's root spans holds 10,240 spans.
            (Report | Exact, _) => 8000,
            (Tracy | Nsys, Load::Light) => 4000,
            (Tracy | Nsys, Load::Sorted) => 1000,
            (Tracy | Nsys, Load::Heavy) => 160,
        }
    }
}

/// A `fn(u64)` that runs the body in a loop which the compiler has to keep.
macro_rules! repeat {
    (|$i:pat_param| $body:expr) => {
        |events| {
            for i in 0..events {
                let $i = std::hint::black_box(i);
                $body;
            }
        }
    };
}

/// Like `repeat!`, but the body is at 1,000 call sites, which run in turn.
macro_rules! at_1000_sites {
    ($body:block) => {
        |events| {
            for _ in 0..events / 1000 {
                at_1000_sites!(@ten {
                    #[inline(never)]
                    fn hundred() {
                        at_1000_sites!(@ten { at_1000_sites!(@ten $body) })
                    }
                    hundred();
                })
            }
        }
    };
    (@ten $body:block) => {{
        $body $body $body $body $body $body $body $body $body $body
    }};
}

/// A `fn(u64)` that takes and releases a lock which only this thread uses.
macro_rules! uncontended {
    ($kind:ty = $new:expr, $take:ident) => {
        |events| {
            thread_local!(static LOCK: $kind = std::hint::black_box($new));
            LOCK.with(|lock| repeat!(|_| drop(std::hint::black_box(lock).$take()))(events));
        }
    };
}
