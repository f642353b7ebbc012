//! Recognises the usual slips in a macro call, so that the error can say what to write.

/// Expands to `$then` if `$option` is one of those that are methods of `Callsite`.
#[doc(hidden)]
#[macro_export]
macro_rules! __if_constant_option {
    (callstack { $($then:tt)* }) => { $($then)* };
    (domain { $($then:tt)* }) => { $($then)* };
    (range { $($then:tt)* }) => { $($then)* };
    (step { $($then:tt)* }) => { $($then)* };
    (unit { $($then:tt)* }) => { $($then)* };
    (colour $then:tt) => {
        $crate::__mistake!("there is no option `colour:`; write `color:`")
    };
    (name $then:tt) => {
        $crate::__mistake!("the name takes no `name:`; write it by itself, after the options")
    };
    ($option:ident $then:tt) => {
        $crate::__mistake!(
            "there is no option `", $crate::__private::stringify!($option), ":`; the options are \
            `callstack:`, `category:`, `color:`, `domain:`, `fine:`, `level:`, `parent:`, `range:`, \
            `step:`, `unit:` and `when:`"
        )
    };
}

/// Expands to `$then` unless there is an option among the arguments that follow `$name`.
#[doc(hidden)]
#[macro_export]
macro_rules! __unless_late_option {
    ($then:tt ($name:expr) $option:ident : $($rest:tt)*) => {
        $crate::__mistake!(
            "options go before the name; write `", $crate::__private::stringify!($option), ": …, ",
            $crate::__private::stringify!($name), "`"
        )
    };
    // This is right if the format string has a use for it, which only a constant can find out.
    ($then:tt ($template:literal) $key:ident = $value:expr $(, $($rest:tt)*)?) => {{
        const _: () = ::core::assert!(
            $crate::__private::contains($template, $crate::__private::stringify!($key)),
            "the format string does not use this argument; an option goes before the name, and \
            takes a colon"
        );
        $crate::__unless_late_option!($then ($template) $($($rest)*)?)
    }};
    ($then:tt $name:tt $argument:expr, $($rest:tt)+) => {
        $crate::__unless_late_option!($then $name $($rest)+)
    };
    ({ $($then:tt)* } $name:tt $($last:tt)*) => {
        $($then)*
    };
}

/// A compile error with these texts, joined.
#[doc(hidden)]
#[macro_export]
macro_rules! __mistake {
    ($($text:expr),+) => {
        $crate::__private::compile_error!($crate::__private::concat!($($text),+))
    };
}
