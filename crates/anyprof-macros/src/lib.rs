//! The `#[profile]` attribute. Programs get it through anyprof's feature `attributes`.
//!
//! Only signatures are parsed. Bodies pass through as tokens, so errors and completion in a
//! half-typed one point at the user's code.

mod arguments;
mod asynchronous;
mod function;
mod items;

use proc_macro::TokenStream;

/// Puts a zone around a function, or around each method of an `impl` block or a trait.
///
/// It takes the options and the name of `profile_scope!`; `name = "..."` works too. An `async fn`
/// gets one zone for each poll, and with `range: true` also a range for its whole life. So does a
/// function whose body is one `async` block, bare or in `Box::pin`, as `#[async_trait]` writes it.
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
