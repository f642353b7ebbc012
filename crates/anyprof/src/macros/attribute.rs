//! What `#[profile]` expands to, where that depends on the backends.

/// Runs `$block`, a function's body, so that its future is inside the `PollZone` that `$zone` makes.
///
/// A plain function's body runs in a closure, which catches even a `return` that a macro hides. That
/// call counts as the future's first poll.
#[cfg(feature = "_runtime")]
#[doc(hidden)]
#[macro_export]
macro_rules! __profile_body {
    (async $block:tt ($zone:expr)) => {
        $crate::__private::PollZone::around($zone, async move $block).await
    };
    (opaque $block:tt ($zone:expr)) => {{
        let mut zone = $zone;
        let _first_poll = zone.enter();
        let future = $crate::__private::call_once(move || $block);
        zone.around(future)
    }};
    // If `$output` turns out not to be a boxed future, the call is just the zone `$plain_zone`.
    (boxed $block:tt ($zone:expr) ($plain_zone:expr) $output:ty) => {{
        use $crate::__private::NotABoxedFuture as _;
        let (_call, zone) = if $crate::__private::Returned::<$output>::IS_BOXED_FUTURE {
            let mut zone = $zone;
            (zone.enter(), zone)
        } else {
            ($plain_zone, $crate::__private::PollZone::none())
        };
        let result = $crate::__private::call_once(move || $block);
        $crate::__private::Returned::<$output>::wrap(result, zone)
    }};
}

/// With no backend, even a transparent wrapper would add a state to a future, or a box around it.
#[cfg(not(feature = "_runtime"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __profile_body {
    ($kind:ident $block:tt $($zones:tt)*) => {
        $block
    };
}
