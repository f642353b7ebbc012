//! The macros for things that happen at an instant.

/// Writes a message, with the syntax of `println!`.
///
/// ```
/// # use anyprof::{Level, profile_log};
/// # let step = 3;
/// profile_log!("step {step} done");
/// profile_log!(level: Level::Warn, "step {} is slow", step);
/// ```
#[macro_export]
macro_rules! profile_log {
    ($($input:tt)+) => {
        $crate::__options!(__record (Log log () (), (),) $($input)+)
    };
}

/// Writes a message with `ufmt`, which is faster but has no floats or inline captures.
///
/// ```
/// anyprof::profile_ulog!("cell {} of {}", 3, 10);
/// ```
#[cfg(feature = "ufmt")]
#[macro_export]
macro_rules! profile_ulog {
    ($($input:tt)+) => {
        $crate::__options!(__ulog () $($input)+)
    };
}

#[cfg(feature = "ufmt")]
#[doc(hidden)]
#[macro_export]
macro_rules! __ulog {
    ([$($options:tt)*] $fine:tt $when:tt $category:tt [$($style:tt)*]
        $template:tt $(, $argument:expr)* $(,)?) => {
        if $crate::__built_in!($fine) && $crate::__private::gate_open() {
            let site = $crate::__callsite!(Log [$($options)* .not_a_future()] $template);
            $crate::__if_kept!(site $when $category $crate::__private::ulog(
                site,
                $crate::__private::Style::NONE $($style)*,
                |writer| {
                    // `uwrite!` expands to unqualified names.
                    use ::core::{self, prelude::v1::*};
                    use $crate::__private::ufmt;
                    let _ = ufmt::uwrite!(writer, $template $(, $argument)*);
                },
            ), ())
        }
    };
}

/// Adds an integer, a float or a `Duration` to a plot.
///
/// The name is a literal, which may capture variables inline, or a `&str`. A plot's first NaN or
/// infinity is also logged as a warning.
///
/// ```
/// # use anyprof::{Unit, profile_plot};
/// # let level = 2;
/// profile_plot!("residual on level {level}", 1e-3);
/// profile_plot!(unit: Unit::Bytes, step: true, "arena", 4096);
/// ```
#[macro_export]
macro_rules! profile_plot {
    ($($input:tt)+) => {
        $crate::__options!(__plot () $($input)+)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __plot {
    ($options:tt $fine:tt $when:tt $category:tt $style:tt $name:expr, $value:expr $(,)?) => {
        $crate::__record!(Plot plot ($crate::__private::number($value)) (), (),
            $options $fine $when $category $style $name)
    };
    ($($input:tt)*) => {
        $crate::__mistake!(
            "expected a name and a value; the name takes inline captures only, as in \"level {n}\""
        )
    };
}

/// Marks the boundary between two frames, of the main series or of a named one.
///
/// ```
/// anyprof::profile_frame!();
/// anyprof::profile_frame!("time step");
/// ```
#[macro_export]
macro_rules! profile_frame {
    ($($input:tt)*) => {
        $crate::__options!(__frame () $($input)*)
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __frame {
    ($options:tt $fine:tt $when:tt $category:tt $style:tt) => {
        $crate::__frame!($options $fine $when $category $style "frame")
    };
    ($($input:tt)*) => {
        $crate::__record!(Frame frame () (), (), $($input)*)
    };
}

/// Names the calling thread. Without this, its Rust name is used.
///
/// The name is kept for a viewer that connects later, so it is evaluated even while idle.
///
/// ```
/// anyprof::profile_thread!("worker {}", 3);
/// ```
#[macro_export]
macro_rules! profile_thread {
    () => {
        ()
    };
    ($($name:tt)+) => {
        $crate::__siteless!(
            name_thread $crate::__private::BUILT_IN && $crate::__private::may_record(),
            $($name)+
        )
    };
}
