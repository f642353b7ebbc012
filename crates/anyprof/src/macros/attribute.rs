//! What `#[profile]` expands to, where that depends on the backends.

/// Runs `$block`, a function's body, so that the future is inside `$zone`.
///
/// `async` is for an `async fn`. For a function that returns a future, the first word names the
/// method of `PollZone` that wraps the result.
#[cfg(feature = "_runtime")]
#[doc(hidden)]
#[macro_export]
macro_rules! __profile_body {
    (async ($zone:expr) $block:tt) => {
        $crate::__private::PollZone::around($zone, async move $block).await
    };
    ($around:ident ($zone:expr) $block:tt) => {
        $crate::__private::PollZone::$around($zone, move || $block)
    };
}

/// With no backend, even a transparent wrapper would add a state to a future, or a box around it.
#[cfg(not(feature = "_runtime"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __profile_body {
    ($around:ident $zone:tt $block:tt) => {
        $block
    };
}

#[cfg(feature = "_runtime")]
impl crate::future::PollZone {
    /// Wraps the future that `make` returns. The call of `make` counts as its first poll.
    #[inline(always)]
    pub fn around_result<F: Future>(mut self, make: impl FnOnce() -> F) -> crate::Profiled<F> {
        let _first_poll = self.enter();
        let future = make();
        self.around(future)
    }

    /// The same, for a function that must return a box.
    #[inline(always)]
    pub fn around_boxed_result<F: Future>(
        self,
        make: impl FnOnce() -> F,
    ) -> core::pin::Pin<std::boxed::Box<crate::Profiled<F>>> {
        std::boxed::Box::pin(self.around_result(make))
    }
}
