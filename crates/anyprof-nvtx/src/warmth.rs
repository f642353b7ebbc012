use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

/// How many short zones in a row make a site warm.
const WARM: u8 = 16;
const NEVER: u8 = u8::MAX;

/// Whether a site's zones have proved short enough to batch.
///
/// Threads share it, but write it only while it changes.
#[derive(Default)]
pub(crate) struct Warmth(AtomicU8);

impl Warmth {
    #[inline(always)]
    pub fn is_warm(&self) -> bool {
        self.0.load(Relaxed) == WARM
    }

    pub fn can_warm_up(&self) -> bool {
        self.0.load(Relaxed) != NEVER
    }

    /// Takes note of one more zone. A long one starts the count again.
    pub fn observe(&self, is_short: bool) {
        let next = |count| if is_short { WARM.min(count + 1) } else { 0 };
        let changed = |count| (count != NEVER && next(count) != count).then(|| next(count));
        let _ = self.0.try_update(Relaxed, Relaxed, changed);
    }

    pub fn stay_cold(&self) {
        if self.can_warm_up() {
            self.0.store(NEVER, Relaxed);
        }
    }
}
