//! The macros for things that last.

/// Opens a zone that ends with the enclosing block.
///
/// It takes [options](crate#options) and a [name](crate#names). With no name, it is named after the
/// function. In an async task it cannot be held across an `.await`: use
/// [`profile_future!`](crate::profile_future) there.
///
/// ```
/// # use anyprof::{Color, profile_scope};
/// fn load(path: &str) {
///     profile_scope!();
///     profile_scope!(color: Color::RED, category: "io", "load {path}");
/// }
/// ```
#[macro_export]
macro_rules! profile_scope {
    ($($input:tt)*) => {
        // As statements, these two do nothing. Where a value is wanted, the compiler takes the first
        // and quotes the second in its error.
        {}
        "`profile_scope!` is a statement; for a guard, write `let zone = profile_zone!(…);`";
        // By reference, so that a guard with no `Drop` also counts as held across an `.await`.
        let _zone = &$crate::profile_zone!($($input)*);
    };
}

/// Opens a zone, and returns the [`Zone`](crate::Zone) that ends it.
///
/// Do not hold the guard across an `.await`. With no backend, the compiler notices that only if the
/// guard is used afterwards, so prefer [`profile_scope!`] in async code.
///
/// ```
/// let setup = anyprof::profile_zone!("setup");
/// let matrix = vec![0.0; 100];
/// setup.end();
/// ```
#[macro_export]
macro_rules! profile_zone {
    ($($input:tt)*) => {
        $crate::__options!(__zone () $($input)*)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __zone {
    // With nothing to evaluate, the code at the site is smallest.
    (@plain [$($options:tt)*] $fine:tt $($name:tt)*) => {
        if $crate::__built_in!($fine) && $crate::__private::gate_open() {
            let site = $crate::__callsite!(Zone [$($options)* .not_a_future()] $($name)*);
            $crate::__zone!(@open site $($name)*)
        } else {
            $crate::__private::NO_ZONE
        }
    };
    (@open $site:ident) => {
        $crate::__private::open_plain_zone($site)
    };
    (@open $site:ident $template:literal) => {
        if const { !$crate::__private::has_placeholder($template) } {
            $crate::__private::open_plain_zone($site)
        } else {
            $crate::__if_kept!($site [] [] $crate::__private::open_zone(
                $site,
                $crate::__private::Style::NONE,
                $crate::__private::Text::Formatted($crate::__private::format_args!($template)),
            ), $crate::__private::open_muted_zone())
        }
    };
    ($options:tt $fine:tt [] [] [] $($template:literal)?) => {
        $crate::__zone!(@plain $options $fine $($template)?)
    };
    ($($input:tt)*) => {
        $crate::__record!(Zone open_zone ()
            $crate::__private::open_muted_zone(), $crate::__private::NO_ZONE, $($input)*)
    };
}

/// Adds text to the thread's innermost zone.
///
/// It is dropped if that zone is muted. The only option is `fine:`, for use in a fine zone.
///
/// ```
/// # let rows = 3;
/// anyprof::profile_scope!("assemble");
/// anyprof::profile_text!("{rows} rows");
/// ```
#[macro_export]
macro_rules! profile_text {
    ($($input:tt)+) => {
        $crate::__options!(__note (text) $($input)+)
    };
}

/// Adds a number or a `Duration` to the thread's innermost zone. It works like [`profile_text!`].
///
/// With a name, it is an amount of work. The report then has its sum and its rate.
///
/// ```
/// # use anyprof::{Unit, profile_scope, profile_value};
/// # let (rows, bytes) = (3, 4096);
/// profile_scope!("assemble");
/// profile_value!(rows);
/// profile_value!("flop", 2 * rows);
/// profile_value!(unit: Unit::Bytes, "read", bytes);
/// ```
#[macro_export]
macro_rules! profile_value {
    ($($input:tt)+) => {
        $crate::__options!(__note (value) $($input)+)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __note {
    (@wanted $fine:tt) => {
        $crate::__built_in!($fine)
            && $crate::__private::gate_open()
            && $crate::__private::in_recorded_zone()
    };
    (text [] $fine:tt [] [] [] $($text:tt)+) => {
        $crate::__siteless!(zone_text $crate::__note!(@wanted $fine), $($text)+)
    };
    (value [] $fine:tt [] [] [] $value:expr $(,)?) => {
        if $crate::__note!(@wanted $fine) {
            $crate::__private::zone_value($crate::__private::number($value))
        }
    };
    (value $options:tt $fine:tt [] [] [] $name:expr, $value:expr $(,)?) => {
        if $crate::__note!(@wanted $fine) {
            $crate::__record!(Amount zone_amount ($crate::__private::number($value)) (), (),
                $options [] [] [] [] $name)
        }
    };
    (text $($input:tt)*) => {
        $crate::__mistake!("expected one text, and no option but `fine:`")
    };
    (value $($input:tt)*) => {
        $crate::__mistake!(
            "expected a value or a name and a value, and no option but `fine:`; with a name, also \
            `unit:` and `domain:`"
        )
    };
}

/// Opens a range, and returns the [`Range`](crate::Range) that ends it.
///
/// Unlike zones, ranges may overlap and may end on another thread.
///
/// ```
/// let request = anyprof::profile_range!("request {}", 7);
/// std::thread::spawn(|| request.end()).join().unwrap();
/// ```
#[macro_export]
macro_rules! profile_range {
    ($($input:tt)*) => {
        $crate::__options!(__record (Range open_range ()
            $crate::__private::NO_RANGE, $crate::__private::NO_RANGE,) $($input)*)
    };
}

/// Starts a named frame, and returns the [`Range`](crate::Range) that ends it.
///
/// Use it for work that repeats with gaps between, such as an audio callback.
///
/// ```
/// let step = anyprof::profile_frame_range!("physics");
/// step.end();
/// ```
#[macro_export]
macro_rules! profile_frame_range {
    ($($input:tt)*) => {
        $crate::__options!(__record (FrameRange open_range ()
            $crate::__private::NO_RANGE, $crate::__private::NO_RANGE,) $($input)*)
    };
}

/// Wraps a future so that each poll is a zone. Options and a name follow the future.
///
/// `range: true` adds a range from the first poll to completion or cancellation. The name is
/// formatted when the future is made, so one made while nothing records shows its template.
///
/// ```
/// # async fn fetch(url: &str) {}
/// # async fn run(url: &str) {
/// anyprof::profile_future!(fetch(url), range: true, "fetch {url}").await;
/// # }
/// ```
#[macro_export]
macro_rules! profile_future {
    ($option:ident : $($rest:tt)*) => {
        $crate::__mistake!("the future comes first; write `profile_future!(future, options, name)`")
    };
    ($name:literal, $($rest:tt)*) => {
        $crate::__mistake!("the future comes first; write `profile_future!(future, options, name)`")
    };
    ($future:expr $(, $($input:tt)*)?) => {
        $crate::__private::PollZone::around(
            $crate::__options!(__poll_zone () $($($input)*)?),
            $future,
        )
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __poll_zone {
    (@unevaluated $site:ident [] []) => {
        $crate::__private::PollZone::later($site)
    };
    // Whether this future should be recorded depends on arguments that are not known.
    (@unevaluated $site:ident $when:tt $category:tt) => {
        $crate::__private::PollZone::none()
    };
    ($options:tt $fine:tt $when:tt $category:tt [$($style:tt)*] $($name:tt)*) => {
        if $crate::__built_in!($fine) {
            let site = $crate::__callsite!(Zone $options $($name)*);
            if $crate::__private::gate_open() {
                $crate::__if_kept!(site $when $category $crate::__private::PollZone::named(
                    site,
                    $crate::__private::Style::NONE $($style)*,
                    $crate::__text!($($name)*),
                ), $crate::__poll_zone!(@unevaluated site $when $category))
            } else {
                $crate::__poll_zone!(@unevaluated site $when $category)
            }
        } else {
            $crate::__private::PollZone::none()
        }
    };
}
