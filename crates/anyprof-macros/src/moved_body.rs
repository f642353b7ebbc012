//! Moves a function's body into an `async` block or a closure, without changing what it does.
//!
//! Rust drops parameters after the body, last to first. Within one parameter it drops the variables
//! of its pattern first, and then whatever the pattern left unnamed. A block that merely captured
//! the variables would keep neither order. So each parameter gets a plain name, is moved into the
//! block whole, and is taken apart there, which is how the compiler itself expands an `async fn`.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, FnArg, Lifetime, Pat, PatIdent, PatType, ReturnType, Signature, Type, parse_quote,
};

use crate::arguments::Arguments;

/// A function's body that may run elsewhere.
pub struct MovedBody {
    facade: TokenStream,
    parameters: Vec<Parameter>,
    /// Takes over the parameters and runs the body. It also works where it stands.
    pub block: TokenStream,
}

impl MovedBody {
    /// Gives each parameter of `signature` its plain name.
    pub fn new(arguments: &Arguments, signature: &mut Signature, body: &TokenStream) -> Self {
        let (facade, poll_zone) = (&arguments.facade, arguments.poll_zone());
        let mut parameters = Vec::new();
        let (mut moves, mut uses) = (TokenStream::new(), TokenStream::new());
        for (index, input) in signature.inputs.iter_mut().enumerate() {
            match input {
                // `self` cannot be bound again. As the block's only capture that is left, it is
                // dropped last anyway. This mention keeps it from being captured field by field.
                FnArg::Receiver(receiver) => {
                    let own = receiver.self_token;
                    moves.extend(quote!(let _ = &#own;));
                    uses.extend(quote!(let _ = &#own;));
                }
                FnArg::Typed(typed) => {
                    let parameter = Parameter::take(typed, index, arguments);
                    moves.extend(parameter.moves());
                    uses.extend(parameter.uses());
                    parameters.push(parameter);
                }
            }
        }
        // This lint does not see that a destructor reads what the block writes to a captured `self`.
        let has_mut_self = signature.receiver().is_some_and(|own| own.mutability.is_some());
        let lint_level = has_mut_self.then(|| quote!(#[allow(unused_assignments)]));
        let output_hint = output_hint(&signature.output);
        let block = quote!({
            #moves
            // With or without a backend, the arguments are checked and count as uses, and may not
            // consume a parameter. The branch diverges because a parameter that is borrowed on the
            // way to an `.await` would take room in the future.
            if false {
                let _ = #poll_zone;
                #uses
                #output_hint
                #facade::__private::unreachable!();
            }
            #lint_level
            #body
        });
        Self { facade: facade.clone(), parameters, block }
    }

    /// `zone`, an expression of the attribute's arguments, for a place in front of the block.
    pub fn before_the_move(&self, zone: TokenStream) -> TokenStream {
        let in_view =
            |zone, parameter: &Parameter| parameter.with_variables_in_view(zone, &self.facade);
        self.parameters.iter().fold(zone, in_view)
    }
}

struct Parameter {
    /// What the signature now calls it.
    name: Ident,
    pattern: Pat,
    variables: Variables,
    /// Whether the pattern is `name` or `mut name`.
    is_plain: bool,
    /// The variables that the attribute's arguments may use.
    in_arguments: Vec<Ident>,
    conditions: Vec<Attribute>,
    lint_levels: Vec<Attribute>,
}

impl Parameter {
    /// Leaves a plain name in place of the pattern.
    fn take(typed: &mut PatType, index: usize, arguments: &Arguments) -> Self {
        let pattern = (*typed.pat).clone();
        let variables = Variables::of(&pattern);
        let is_plain = matches!(pattern, Pat::Ident(PatIdent { by_ref: None, subpat: None, .. }))
            && !variables.names.is_empty();
        // Documentation and later attributes see this name, so it is one that the user wrote.
        let unnamed = || format_ident!("_parameter_{index}", span = Span::mixed_site());
        let name = variables.names.first().cloned().unwrap_or_else(unnamed);
        let mut in_arguments = variables.names.clone();
        in_arguments.retain(|variable| arguments.may_use(variable));

        let is_one_of = |attribute: &Attribute, names: &[&str]| {
            names.iter().any(|name| attribute.path().is_ident(name))
        };
        let copies = |names| typed.attrs.iter().filter(move |on| is_one_of(on, names)).cloned();
        let conditions = copies(&["cfg"]).collect();
        let lint_levels = copies(&["allow", "expect", "warn", "deny", "forbid"]).collect();
        // The lint that it expects now comes from the pattern's new place.
        typed.attrs.retain(|on| !on.path().is_ident("expect"));

        let is_mutable = matches!(pattern, Pat::Ident(PatIdent { mutability: Some(_), .. }));
        if is_plain && is_mutable && !in_arguments.is_empty() {
            typed.attrs.push(parse_quote!(#[allow(unused_mut)]));
        } else {
            *typed.pat = parse_quote!(#name);
        }
        Self { name, pattern, variables, is_plain, in_arguments, conditions, lint_levels }
    }

    fn moves(&self) -> TokenStream {
        let Self { name, pattern, conditions, lint_levels, .. } = self;
        let mut attributes = quote!(#(#conditions)* #(#lint_levels)*);
        if name.to_string().starts_with('_') {
            attributes.extend(quote!(#[allow(clippy::used_underscore_binding)]));
        }
        if self.is_plain {
            return quote!(#attributes let #pattern = #name;);
        }
        let whole = Ident::new("whole", Span::mixed_site());
        let mutability = self.variables.borrows_mutably.then(|| quote!(mut));
        quote! {
            #(#conditions)* #[allow(clippy::used_underscore_binding)]
            let #mutability #whole = #name;
            #attributes let #pattern = #whole;
        }
    }

    fn uses(&self) -> TokenStream {
        let conditions = &self.conditions;
        let attributes = quote!(#(#conditions)* #[allow(clippy::used_underscore_binding)]);
        self.in_arguments.iter().map(|name| quote!(#attributes let _ = &#name;)).collect()
    }

    /// `zone`, where it can read the variables of the pattern, while the parameter stays whole.
    ///
    /// A match guard does just that: it sees each variable with its own type, before any move.
    fn with_variables_in_view(&self, zone: TokenStream, facade: &TokenStream) -> TokenStream {
        if self.is_plain || self.in_arguments.is_empty() || !self.conditions.is_empty() {
            return zone;
        }
        let (name, pattern) = (&self.name, &self.variables.immutable_pattern);
        let variables = &self.variables.names;
        let label = Lifetime::new(&format!("'__anyprof_{}", name.unraw()), Span::mixed_site());
        quote!(#label: {
            #[allow(clippy::used_underscore_binding)]
            match #name {
                #pattern if {
                    #(let _ = &#variables;)*
                    if true {
                        break #label #zone;
                    }
                    false
                } => {}
                _ => {}
            }
            #facade::__private::unreachable!()
        })
    }
}

/// What a pattern binds.
struct Variables {
    names: Vec<Ident>,
    borrows_mutably: bool,
    /// The same pattern with no `mut` on any variable.
    immutable_pattern: Option<Pat>,
}

impl Variables {
    fn of(pattern: &Pat) -> Self {
        let mut found = Self { names: Vec::new(), borrows_mutably: false, immutable_pattern: None };
        let mut pattern = pattern.clone();
        found.visit_pat_mut(&mut pattern);
        Self { immutable_pattern: Some(pattern), ..found }
    }
}

impl VisitMut for Variables {
    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        // A unit struct looks like a variable, and only its capital tells them apart.
        if !binding.ident.to_string().starts_with(char::is_uppercase) {
            self.names.push(binding.ident.clone());
        }
        self.borrows_mutably |= binding.mutability.take().is_some() && binding.by_ref.is_some();
        visit_mut::visit_pat_ident_mut(self, binding);
    }
}

/// A `return` that never runs, but gives the block the function's output type, so that `?` and
/// coercions in the body work as before.
fn output_hint(output: &ReturnType) -> TokenStream {
    let mut output = match output {
        ReturnType::Type(_, output) if !matches!(**output, Type::Never(_)) => output.clone(),
        _ => return TokenStream::new(),
    };
    InferImplTrait.visit_type_mut(&mut output);
    let never = Ident::new("never", Span::mixed_site());
    quote! {
        if let ::core::option::Option::Some(#never) = ::core::option::Option::None::<#output> {
            return #never;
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
