//! `op!`, and the body of a function's device form.

use proc_macro2::{Group, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{
    Expr, ExprClosure, LitStr,
    parse::{ParseStream, Parser},
    spanned::Spanned,
};

use crate::{
    ask::{Expansion, Stop},
    build::{build, device_form},
    emit::emit,
    ir::{Access, Capture},
    prepare::{Prepared, prepare},
    tokens::{hidden, ours, refuse},
};

pub fn op(expansion: &mut Expansion) -> Result<TokenStream, Stop> {
    let mut input: Expr = syn::parse2(expansion.input.clone())?;
    while let Expr::Group(syn::ExprGroup { expr, .. }) | Expr::Paren(syn::ExprParen { expr, .. }) =
        input
    {
        input = *expr;
    }
    let closure = match input {
        Expr::Closure(closure) => closure,
        Expr::Path(function) => {
            let form = device_form(&function);
            return Ok(quote_spanned!(ours(function.span())=> {
                use anywarp::__private::methods::*;
                anywarp::__private::function_op(#form)
            }));
        }
        _ => refuse(input, "`op!` takes a closure, or the name of a function")?,
    };
    if let Some(asyncness) = &closure.asyncness {
        refuse::<()>(asyncness, "a device closure cannot wait: remove `async`")?;
    }
    let is_moved = closure.capture.is_some();
    let (captures, lints, body) = translate(closure, None, expansion)?;
    let captures = captures.iter().rev().fold(quote!(()), |rest, capture| {
        let held = hold(capture, is_moved);
        quote!((#held, #rest))
    });
    let [held, both] = ["held", "both"].map(|name| hidden(name, Span::call_site()));
    // None of the user's tokens is inside the `unsafe` block.
    Ok(quote!({
        let #held = #captures;
        #lints
        let #both = anywarp::__private::operator_body(&#held, #[inline] #body);
        unsafe { anywarp::__private::Closure::new(#both, #held) }
    }))
}

/// The input is the function's name, a tuple of its arguments, and a closure with its body.
pub fn function_body(expansion: &mut Expansion) -> Result<TokenStream, Stop> {
    let parser = |input: ParseStream<'_>| {
        Ok((input.parse::<LitStr>()?, input.parse::<Group>()?, input.parse()?))
    };
    let (name, arguments, closure) = parser.parse2(expansion.input.clone())?;
    let (_, lints, body) = translate(closure, Some(&name.value()), expansion)?;
    let [tuple, both] = ["arguments", "both"].map(|name| hidden(name, Span::call_site()));
    Ok(quote!({
        let #tuple = #arguments;
        #lints
        let #both = anywarp::__private::function_body(&#tuple, #[inline] #body);
        unsafe { anywarp::__private::Called::of_function(#both, #tuple) }
    }))
}

/// The captures, the lints to allow, and the closure that runs or describes the body.
fn translate(
    mut closure: ExprClosure,
    function: Option<&str>,
    expansion: &mut Expansion,
) -> Result<(Vec<Capture>, TokenStream, TokenStream), Stop> {
    let Prepared { names, lints, checks } = prepare(&mut closure, expansion)?;
    let (program, more_checks) = build(&closure, &names, function)?;
    let body = emit(&program, &quote!(#checks #more_checks));
    let lints = quote!(#[allow(unreachable_code, unused_parens, unused_braces, clippy::diverging_sub_expression)] #lints);
    Ok((program.captures, lints, body))
}

/// What the operator holds of a place.
fn hold(Capture { place, access }: &Capture, is_moved: bool) -> TokenStream {
    let (at, is_moved) = (ours(place.span()), is_moved && matches!(place, Expr::Path(_)));
    match access {
        Access::Write => quote_spanned!(at=> {
            use anywarp::__private::Reborrow as _;
            anywarp::__private::CaptureMut::capture_to_write((#place).reborrow_capture())
        }),
        Access::Call if is_moved => quote_spanned!(at=> anywarp::__private::Callable::new(#place)),
        Access::Call => quote_spanned!(at=> anywarp::__private::Callable::new(&#place)),
        Access::Read if is_moved => quote_spanned!(at=> anywarp::__private::capture_moved(#place)),
        Access::Read => quote_spanned!(at=> anywarp::Capture::capture(&#place)),
    }
}
