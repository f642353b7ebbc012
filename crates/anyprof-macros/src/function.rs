//! Rewrites one function.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Signature, Visibility};

use crate::arguments::Arguments;
use crate::moved_body::MovedBody;
use crate::returned_future::{self, ReturnedFuture};

pub struct Function {
    pub attributes: Vec<Attribute>,
    visibility: Visibility,
    pub signature: Signature,
    body: Group,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let attributes = input.call(Attribute::parse_outer)?;
        let (visibility, signature) = (input.parse()?, input.parse()?);
        Ok(Self { attributes, visibility, signature, body: block(input)? })
    }
}

fn block(input: ParseStream<'_>) -> syn::Result<Group> {
    match input.parse()? {
        // A `$body:block` from a declarative macro comes in an invisible group.
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => {
            block.parse2(group.stream())
        }
        TokenTree::Group(group) => Ok(group),
        _ => Err(input.error("expected a block")),
    }
}

/// `group` with other contents, in the same place in the source.
pub fn regrouped(group: &Group, contents: TokenStream) -> Group {
    let mut regrouped = Group::new(group.delimiter(), contents);
    regrouped.set_span(group.span());
    regrouped
}

impl Function {
    pub fn unchanged(&self) -> TokenStream {
        self.with(&self.signature, &self.body)
    }

    fn with(&self, signature: &Signature, body: &Group) -> TokenStream {
        let Self { attributes, visibility, .. } = self;
        quote!(#(#attributes)* #visibility #signature #body)
    }

    pub fn profiled(&self, arguments: &Arguments) -> TokenStream {
        let split = |input: ParseStream<'_>| {
            Ok((input.call(Attribute::parse_inner)?, input.parse::<TokenStream>()?))
        };
        let Ok((inner_attributes, statements)) = split.parse2(self.body.stream()) else {
            return self.unchanged();
        };
        let mut signature = self.signature.clone();
        let statements = self.profiled_statements(arguments, &mut signature, statements);
        self.with(&signature, &regrouped(&self.body, quote!(#(#inner_attributes)* #statements)))
    }

    fn profiled_statements(
        &self,
        arguments: &Arguments,
        signature: &mut Signature,
        statements: TokenStream,
    ) -> TokenStream {
        let Arguments { facade, options, name, .. } = arguments;
        let zone = Ident::new("zone", Span::mixed_site());
        let poll_zone = arguments.poll_zone();
        // The body of such a function would see our closure as its caller.
        let may_move = !self.attributes.iter().any(|on| on.path().is_ident("track_caller"));
        let returned = match signature.asyncness {
            Some(_) => None,
            None => returned_future::find(&signature.output, &statements, &zone),
        };
        let (kind, boxed_output) = match returned {
            None if signature.asyncness.is_some() => (quote!(async), None),
            Some(ReturnedFuture::Opaque) if may_move => (quote!(opaque), None),
            Some(ReturnedFuture::MaybeBoxed(output)) if may_move => (quote!(boxed), Some(output)),
            Some(ReturnedFuture::Wrapped { statements, does_work_first }) => {
                let first_poll = Ident::new("_first_poll", Span::mixed_site());
                let start = match does_work_first {
                    true => quote!(let mut #zone = #poll_zone; let #first_poll = #zone.enter();),
                    false => quote!(let #zone = #poll_zone;),
                };
                let body = self.nested(statements);
                return quote!(#start #body);
            }
            _ => {
                let body = self.nested(statements);
                return quote!(#facade::profile_scope!(#options #name); #body);
            }
        };
        let moved = MovedBody::new(arguments, signature, &self.nested(statements));
        let (block, poll_zone) = (&moved.block, moved.before_the_move(poll_zone));
        let otherwise = boxed_output.map(|output| {
            let plain_zone = moved.before_the_move(arguments.plain_zone());
            quote!((#plain_zone) #output)
        });
        // Without the `match`, Clippy would want a semicolon after a macro whose value is `()`.
        quote!(match () { () => #facade::__profile_body! { #kind #block (#poll_zone) #otherwise } })
    }

    /// The user's statements as an expression that ours can precede.
    ///
    /// A block of their own keeps the items at their top in front of every statement, as Clippy
    /// likes them. The `match` arm drops the temporaries of their last expression before any of our
    /// variables, which a bare block does not do before the 2024 edition.
    fn nested(&self, statements: TokenStream) -> TokenStream {
        let block = regrouped(&self.body, statements);
        quote!(match () { () => #block })
    }
}
