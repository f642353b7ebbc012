//! What it takes to put a zone around each poll of a function.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, PatIdent, ReturnType, Signature, Type, parse_quote};

use crate::items::regrouped;

/// `statements` with `wrap` around their `async` block, if they are just that, bare or in `Box::pin`.
pub fn wrap_sole_block(
    statements: &TokenStream,
    wrap: impl FnOnce(&TokenStream) -> TokenStream,
) -> Option<TokenStream> {
    let tokens: Vec<_> = statements.clone().into_iter().collect();
    let (TokenTree::Group(last), start) = tokens.split_last()? else { return None };
    let words: String = start.iter().map(TokenTree::to_string).collect();
    match (words.as_str(), last.delimiter()) {
        ("async" | "asyncmove", Delimiter::Brace | Delimiter::None) => Some(wrap(statements)),
        ("Box::pin", Delimiter::Parenthesis) => {
            let argument = regrouped(last, wrap_sole_block(&last.stream(), wrap)?);
            Some(quote!(#(#start)* #argument))
        }
        _ => None,
    }
}

/// Statements that make an `async move` block of `body` behave as the `async fn` would.
pub fn preamble(signature: &Signature, body: &TokenStream) -> TokenStream {
    let mut bindings = Bindings(Vec::new());
    for parameter in &signature.inputs {
        match parameter {
            FnArg::Receiver(receiver) => bindings.0.push(receiver.self_token.into()),
            FnArg::Typed(typed) if typed.attrs.iter().any(|on| on.path().is_ident("cfg")) => {}
            FnArg::Typed(typed) => bindings.visit_pat_mut(&mut typed.pat.clone()),
        }
    }
    // A block captures only the fields that it uses, as copies if it can, and drops its captures in
    // order of first mention. An unused parameter stays outside, so that it is still warned about.
    let captures = bindings.0.iter().rev().filter(|name| {
        let name = name.to_string();
        name == "self" || name.starts_with('_') || mentions(body.clone(), &name)
    });
    let output = output_hint(&signature.output);
    quote!(#(let _ = &#captures;)* #output)
}

struct Bindings(Vec<Ident>);

impl VisitMut for Bindings {
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.0.push(binding.ident.clone());
    }
}

fn mentions(tokens: TokenStream, name: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => mentions(group.stream(), name),
        TokenTree::Ident(word) => word == name,
        TokenTree::Literal(format) => format.to_string().contains(&format!("{{{name}")),
        TokenTree::Punct(_) => false,
    })
}

/// A `return` that never runs, but gives the block the function's output type, so that `?` and
/// coercions in the body work as before.
fn output_hint(output: &ReturnType) -> TokenStream {
    let mut output = match output {
        ReturnType::Type(_, output) if !matches!(**output, Type::Never(_)) => output.clone(),
        _ => return TokenStream::new(),
    };
    InferImplTrait.visit_type_mut(&mut output);
    quote! {
        if let ::core::option::Option::Some(never) = ::core::option::Option::None::<#output> {
            return never;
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
