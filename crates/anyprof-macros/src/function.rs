//! Rewrites one function.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Signature, Visibility};

use crate::arguments::Arguments;
use crate::asynchronous;
use crate::items::regrouped;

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

impl Function {
    pub fn unchanged(&self) -> TokenStream {
        self.with_body(&self.body)
    }

    fn with_body(&self, body: &Group) -> TokenStream {
        let Self { attributes, visibility, signature, .. } = self;
        quote!(#(#attributes)* #visibility #signature #body)
    }

    pub fn profiled(&self, Arguments { facade, options, name, .. }: &Arguments) -> TokenStream {
        let split = |input: ParseStream<'_>| {
            Ok((input.call(Attribute::parse_inner)?, input.parse::<TokenStream>()?))
        };
        let Ok((inner_attributes, statements)) = split.parse2(self.body.stream()) else {
            return self.unchanged();
        };
        let statements = if self.signature.asyncness.is_some() {
            let preamble = asynchronous::preamble(&self.signature, &statements);
            let body = regrouped(&self.body, statements);
            quote!(#facade::__profile_async! { (#options #name) { #preamble } #body })
        } else if let Some(wrapped) = asynchronous::wrap_sole_block(
            &statements,
            |block| quote!(#facade::profile_future!(#block, #options #name)),
        ) {
            wrapped
        } else {
            quote!(#facade::profile_scope!(#options #name); #statements)
        };
        self.with_body(&regrouped(&self.body, quote!(#(#inner_attributes)* #statements)))
    }
}
