use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Expr, Ident, Path, Token};

use crate::facade;

/// What stands between the attribute's parentheses.
pub struct Arguments {
    /// The path of the facade.
    pub facade: TokenStream,
    pub skips: bool,
    /// The options, each with its comma.
    pub options: TokenStream,
    options_but_range: TokenStream,
    /// The name, with its format arguments.
    pub name: TokenStream,
}

impl Parse for Arguments {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let (mut facade, mut skips) = (None, false);
        let (mut options, mut name) = (TokenStream::new(), TokenStream::new());
        let mut options_but_range = TokenStream::new();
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
                    let option = quote!(#key: #value,);
                    options_but_range.extend((key != "range").then(|| option.clone()));
                    options.extend(option);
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
        Ok(Self {
            facade: facade.unwrap_or_else(facade::path),
            skips,
            options,
            options_but_range,
            name,
        })
    }
}

impl Arguments {
    /// An expression for the `PollZone` that these arguments describe.
    pub fn poll_zone(&self) -> TokenStream {
        let Self { facade, options, name, .. } = self;
        quote!(#facade::__options!(__poll_zone () #options #name))
    }

    /// An expression for a `Zone` that these arguments describe. It goes without `range:`, which
    /// only a future takes.
    pub fn plain_zone(&self) -> TokenStream {
        let Self { facade, options_but_range, name, .. } = self;
        quote!(#facade::profile_zone!(#options_but_range #name))
    }

    /// Whether an option or the name may use this variable, perhaps from inside a format string.
    pub fn may_use(&self, variable: &Ident) -> bool {
        let variable = variable.unraw().to_string();
        mentions(self.options.clone(), &variable) || mentions(self.name.clone(), &variable)
    }
}

fn mentions(tokens: TokenStream, variable: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), variable),
        TokenTree::Ident(word) => word.unraw() == variable,
        TokenTree::Literal(format) => format.to_string().contains(variable),
        TokenTree::Punct(_) => false,
    })
}
