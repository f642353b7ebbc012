//! Finds the functions in what the attribute is on.

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::discouraged::Speculative;
use syn::parse::{ParseStream, Parser};
use syn::{Error, Item};

use crate::arguments::Arguments;
use crate::function::{Function, regrouped};

pub fn expand(arguments: &Arguments, item: TokenStream) -> syn::Result<TokenStream> {
    if arguments.skips {
        return Ok(item);
    }
    if let Ok(function) = syn::parse2::<Function>(item.clone()) {
        return match function.signature.constness {
            Some(word) => Err(Error::new(word.span, "a `const fn` cannot be profiled")),
            None => Ok(function.profiled(arguments)),
        };
    }
    let mut tokens: Vec<_> = item.clone().into_iter().collect();
    let has_word =
        |word| tokens.iter().any(|token| matches!(token, TokenTree::Ident(found) if found == word));
    // A function whose signature is half typed: the compiler's own error is the helpful one.
    let is_unfinished = has_word("fn") && syn::parse2::<Item>(item.clone()).is_err();
    let is_block = has_word("impl") || has_word("trait");
    match tokens.last_mut() {
        Some(TokenTree::Group(members)) if is_block && members.delimiter() == Delimiter::Brace => {
            if !arguments.name.is_empty() {
                return Err(Error::new_spanned(
                    &arguments.name,
                    "a name belongs on one function, not on a block",
                ));
            }
            let each = |input: ParseStream<'_>| each_method(arguments, input);
            *members = regrouped(members, each.parse2(members.stream())?);
            Ok(tokens.into_iter().collect())
        }
        _ if is_unfinished => Ok(item),
        _ => Err(Error::new(
            Span::call_site(),
            "`#[profile]` goes on a function with a body, an `impl` or a trait",
        )),
    }
}

fn each_method(arguments: &Arguments, input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut output = TokenStream::new();
    while !input.is_empty() {
        let ahead = input.fork();
        let Ok(method) = ahead.parse::<Function>() else {
            input.parse::<TokenTree>()?.to_tokens(&mut output);
            continue;
        };
        input.advance_to(&ahead);
        let is_ours = |attribute: &syn::Attribute| {
            attribute.path().segments.last().is_some_and(|last| last.ident == "profile")
        };
        // A method's own attribute is expanded after this one.
        if method.signature.constness.is_some() || method.attributes.iter().any(is_ours) {
            output.extend(method.unchanged());
        } else {
            output.extend(method.profiled(arguments));
        }
    }
    Ok(output)
}
