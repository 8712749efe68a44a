//! `op!` and `#[function]`: what surrounds a lowered body.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Error, Expr, FnArg, ItemFn, Pat, Result, ReturnType};

use crate::lower::{Lowering, refuse};

pub fn op(input: &Expr) -> Result<TokenStream> {
    let closure = match input {
        Expr::Group(group) => return op(&group.expr),
        Expr::Closure(closure) => closure,
        _ => return refuse(input, "`op!` takes a closure: write `op!(|x: f32| name(x))`"),
    };
    if let Some(asyncness) = &closure.asyncness {
        return refuse(asyncness, "a device closure cannot wait: remove `async`");
    }
    let parameters: Vec<Pat> = closure.inputs.iter().cloned().collect();
    let output = match &closure.output {
        ReturnType::Default => quote!(_),
        ReturnType::Type(_, output) => quote!(#output),
    };
    let mut lowering = Lowering::default();
    let body = lowering.body(&parameters, &output, &closure.body)?;
    let captures = lowering.captures(closure.capture.is_some());
    let (name, twin) = lowering.twin(&body);
    Ok(quote!({
        let #name = #captures;
        ::anywarp::__private::Closure::new({ #twin }, #name)
    }))
}

/// Keeps the function, and adds a type of the same name, which the same `use` imports. Its `twin`
/// is what a closure calls.
pub fn function(function: &ItemFn) -> TokenStream {
    let ItemFn { vis, sig, .. } = function;
    let name = &sig.ident;
    let twin = twin(function).unwrap_or_else(Error::into_compile_error);
    let companion = if sig.receiver().is_some() {
        twin
    } else {
        quote! {
            #[doc(hidden)]
            #[allow(non_camel_case_types, dead_code)]
            #vis struct #name {}
            impl #name { #twin }
        }
    };
    quote! {
        // Clippy would ask for iterators, which a device function cannot have.
        #[allow(dead_code, clippy::needless_range_loop)]
        #function
        #companion
    }
}

fn twin(ItemFn { vis, sig, block, .. }: &ItemFn) -> Result<TokenStream> {
    if let Some(asyncness) = &sig.asyncness {
        return refuse(asyncness, "a device function cannot wait: remove `async`");
    }
    if let Some(unsafety) = &sig.unsafety {
        return refuse(unsafety, "a device function is safe code: remove `unsafe`");
    }
    let (mut parameters, mut types) = (Vec::new(), Vec::new());
    for input in &sig.inputs {
        let FnArg::Typed(typed) = input else {
            return refuse(input, "a device function has no `self`: write a free function");
        };
        parameters.push(Pat::Type(typed.clone()));
        types.push(&typed.ty);
    }
    let output = match &sig.output {
        ReturnType::Default => quote!(()),
        ReturnType::Type(_, output) => quote!(#output),
    };
    let mut lowering = Lowering::for_function(&sig.ident);
    let body = lowering.body(&parameters, &output, &syn::parse_quote!(#block))?;
    let (name, twin) = lowering.twin(&body);
    let (generics, _, bounds) = sig.generics.split_for_impl();
    Ok(quote! {
        #[doc(hidden)]
        #[inline]
        #[allow(dead_code, clippy::type_complexity)]
        #vis fn twin #generics() -> ::anywarp::__private::Twin<
            (#(#types,)*),
            #output,
            impl ::anywarp::__private::Body<(), (#(#types,)*), #output>,
            impl ::anywarp::__private::Describe,
        > #bounds {
            let #name = ();
            #twin
        }
    })
}
