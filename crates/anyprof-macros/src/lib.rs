//! The `#[profile]` attribute. Programs get it through anyprof's feature `attributes`.
//!
//! A body need not parse. Its tokens pass through, so errors and completion in a half-typed one
//! point at the user's code.

mod arguments;
mod facade;
mod function;
mod items;
mod moved_body;
mod returned_future;

use proc_macro::TokenStream;

/// Puts a zone around a function, or around each method of an `impl` block or a trait.
///
/// It takes the options and the name of `profile_scope!`; `name = "..."` works too.
///
/// An `async fn` is profiled as a future: it gets one zone for each poll, and with `range: true`
/// also a range for its whole life. So is a function that returns an `async` block, an
/// `impl Future` or a boxed `dyn Future`, as those under `#[async_trait]` do. What it does before it
/// returns counts as the first poll.
///
/// Only the call is timed where the future cannot be wrapped: it has a type such as `Ready<T>` or
/// `impl Future + Clone`, or a `#[track_caller]` function passes on one that was made elsewhere. Put
/// `profile_future!` around such a future where it is awaited.
///
/// In a block, a `const fn` and a method marked `#[profile(skip)]` are left alone, and a method's
/// own `#[profile(...)]` replaces the block's.
///
/// If the facade is not a direct dependency, name its path first: `#[profile(crate = my::anyprof)]`.
#[proc_macro_attribute]
pub fn profile(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = proc_macro2::TokenStream::from(item);
    let expanded =
        syn::parse(arguments).and_then(|arguments| items::expand(&arguments, item.clone()));
    // The item stays, so that one mistake does not cause errors wherever it is used.
    expanded.unwrap_or_else(|error| [error.into_compile_error(), item].into_iter().collect()).into()
}
