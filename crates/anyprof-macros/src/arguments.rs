use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, Path, Token};

/// What stands between the attribute's parentheses.
pub struct Arguments {
    /// The path of the facade.
    pub facade: TokenStream,
    pub skips: bool,
    /// The options, each with its comma.
    pub options: TokenStream,
    /// The name, with its format arguments.
    pub name: TokenStream,
}

impl Parse for Arguments {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (mut facade, mut skips) = (None, false);
        let (mut options, mut name) = (TokenStream::new(), TokenStream::new());
        while !input.is_empty() {
            let has_value =
                input.peek2(Token![=]) || (input.peek2(Token![:]) && !input.peek2(Token![::]));
            if input.peek(Token![crate]) && has_value {
                input.parse::<Token![crate]>()?;
                input.parse::<proc_macro2::Punct>()?;
                facade = Some(input.parse::<Path>()?.into_token_stream());
            } else if input.peek(Ident) && has_value {
                let (key, _, value): (Ident, proc_macro2::Punct, Expr) =
                    (input.parse()?, input.parse()?, input.parse()?);
                if key == "name" {
                    name = value.into_token_stream()
                } else {
                    options.extend(quote!(#key: #value,))
                }
            } else if input.cursor().ident().is_some_and(|(word, _)| word == "skip") {
                input.parse::<Ident>()?;
                skips = true;
            } else {
                name = input.parse()?;
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(Self { facade: facade.unwrap_or_else(facade_in_manifest), skips, options, name })
    }
}

/// The name that the user's `Cargo.toml` gives the facade.
fn facade_in_manifest() -> TokenStream {
    let name = match crate_name("anyprof") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "anyprof".to_owned(),
    };
    let name = Ident::new(&name, Span::call_site());
    quote!(::#name)
}
