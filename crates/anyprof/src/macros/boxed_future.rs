//! Asks the compiler whether a return type is a boxed future, which an alias hides from `#[profile]`.
//!
//! `Returned::<T>::wrap` names an inherent function where `T` is one of the boxes below. For every
//! other `T` there is none, so the same path finds the one of [`NotABoxedFuture`].
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::mem;
use std::pin::Pin;

use crate::future::PollZone;

/// The result of a function that returns `T`.
pub struct Returned<T>(PhantomData<T>);

/// The answers for a result that must stay as it is.
pub trait NotABoxedFuture<T> {
    /// Whether `wrap` puts the zone around anything.
    const IS_BOXED_FUTURE: bool = false;

    /// `result` itself.
    #[inline(always)]
    fn wrap(result: T, _: PollZone) -> T {
        result
    }
}

impl<T> NotABoxedFuture<T> for Returned<T> {}

macro_rules! boxed_future {
    ($($bound:ident)*) => {
        impl<'a, T> Returned<Pin<Box<dyn Future<Output = T> $(+ $bound)* + 'a>>> {
            /// Whether `wrap` puts the zone around anything.
            pub const IS_BOXED_FUTURE: bool = true;

            /// Puts `zone` around each poll of `future`, in a new box.
            #[inline]
            pub fn wrap(
                future: Pin<Box<dyn Future<Output = T> $(+ $bound)* + 'a>>,
                zone: PollZone,
            ) -> Pin<Box<dyn Future<Output = T> $(+ $bound)* + 'a>> {
                let wrapped: Pin<Box<dyn Future<Output = T> $(+ $bound)* + '_>> =
                    Box::pin(zone.around(future));
                // SAFETY: only the lifetime changes. The wrapper holds `future`, which is valid for
                // `'a`, and a zone that borrows nothing. It never holds a `T`, so the `T: 'a` that a
                // safe cast would ask for, and that the user's function may lack, is not needed.
                unsafe { mem::transmute(wrapped) }
            }
        }
    };
}

boxed_future!();
boxed_future!(Send);
boxed_future!(Sync);
boxed_future!(Send Sync);
