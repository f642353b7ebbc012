//! The steps that all macros share.

/// Moves the leading options into lists, then calls `then!(extra.. lists.. the rest)`.
///
/// The lists are: calls on the constant `Callsite`; `fine:`; `when:`; a run-time `category:`;
/// calls on the `Style`.
#[doc(hidden)]
#[macro_export]
macro_rules! __options {
    ($then:ident $extra:tt $($input:tt)*) => {
        $crate::__options! { @ ($then $extra) [] [] [] [] [] $($input)* }
    };
    (@ $then:tt [$($site:tt)*] $fine:tt $when:tt $category:tt [$($style:tt)*]
        color: $value:expr $(, $($rest:tt)*)?) => {
        $crate::__options! { @ $then [$($site)* .with_color()] $fine $when $category
            [$($style)* .color($value)] $($($rest)*)? }
    };
    (@ $then:tt [$($site:tt)*] $fine:tt $when:tt $category:tt [$($style:tt)*]
        level: $value:expr $(, $($rest:tt)*)?) => {
        $crate::__options! { @ $then [$($site)* .with_level()] $fine $when $category
            [$($style)* .level($value)] $($($rest)*)? }
    };
    (@ $then:tt [$($site:tt)*] $fine:tt $when:tt $category:tt [$($style:tt)*]
        parent: $value:expr $(, $($rest:tt)*)?) => {
        $crate::__options! { @ $then [$($site)* .with_parent()] $fine $when $category
            [$($style)* .parent(&$value)] $($($rest)*)? }
    };
    (@ $then:tt [$($site:tt)*] $fine:tt $when:tt $category:tt $style:tt
        category: $name:literal $(, $($rest:tt)*)?) => {
        $crate::__options! { @ $then [$($site)* .category($name)] $fine $when $category $style
            $($($rest)*)? }
    };
    (@ $then:tt [$($site:tt)*] $fine:tt $when:tt $category:tt $style:tt
        category: $value:expr $(, $($rest:tt)*)?) => {
        $crate::__options! { @ $then [$($site)* .varying_category()] $fine $when [$value] $style
            $($($rest)*)? }
    };
    (@ $then:tt $site:tt $fine:tt [$($when:tt)*] $category:tt $style:tt
        when: $value:expr $(, $($rest:tt)*)?) => {
        $crate::__options! { @ $then $site $fine [$($when)* $value] $category $style $($($rest)*)? }
    };
    (@ $then:tt $site:tt [$($fine:tt)*] $when:tt $category:tt $style:tt
        fine: $value:expr $(, $($rest:tt)*)?) => {
        $crate::__options! { @ $then $site [$($fine)* $value] $when $category $style $($($rest)*)? }
    };
    // Every other option is a constant, and a method of `Callsite`.
    (@ $then:tt [$($site:tt)*] $fine:tt $when:tt $category:tt $style:tt
        $option:ident : $value:expr $(, $($rest:tt)*)?) => {
        $crate::__if_constant_option! { $option {
            $crate::__options! { @ $then [$($site)* .$option($value)] $fine $when $category $style
                $($($rest)*)? }
        } }
    };
    (@ $then:tt $site:tt $fine:tt $when:tt $category:tt $style:tt $option:ident : $($rest:tt)*) => {
        $crate::__mistake!(
            "expected a value and a comma after `", $crate::__private::stringify!($option), ":`"
        )
    };
    (@ $then:tt $site:tt $fine:tt $when:tt $category:tt $style:tt
        $option:ident = $value:expr $(, $($rest:tt)*)?) => {
        $crate::__mistake!(
            "an option takes a colon; write `", $crate::__private::stringify!($option), ": ",
            $crate::__private::stringify!($value), "`"
        )
    };
    (@ ($then:ident ($($extra:tt)*)) $site:tt $fine:tt $when:tt $category:tt $style:tt
        $name:expr, $($arguments:tt)+) => {
        $crate::__unless_late_option! {
            { $crate::$then! { $($extra)* $site $fine $when $category $style $name, $($arguments)+ } }
            ($name) $($arguments)+
        }
    };
    (@ ($then:ident ($($extra:tt)*)) $($lists_and_rest:tt)*) => {
        $crate::$then! { $($extra)* $($lists_and_rest)* }
    };
}

/// Whether a call is compiled in: a constant, so that the branch it guards leaves no trace.
#[doc(hidden)]
#[macro_export]
macro_rules! __built_in {
    ([]) => {
        $crate::__private::BUILT_IN
    };
    ([$($fine:expr)+]) => {
        const { $crate::__private::BUILT_IN $(&& ($crate::__private::FINE || !$fine))+ }
    };
}

/// The call's `&'static Callsite`.
#[doc(hidden)]
#[macro_export]
macro_rules! __callsite {
    ($kind:ident [$($site:tt)*] $template:literal $(, $($arguments:tt)*)?) => {
        $crate::__callsite!($kind [$($site)* .literal($template)])
    };
    ($kind:ident [$($site:tt)*] $name:expr $(,)?) => {
        $crate::__callsite!($kind [$($site)* .expression(
            $crate::__private::concat!("{", $crate::__private::stringify!($name), "}")
        )])
    };
    ($kind:ident $site:tt $name:expr, $($arguments:tt)+) => {
        $crate::__mistake!(
            "only a literal takes arguments; to add them to a name, write `\"{} {}\", ",
            $crate::__private::stringify!($name), ", …`"
        )
    };
    ($kind:ident [$($site:tt)*]) => {{
        fn __anyprof() -> &'static ::core::primitive::str {
            $crate::__private::type_name_of_val(&__anyprof)
        }
        static __ANYPROF: $crate::__private::Callsite = $crate::__private::Callsite::new(
            $crate::__private::Kind::$kind,
            $crate::__private::module_path!(),
            $crate::__private::file!(),
            $crate::__private::line!(),
            __anyprof,
        ) $($site)*;
        &__ANYPROF
    }};
}

/// The call's name or message, as a `Text`.
#[doc(hidden)]
#[macro_export]
macro_rules! __text {
    () => {
        $crate::__private::Text::Site
    };
    ($template:literal $(, $($arguments:tt)*)?) => {
        $crate::__private::literal(
            const { !$crate::__private::has_placeholder($template) },
            $crate::__private::format_args!($template $(, $($arguments)*)?),
        )
    };
    ($name:expr $(,)?) => {
        (&$name).as_str_or_profile_event()
    };
    // `__callsite!` has reported this.
    ($name:expr, $($arguments:tt)+) => {
        $crate::__private::Text::Site
    };
}

/// `$record` with `$site` bound, if the filter and `when:` keep the call, and else `$muted`.
#[doc(hidden)]
#[macro_export]
macro_rules! __if_kept {
    ($site:ident [$($when:expr)*] [] $record:expr, $muted:expr) => {
        if $crate::__private::is_kept($site) $(&& $when)* {
            use $crate::__private::{AsText as _, NumberAsText as _};
            $record
        } else {
            $muted
        }
    };
    ($site:ident $when:tt [$category:expr] $record:expr, $muted:expr) => {
        $crate::__if_kept!($site $when [] {
            use $crate::__private::AsCategory as _;
            // A statement, so that a lock taken for the category is free again for the name.
            let variant = $crate::__private::in_category($site, (&$category).as_profile_category());
            match variant {
                $crate::__private::Some($site) => $record,
                $crate::__private::None => $muted,
            }
        }, $muted)
    };
}

/// A whole call: `$entry(site, style, name, more..)` if it is recorded, else `$muted` or `$idle`.
#[doc(hidden)]
#[macro_export]
macro_rules! __record {
    ($kind:ident $entry:ident ($($more:expr),*) $muted:expr, $idle:expr,
        [$($options:tt)*] $fine:tt $when:tt $category:tt [$($style:tt)*] $($name:tt)*) => {
        if $crate::__built_in!($fine) && $crate::__private::gate_open() {
            let site = $crate::__callsite!($kind [$($options)* .not_a_future()] $($name)*);
            $crate::__if_kept!(site $when $category $crate::__private::$entry(
                site,
                $crate::__private::Style::NONE $($style)*,
                $crate::__text!($($name)*),
                $($more),*
            ), $muted)
        } else {
            $idle
        }
    };
}

/// Text that has no site of its own: `$entry(text)` if `$wanted()`.
#[doc(hidden)]
#[macro_export]
macro_rules! __siteless {
    ($entry:ident $wanted:expr, $template:literal $(, $($arguments:tt)*)?) => {
        if $wanted {
            const _: () = $crate::__private::expect_text(&$template);
            $crate::__private::$entry($crate::__private::template(
                const { $crate::__private::is_plain_text($template) },
                $crate::__private::format_args!($template $(, $($arguments)*)?),
            ))
        }
    };
    ($entry:ident $wanted:expr, $text:expr $(,)?) => {
        if $wanted {
            use $crate::__private::{AsText as _, NumberAsText as _};
            $crate::__private::$entry((&$text).as_str_or_profile_event())
        }
    };
}
