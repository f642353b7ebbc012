//! Memory that lives for ever, and that every thread reads in its events.
//!
//! An ordinary small block may share a cache line with the next one of the thread that made it. If
//! that thread writes there in each event, every other thread's read misses its cache.

const LINE_BYTES: usize = 64;

/// Keeps `value` for ever, in cache lines that nothing else uses.
pub fn lasting<T>(value: T) -> &'static T {
    #[repr(align(64))]
    struct Alone<T>(T);
    &Box::leak(Box::new(Alone(value))).0
}

/// A copy of `text` that is kept like [`lasting`].
pub fn lasting_text(text: &str) -> &'static str {
    let margin = " ".repeat(LINE_BYTES);
    &[&margin, text, &margin].concat().leak()[LINE_BYTES..][..text.len()]
}
