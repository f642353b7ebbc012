//! Rewrites one function.

use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream, Parser};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, ReturnType, Signature, Type, Visibility, parse_quote};

use crate::arguments::Arguments;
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
        let mut body: Group = input.parse()?;
        // A `$body:block` from a declarative macro comes in an invisible group.
        while body.delimiter() == Delimiter::None {
            body = syn::parse2(body.stream())?;
        }
        Ok(Self { attributes, visibility, signature, body })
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
            let (output, body) = (self.output_hint(), regrouped(&self.body, statements));
            quote!(#facade::__profile_async! { (#options #name) { #output } #body })
        } else {
            quote!(#facade::profile_scope!(#options #name); #statements)
        };
        self.with_body(&regrouped(&self.body, quote!(#(#inner_attributes)* #statements)))
    }

    /// A `return` that never runs, but gives an `async` block the function's output type, so that
    /// `?` and coercions in the body work as before.
    fn output_hint(&self) -> TokenStream {
        let mut output = match &self.signature.output {
            ReturnType::Type(_, output) if !matches!(**output, Type::Never(_)) => {
                (**output).clone()
            }
            _ => return TokenStream::new(),
        };
        InferImplTrait.visit_type_mut(&mut output);
        let output = output.into_token_stream();
        quote! {
            if let ::core::option::Option::Some(never) = ::core::option::Option::None::<#output> {
                return never;
            }
        }
    }
}

/// `impl Trait` cannot be written in an expression.
struct InferImplTrait;

impl VisitMut for InferImplTrait {
    fn visit_type_mut(&mut self, written: &mut Type) {
        match written {
            Type::ImplTrait(_) => *written = parse_quote!(_),
            _ => visit_mut::visit_type_mut(self, written),
        }
    }
}
