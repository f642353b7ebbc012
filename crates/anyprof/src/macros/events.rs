/// Declares an enum of events, each with its name, `color:`, `category:` and `domain:`.
///
/// A variant, even one chosen at run time, can name any zone or range. Options in braces after the
/// enum's name are the defaults for all its variants. The enum gets `ALL`, `name()` and the usual
/// derives.
///
/// ```
/// use anyprof::{Color, profile_events, profile_scope};
///
/// profile_events! {
///     /// The stages of a pipeline.
///     pub enum Stage: { domain: "Pipeline" } {
///         Load = 1 => { color: Color::BLUE, category: (1, "io"), "load input" },
///         Solve => { "solve" },
///     }
/// }
///
/// for stage in Stage::ALL {
///     profile_scope!(stage);
/// }
/// assert_eq!(Stage::Load.name(), "load input");
/// ```
#[macro_export]
macro_rules! profile_events {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $table:ident : $defaults:tt {
            $($(#[$variant_attribute:meta])* $variant:ident $(= $code:expr)? => $row:tt),* $(,)?
        }
    ) => {
        $(#[$attribute])*
        #[derive(
            ::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug,
            ::core::cmp::PartialEq, ::core::cmp::Eq, ::core::hash::Hash,
        )]
        $visibility enum $table {
            $($(#[$variant_attribute])* $variant $(= $code)?),*
        }

        #[allow(dead_code)]
        impl $table {
            /// Every event, in the order of the table.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name that profilers show.
            pub const fn name(self) -> &'static ::core::primitive::str {
                match self {
                    $(Self::$variant => $crate::__event!(@name $row)),*
                }
            }
        }

        impl $crate::__private::AsText for $table {
            #[inline]
            fn as_str_or_profile_event(&self) -> $crate::__private::Text<'_> {
                $crate::__private::Text::Event(match *self {
                    $(Self::$variant => {
                        static __ANYPROF: fn() -> $crate::__private::EventInfo<'static> = || {
                            let event = $crate::__private::EventInfo::NONE;
                            let event = $crate::__event!(event, $defaults);
                            $crate::__event!(event, $row)
                        };
                        &__ANYPROF
                    })*
                })
            }
        }
    };
    ($(#[$attribute:meta])* $visibility:vis enum $table:ident { $($rows:tt)* }) => {
        $crate::profile_events! { $(#[$attribute])* $visibility enum $table: {} { $($rows)* } }
    };
}

/// Applies a row's options and name to an `EventInfo`.
#[doc(hidden)]
#[macro_export]
macro_rules! __event {
    (@name { $option:ident : $value:expr, $($rest:tt)* }) => {
        $crate::__event!(@name { $($rest)* })
    };
    (@name { $name:expr $(,)? }) => {
        $name
    };
    // The same row also becomes an `EventInfo`, which reports what is wrong with it.
    (@name { $name:expr, $($rest:tt)+ }) => {
        ""
    };
    ($event:expr, { category: $value:expr $(, $($rest:tt)*)? }) => {{
        use $crate::__private::AsCategory as _;
        $crate::__event!(
            $event.category((&const { $value }).as_profile_category()),
            { $($($rest)*)? }
        )
    }};
    ($event:expr, { colour: $($rest:tt)* }) => {
        $crate::__if_constant_option!(colour {})
    };
    ($event:expr, { $option:ident : $value:expr $(, $($rest:tt)*)? }) => {
        $crate::__event!($event.$option($value), { $($($rest)*)? })
    };
    ($event:expr, { $option:ident = $($rest:tt)* }) => {
        $crate::__mistake!(
            "an option takes a colon; write `", $crate::__private::stringify!($option), ": …`"
        )
    };
    ($event:expr, { $name:expr, $option:ident : $($rest:tt)* }) => {
        $crate::__unless_late_option!({} ($name) $option:)
    };
    ($event:expr, { $name:expr $(,)? }) => {
        $event.named($name)
    };
    ($event:expr, {}) => {
        $event
    };
}
