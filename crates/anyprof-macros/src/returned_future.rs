//! Recognises a plain function that returns a future, whose time lies in the polls and not the call.
//!
//! The return type may say so. Where an alias hides it, its name or the results give a hint.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, GenericArgument, Item, Path, PathArguments, ReturnType, Stmt, Type, TypeParamBound,
};

const BOXING_METHODS: [&str; 2] = ["boxed", "boxed_local"];

/// How the zone gets around the function's future.
pub enum ReturnedFuture {
    /// The body makes each future on the spot, and these statements wrap it there, inside its box
    /// if it has one.
    Wrapped { statements: TokenStream, does_work_first: bool },
    /// The result is an `impl Future`, which can be wrapped as it is.
    Opaque,
    /// The result has this type, which looks like a boxed `dyn Future`. The compiler decides, and
    /// the wrapper then takes a box of its own.
    MaybeBoxed(TokenStream),
}

/// `None` for a function that returns no future, or one whose type must stay as it is. `zone` is
/// the variable that will hold the `PollZone`.
pub fn find(output: &ReturnType, statements: &TokenStream, zone: &Ident) -> Option<ReturnedFuture> {
    let ReturnType::Type(_, output) = output else { return None };
    // A `$output:ty` from a declarative macro comes in an invisible group.
    let output = if let Type::Group(group) = &**output { &group.elem } else { output };
    let (is_opaque, is_boxed) = (is_opaque_future(output), is_boxed_future(output));
    let mut statements = Block::parse_within.parse2(statements.clone()).unwrap_or_default();
    let does_work_first = match &mut statements[..] {
        [Stmt::Expr(only, None)] => !is_async_block(only),
        _ => true,
    };

    let (mut has_async_block, mut has_bare_block) = (false, false);
    let (mut has_box, mut has_other_result) = (false, false);
    for_each_result(&mut statements, |result| {
        has_bare_block |= matches!(result, Expr::Async(_));
        has_async_block |= is_async_block(result);
        has_box |= boxed_value(result).is_some() || is_call_of_boxing_method(result);
        has_other_result |= boxed_value(result).is_none();
    });
    // A bare `async` block has a type of its own, so it is the only result.
    let boxes_futures_only = has_box && !has_other_result && (has_async_block || is_boxed);
    if !(has_bare_block || boxes_futures_only) {
        let looks_boxed = is_boxed || has_box || is_named_like_a_future(output);
        let output = output.to_token_stream();
        // `impl Trait` cannot be written in an expression, so the compiler cannot be asked about it.
        let may_be_boxed = looks_boxed && !output.to_string().contains("impl ");
        return match is_opaque {
            true => Some(ReturnedFuture::Opaque),
            false => may_be_boxed.then_some(ReturnedFuture::MaybeBoxed(output)),
        };
    }

    let future = Ident::new("future", Span::mixed_site());
    // The value comes first, because an early `return` inside it needs the zone too.
    let wrap = |value: &mut Expr| {
        *value = Expr::Verbatim(quote!((match (#value,) { (#future,) => #zone.around(#future) })));
    };
    for_each_result(&mut statements, |result| {
        if matches!(result, Expr::Async(_)) {
            wrap(result);
        } else if let Some(value) = boxed_value(result) {
            wrap(value);
        }
    });
    Some(ReturnedFuture::Wrapped { statements: quote!(#(#statements)*), does_work_first })
}

fn is_opaque_future(output: &Type) -> bool {
    matches!(output, Type::ImplTrait(opaque) if is_just_future(&opaque.bounds))
}

fn is_boxed_future(output: &Type) -> bool {
    let aliases = ["BoxFuture", "LocalBoxFuture"];
    let is_alias = matches!(output, Type::Path(named) if ends_in(&named.path, &aliases));
    let contents = type_inside("Pin", output).and_then(|pointer| type_inside("Box", pointer));
    is_alias
        || matches!(contents, Some(Type::TraitObject(object)) if is_just_future(&object.bounds))
}

/// Such as `Self::Future`, `ResponseFuture` or `Fut`.
fn is_named_like_a_future(output: &Type) -> bool {
    let Type::Path(named) = output else { return false };
    named.path.segments.last().is_some_and(|last| last.ident.to_string().contains("Fut"))
}

/// Whether the bounds ask for a future, and for nothing that a wrapper would lack.
fn is_just_future<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> bool {
    let mut others = bounds.into_iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(bound) => {
            Some(&bound.path).filter(|path| !ends_in(path, &["Send", "Sync", "Unpin"]))
        }
        _ => None,
    });
    others.next().is_some_and(|path| ends_in(path, &["Future"])) && others.next().is_none()
}

fn ends_in(path: &Path, names: &[&str]) -> bool {
    path.segments.last().is_some_and(|last| names.iter().any(|name| last.ident == name))
}

/// `T`, if `written` is `container<T>`.
fn type_inside<'a>(container: &str, written: &'a Type) -> Option<&'a Type> {
    if let Type::Path(named) = written
        && ends_in(&named.path, &[container])
        && let PathArguments::AngleBracketed(generics) = &named.path.segments.last()?.arguments
        && let GenericArgument::Type(inner) = generics.args.first()?
    {
        return Some(inner);
    }
    None
}

/// Whether `result` is an `async` block, bare or boxed.
fn is_async_block(result: &mut Expr) -> bool {
    matches!(result, Expr::Async(_)) || matches!(boxed_value(result), Some(Expr::Async(_)))
}

fn is_call_of_boxing_method(result: &Expr) -> bool {
    matches!(result, Expr::MethodCall(call) if BOXING_METHODS.iter().any(|name| call.method == name))
}

/// `value`, if `result` is `Box::pin(value)`, or `async { … }.boxed()`.
fn boxed_value(result: &mut Expr) -> Option<&mut Expr> {
    match result {
        Expr::Call(call) => {
            let Expr::Path(function) = &*call.func else { return None };
            let mut words = function.path.segments.iter().rev().map(|segment| &segment.ident);
            let is_pin = words.next()? == "pin" && words.next()? == "Box";
            call.args.first_mut().filter(|_| is_pin)
        }
        Expr::MethodCall(call) if BOXING_METHODS.iter().any(|name| call.method == name) => {
            Some(&mut *call.receiver).filter(|value| matches!(value, Expr::Async(_)))
        }
        _ => None,
    }
}

/// Visits each expression whose value the function returns.
fn for_each_result(body: &mut [Stmt], visit: impl FnMut(&mut Expr)) {
    let mut results = Results(visit);
    body.iter_mut().for_each(|statement| results.visit_stmt_mut(statement));
    results.of_block(body);
}

/// As a visitor, it finds the `return`s.
struct Results<F>(F);

impl<F: FnMut(&mut Expr)> Results<F> {
    fn of_block(&mut self, statements: &mut [Stmt]) {
        match statements.last_mut() {
            Some(Stmt::Expr(last, None)) => self.of_expression(last),
            // A macro's value cannot be seen, so it stands as an unknown expression.
            Some(Stmt::Macro(last)) if last.semi_token.is_none() => {
                (self.0)(&mut Expr::Verbatim(TokenStream::new()));
            }
            _ => {}
        }
    }

    fn of_expression(&mut self, expression: &mut Expr) {
        match expression {
            Expr::Block(inner) if inner.label.is_none() => self.of_block(&mut inner.block.stmts),
            Expr::Unsafe(inner) => self.of_block(&mut inner.block.stmts),
            Expr::Group(inner) => self.of_expression(&mut inner.expr),
            Expr::Paren(inner) => self.of_expression(&mut inner.expr),
            Expr::If(choice) => {
                self.of_block(&mut choice.then_branch.stmts);
                if let Some((_, otherwise)) = &mut choice.else_branch {
                    self.of_expression(otherwise);
                }
            }
            Expr::Match(choice) => {
                choice.arms.iter_mut().for_each(|arm| self.of_expression(&mut arm.body));
            }
            Expr::Return(_) => {}
            _ => (self.0)(expression),
        }
    }
}

impl<F: FnMut(&mut Expr)> VisitMut for Results<F> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        // A `return` in one of these is not the function's.
        if matches!(expression, Expr::Async(_) | Expr::Closure(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Return(early) = expression
            && let Some(value) = &mut early.expr
        {
            self.of_expression(value);
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
