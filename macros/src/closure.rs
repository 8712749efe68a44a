//! `op!` and `#[function]`: what surrounds a lowered body.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Expr, ExprClosure, FnArg, ItemFn, Pat, ReturnType, parse_quote};

use crate::{
    ask::{Expansion, Stop},
    lower::{Lowering, bare, refuse},
    prepare::{function_lints, prepare},
};

pub fn op(expansion: &mut Expansion) -> Result<TokenStream, Stop> {
    let input: Expr = syn::parse2(expansion.input.clone())?;
    let Expr::Closure(closure) = bare(&input) else {
        return Ok(refuse(input, "`op!` takes a closure: write `op!(|x: f32| name(x))`")?);
    };
    if let Some(asyncness) = &closure.asyncness {
        refuse::<()>(asyncness, "a device closure cannot wait: remove `async`")?;
    }
    let mut closure = closure.clone();
    let mut lowering = Lowering::new(prepare(&mut closure, expansion)?, None);
    let body = lowering.body(&closure, &output(&closure.output, quote!(_)))?;
    let captures = lowering.captures(closure.capture.is_some());
    let (name, bodies) = lowering.bodies(&body);
    Ok(quote!({
        let #name = #captures;
        ::anywarp::__private::Closure::new({ #bodies }, #name)
    }))
}

/// Keeps the function, and adds a type of the same name, which the same `use` imports. Its `bodies`
/// is what a closure calls.
pub fn function(mut expansion: Expansion) -> syn::Result<TokenStream> {
    let ItemFn { vis, sig, .. } = syn::parse2(expansion.input.clone())?;
    let name = &sig.ident;
    let bodies = function_bodies(&mut expansion).unwrap_or_else(Stop::into_tokens);
    let companion = if sig.receiver().is_some() {
        bodies
    } else {
        quote! {
            #[doc(hidden)]
            #[allow(non_camel_case_types, dead_code)]
            #vis struct #name {}
            const _: () = { #bodies };
        }
    };
    // The function is passed on unparsed, which keeps the precedence of a macro's `$expr` in it.
    let function = expansion.input;
    Ok(quote! {
        // Clippy would ask for iterators, which a device function cannot have.
        #[allow(dead_code, clippy::needless_range_loop)]
        #function
        #companion
    })
}

/// The `impl` that gives a function's type its `bodies`.
pub fn function_bodies(expansion: &mut Expansion) -> Result<TokenStream, Stop> {
    let function: ItemFn = syn::parse2(expansion.input.clone())?;
    let ItemFn { attrs, vis, sig, .. } = &function;
    let (lints, mut closure) = (function_lints(attrs)?, as_closure(&function)?);
    let mut lowering = Lowering::new(prepare(&mut closure, expansion)?, Some(&sig.ident));
    let output = output(&sig.output, quote!(()));
    let body = lowering.body(&closure, &output)?;
    let (captures, bodies) = lowering.bodies(&body);
    let types = closure.inputs.iter().filter_map(|input| match input {
        Pat::Type(typed) => Some(&typed.ty),
        _ => None,
    });
    let (name, arguments) = (&sig.ident, quote!((#(#types,)*)));
    let (generics, _, bounds) = sig.generics.split_for_impl();
    Ok(quote! {
        impl #name {
            #[doc(hidden)]
            #[inline]
            #[allow(dead_code, clippy::type_complexity)]
            #lints
            #vis fn bodies #generics() -> ::anywarp::__private::DualBody<
                #arguments,
                #output,
                impl ::anywarp::__private::Body<(), #arguments, #output>,
                impl ::anywarp::__private::EmitCpp,
            > #bounds {
                let #captures = ();
                #bodies
            }
        }
    })
}

/// A closure with the function's parameters and body.
fn as_closure(ItemFn { sig, block, .. }: &ItemFn) -> syn::Result<ExprClosure> {
    if let Some(asyncness) = &sig.asyncness {
        return refuse(asyncness, "a device function cannot wait: remove `async`");
    }
    if let Some(unsafety) = &sig.unsafety {
        return refuse(unsafety, "a device function is safe code: remove `unsafe`");
    }
    let mut closure: ExprClosure = parse_quote!(|| ());
    for input in &sig.inputs {
        let FnArg::Typed(typed) = input else {
            return refuse(input, "a device function has no `self`: write a free function");
        };
        closure.inputs.push(typed.clone().into());
    }
    let block = (**block).clone();
    *closure.body = syn::ExprBlock { attrs: Vec::new(), label: None, block }.into();
    Ok(closure)
}

fn output(written: &ReturnType, otherwise: TokenStream) -> TokenStream {
    match written {
        ReturnType::Default => otherwise,
        ReturnType::Type(_, output) => quote!(#output),
    }
}
