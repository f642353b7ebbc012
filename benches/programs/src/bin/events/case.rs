//! One way of raising one kind of event.

pub const OURS: &str = "anyprof";

/// Not on the heap, where the next block would lie 4 KB on: some processors copy that slowly.
pub static LONG_TEXT: &str = match str::from_utf8(&[b'x'; 4096]) {
    Ok(text) => text,
    Err(_) => unreachable!(),
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Idle,
    Recording,
    /// The recorder writes a trace, and a sample lasts until its events are in the file.
    Tracing,
}

#[derive(Clone, Copy)]
pub struct Case {
    /// Cases with the same event are compared.
    pub event: &'static str,
    pub who: &'static str,
    /// Raises this many events.
    pub run: fn(u64),
    /// Runs before each sample, and is not timed.
    pub prepare: fn(),
    /// Whether the sample lies inside a zone.
    pub is_nested: bool,
    pub on_two_threads: bool,
    pub is_heavy: bool,
}

impl Case {
    pub fn new(event: &'static str, who: &'static str, run: fn(u64)) -> Self {
        let prepare = || {};
        Self { event, who, run, prepare, is_nested: true, on_two_threads: false, is_heavy: false }
    }

    pub fn also_on_two_threads(self) -> Self {
        Self { on_two_threads: true, ..self }
    }

    pub fn outermost(self) -> Self {
        Self { is_nested: false, ..self }
    }

    /// For events that cost the tool much time or memory.
    pub fn heavy(self) -> Self {
        Self { is_heavy: true, ..self }
    }

    /// How many events a sample has. It is fixed, since tools keep every one in memory.
    pub fn events(&self, state: State) -> u64 {
        match state {
            State::Idle => 20_000,
            _ if self.is_heavy => 200,
            // nsys takes long to write its report.
            _ if cfg!(feature = "nvtx") => 2_000,
            _ => 8_000,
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
