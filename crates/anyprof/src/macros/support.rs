//! The items that only expansions need, mostly so that a wrong argument gets a helpful error.

use anyprof_core::Value;

#[cfg(feature = "_runtime")]
pub use super::boxed_future::{NotABoxedFuture, Returned};
use crate::arguments::Text;

/// Gives numbers the method that text has, under a bound that never holds.
///
/// Text is found by a method call, so that `String` and its like need no `&`. Without this trait the
/// error for a number would only say that some method is missing.
pub trait NumberAsText {
    /// Cannot be called.
    fn as_str_or_profile_event(&self) -> Text<'_>
    where
        Self: IsText,
    {
        Text::Site
    }
}

impl<T: Into<Value>> NumberAsText for T {}

/// What a number is not.
#[diagnostic::on_unimplemented(
    message = "a number is not text; format it, as in `\"{{n}}\"`, or use `profile_value!(n)`",
    label = "expected a `&str` or an event"
)]
pub trait IsText {}

#[diagnostic::do_not_recommend]
impl IsText for &str {}

/// Refuses a literal that is a number.
pub const fn expect_text(_: &impl IsText) {}

/// What a plot or a zone's value may be.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a number or a `Duration`; for text, use `profile_text!`",
    label = "expected an integer, a float or a `Duration`"
)]
pub trait IsNumber: Into<Value> {}

#[diagnostic::do_not_recommend]
impl<T: Into<Value>> IsNumber for T {}

/// `From::from`, with a better error.
#[inline(always)]
pub fn number(value: impl IsNumber) -> Value {
    value.into()
}

/// Makes `body` an `FnOnce`, which unlike other closures may return what it borrows mutably.
#[inline(always)]
pub fn call_once<T>(body: impl FnOnce() -> T) -> T {
    body()
}

/// Whether a format string is its own text, which is also fit for the backends as it is.
pub const fn is_plain_text(template: &str) -> bool {
    const SHORT: usize = 256;
    template.len() <= SHORT
        && !(contains(template, "{") || contains(template, "}") || contains(template, "\0"))
}

/// `str::contains`, at compile time.
pub const fn contains(text: &str, part: &str) -> bool {
    let (text, part) = (text.as_bytes(), part.as_bytes());
    let (mut start, mut matched) = (0, 0);
    while matched < part.len() && start + matched < text.len() {
        if text[start + matched] == part[matched] {
            matched += 1;
        } else {
            (start, matched) = (start + 1, 0);
        }
    }
    matched == part.len()
}
