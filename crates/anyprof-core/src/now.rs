use core::cell::Cell;

/// The moment of one event.
///
/// Reading the clock is the dearest part of most events. So it is read only if a backend asks, and
/// all the backends that ask share the one reading.
#[derive(Debug)]
pub struct Now {
    reading: Cell<Option<u64>>,
    read: fn() -> u64,
}

impl Now {
    /// A moment for which `read` has not been called yet.
    #[inline(always)]
    pub const fn new(read: fn() -> u64) -> Self {
        Self { reading: Cell::new(None), read }
    }

    /// A moment whose reading is known.
    #[inline(always)]
    pub const fn at(ticks: u64) -> Self {
        Self { reading: Cell::new(Some(ticks)), read: || 0 }
    }

    /// The time in ticks, which `host::clock::Scale` converts to nanoseconds.
    #[inline(always)]
    pub fn ticks(&self) -> u64 {
        let ticks = match self.reading.get() {
            Some(ticks) => ticks,
            None => (self.read)(),
        };
        self.reading.set(Some(ticks));
        ticks
    }

    /// The time, if another backend has already paid for it.
    #[inline(always)]
    pub fn ticks_if_read(&self) -> Option<u64> {
        self.reading.get()
    }
}
