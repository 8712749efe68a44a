//! Standard functions that are called by a path: `Some(x)`, `cmp::min(a, b)` and `T::zero()`.
//!
//! A user's function can have such a name too. It never runs in a body, and the call compiles only
//! if the path leads to the standard function.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, ExprPath, Result, Type, spanned::Spanned};

use super::{Lowered, Lowering, host_call, ours};
use crate::methods::{FLOATS, INTEGERS, lists};

impl Lowering {
    /// Calls `name` on both sides in place of `callee`, which must be the function `standard`.
    pub(super) fn standard_call(
        &mut self,
        callee: &ExprPath,
        standard: TokenStream,
        name: &str,
        arguments: &[&Expr],
    ) -> Result<Lowered> {
        let (at, mut values) = (callee.span(), self.exprs(arguments.iter().copied())?);
        let mut witnesses = Vec::new();
        for value in &mut values {
            let (witness, host) = (self.witness(at), &value.host);
            value.host = quote_spanned!(ours(at)=> #witness.is(#host));
            witnesses.push(witness);
        }
        let Lowered { host, cpp, .. } = self.apply(name, at, &values);
        let result = self.witness(at);
        self.check_callee(callee, &[standard], &witnesses, &result);
        Ok(Lowered::new(quote_spanned!(ours(at)=> #result.is(#host)), cpp))
    }

    /// The value of a call such as `T::zero()`, if `callee` has such a name.
    pub(super) fn constant_call(&mut self, callee: &ExprPath, name: &Ident) -> Option<Lowered> {
        let traits = quote!(::anywarp::__private);
        let mut standard = vec![match &*name.to_string() {
            "default" => quote!(::core::default::Default::#name),
            "zero" => quote!(#traits::Zero::#name),
            "one" => quote!(#traits::One::#name),
            "min_value" | "max_value" => quote!(#traits::Bounded::#name),
            "infinity" | "neg_infinity" | "nan" | "epsilon" => quote!(#traits::Float::#name),
            _ => return None,
        }];
        // Floats and integers each have a second function for their limits.
        if name == "min_value" || name == "max_value" {
            standard.extend(owner(callee).and_then(|owner| match &*owner.to_string() {
                it if it == "Float" || lists(FLOATS, it) => Some(quote!(#traits::Float::#name)),
                it if lists(INTEGERS, it) => Some(quote!(::core::primitive::#owner::#name)),
                _ => None,
            }));
        }
        let witness = self.witness(callee.span());
        self.check_callee(callee, &standard, &[], &witness);
        let value = host_call(&name.to_string(), callee.span(), &[]);
        let host = quote_spanned!(witness.span()=> #witness.is(#value));
        Some(Lowered { cpp: self.hole(&host), host, constant: true })
    }

    /// Checks that `callee` is one of one or two `standard` functions. The check also calls each,
    /// which gives the arguments and the result the types that they have in Rust.
    fn check_callee(
        &mut self,
        callee: &ExprPath,
        standard: &[TokenStream],
        arguments: &[Ident],
        result: &Ident,
    ) {
        let at = ours(callee.span());
        let typed = |function: &dyn quote::ToTokens| {
            quote_spanned!(at=> {
                let __function = #function;
                #result.is(__function(#(::anywarp::__private::value_of(#arguments)),*));
                __function
            })
        };
        let (callee, first) = (typed(callee), typed(&standard[0]));
        let second = standard.get(1).map_or(quote!(()), |second| typed(second));
        self.checks.extend(quote_spanned! {at=>
            ::anywarp::__private::is_standard(#callee, (#first, #second));
        });
    }
}

/// The name of the trait or the type in `Owner::name`, `<T as Owner>::name` or `<Owner>::name`.
fn owner(callee: &ExprPath) -> Option<&Ident> {
    if let Some(segment) = callee.path.segments.iter().nth_back(1) {
        return Some(&segment.ident);
    }
    let mut ty = &*callee.qself.as_ref()?.ty;
    while let Type::Group(group) = ty {
        ty = &group.elem;
    }
    let Type::Path(ty) = ty else { return None };
    ty.path.segments.last().map(|segment| &segment.ident)
}
