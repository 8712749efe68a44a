//! Calls of methods, of the user's functions and of constructors.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{
    Expr, ExprCall, ExprMethodCall, Path, PathArguments, RangeLimits, Result, spanned::Spanned,
};

use super::{Lowered, Lowering, bare, cpp_list, hidden, host_call, is_capitalised, ours, refuse};
use crate::methods::{self, FLOATS, INTEGERS, Kind, lists};

impl Lowering {
    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Result<Lowered> {
        if let Some(turbofish) = &call.turbofish {
            return refuse(turbofish, "give the result a type with `let` instead");
        }
        let arguments: Vec<&Expr> = call.args.iter().collect();
        match (bare(&call.receiver), &arguments[..]) {
            (Expr::Range(range), [item]) if call.method == "contains" => self.contains(range, item),
            _ => self.method(&call.method, &call.receiver, &arguments, None),
        }
    }

    /// Calls a method. `ty` is the type of the receiver, if it was written.
    fn method(
        &mut self,
        method: &Ident,
        receiver: &Expr,
        arguments: &[&Expr],
        ty: Option<&Path>,
    ) -> Result<Lowered> {
        let (name, at) = (method.to_string(), method.span());
        let Some((kind, count)) = methods::find(&name) else {
            let advice = methods::advice(&name);
            return refuse(method, format!("`{name}` is not available on a device: {advice}"));
        };
        if arguments.len() != count {
            let plural = if count == 1 { "" } else { "s" };
            let hint = if kind == Kind::Atomic { ", and no ordering" } else { "" };
            return refuse(method, format!("`{name}` takes {count} argument{plural}{hint}"));
        }
        let mut values = match kind {
            // A reference that is passed for a written type could go through a user's `Deref`.
            Kind::Borrowing | Kind::Atomic if ty.is_some() => {
                return refuse(method, format!("call `{name}` with a dot"));
            }
            Kind::Borrowing => vec![self.borrow(receiver)?],
            Kind::Atomic => match self.shared_place(receiver)? {
                Some(place) => vec![place],
                None => {
                    let message = format!("write `slice[i].{name}(..)`, on captured device memory");
                    return refuse(receiver, message);
                }
            },
            _ => vec![self.expr(receiver)?],
        };
        if let Some(ty) = ty {
            values[0].host = exactly(ty, &values[0].host);
        }
        for argument in arguments {
            let compared = kind == Kind::Comparing;
            values.push(self.expr(if compared { referent(argument)? } else { argument })?);
        }
        Ok(match kind {
            Kind::Plain | Kind::Comparing | Kind::Borrowing | Kind::Atomic => {
                self.apply(&name, at, &values)
            }
            Kind::Typed => self.apply_typed(&name, at, &values, None),
            Kind::Dividing => {
                let (b, a) = (values.remove(1), values.remove(0));
                self.divide(&name, at, a, b)
            }
            Kind::Clamping if values[1].constant && values[2].constant => {
                let ordered = host_call("le", at, &values[1..]);
                self.faults.push(quote!(!#ordered));
                self.attempt(&name, at, &values)
            }
            Kind::Clamping | Kind::Faulting => {
                self.faults.push(quote!(true));
                self.attempt(&name, at, &values)
            }
        })
    }

    /// Calls a function whose C++ counterpart needs the type of its result: `ty`, or else an inferred one.
    fn apply_typed(
        &mut self,
        name: &str,
        at: Span,
        values: &[Lowered],
        ty: Option<&Path>,
    ) -> Lowered {
        let host = host_call(name, at, values);
        let host = ty.map_or(host.clone(), |ty| exactly(ty, &host));
        self.build(at, &host, |ty| format!("rust::{name}<{ty}>({})", cpp_list(values)))
    }

    fn contains(&mut self, range: &syn::ExprRange, item: &Expr) -> Result<Lowered> {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return refuse(range, "give this range both ends, or write a comparison");
        };
        let values = self.exprs([&**start, end, referent(item)?])?;
        let closed = matches!(range.limits, RangeLimits::Closed(_));
        Ok(self.apply(if closed { "contains_inclusive" } else { "contains" }, item.span(), &values))
    }

    pub(super) fn call(&mut self, call: &ExprCall) -> Result<Lowered> {
        let Expr::Path(callee @ syn::ExprPath { path, .. }) = bare(&call.func) else {
            return refuse(&call.func, "call a function by its name");
        };
        let mut owner = path.clone();
        let Some(last) = owner.segments.pop().map(|pair| pair.into_value()) else {
            return refuse(path, "call a function by its name");
        };
        owner.segments.pop_punct();
        let (name, at) = (last.ident.to_string(), last.ident.span());
        let owner_name = owner.segments.last().map(|s| s.ident.to_string()).unwrap_or_default();
        let of_number = lists(INTEGERS, &owner_name) || lists(FLOATS, &owner_name);
        let of_type = of_number
            || callee.qself.is_some()
            || owner.segments.last().is_some_and(|segment| is_capitalised(&segment.ident));
        let arguments: Vec<&Expr> = call.args.iter().collect();

        match (name.as_str(), &arguments[..]) {
            ("Some", [_]) => {
                self.standard_call(callee, quote!(::core::option::Option::Some), "some", &arguments)
            }
            _ if is_capitalised(&last.ident) => self.tuple_struct(path, &arguments),
            (_, []) if of_type && let Some(value) = self.constant_call(callee, &last.ident) => {
                Ok(value)
            }
            ("from" | "from_bits" | "from_f32" | "from_f64", [value]) if of_number => {
                let name = if name == "from" { "into" } else { &name };
                let value = self.expr(value)?;
                Ok(self.apply_typed(name, at, &[value], Some(&owner)))
            }
            (_, [receiver, rest @ ..]) if of_type && callee.qself.is_none() => {
                self.method(&last.ident, receiver, rest, Some(&owner))
            }
            ("min" | "max", [_, _]) if owner_name == "cmp" => {
                let function = &last.ident;
                self.standard_call(callee, quote!(::core::cmp::#function), &name, &arguments)
            }
            _ if of_type => refuse(callee, "call this outside the closure, and capture the result"),
            _ => self.function_call(path, &arguments),
        }
    }

    fn tuple_struct(&mut self, path: &Path, arguments: &[&Expr]) -> Result<Lowered> {
        let values = self.exprs(arguments.iter().copied())?;
        // Braces make sure that this is a struct, and not a function with a capital letter.
        let (hosts, indices) = (values.iter().map(|v| &v.host), (0..).map(syn::Index::from));
        let fields = indices.zip(hosts).map(|(index, host)| quote!(#index: #host));
        let host = quote_spanned!(ours(path.span())=> #path { #(#fields),* });
        let fields = values.into_iter().enumerate().map(|(i, v)| (format!("f{i}"), v.cpp));
        Ok(self.record(path.span(), &host, "{}", fields.collect()))
    }

    fn function_call(&mut self, path: &Path, arguments: &[&Expr]) -> Result<Lowered> {
        let at = path.span();
        if self.function.is_some() && self.function.as_ref() == path.get_ident() {
            return refuse(path, "a device function cannot call itself: write a loop");
        }
        let mut companion = path.clone();
        let last = companion.segments.last_mut();
        let generics = last.map_or(PathArguments::None, |last| std::mem::take(&mut last.arguments));
        let function = hidden(&self.name("function"), at);
        self.setup
            .extend(quote_spanned!(ours(at)=> let #function = #companion::bodies #generics();));
        self.faults.push(quote!(#function.can_fault()));
        // `const` refuses a variable that hides the function, but not the type of its name.
        let names: Vec<_> = (0..arguments.len()).map(|i| hidden(&format!("a{i}"), at)).collect();
        self.checks.extend(quote_spanned! {ours(at)=>
            ::anywarp::__private::is_body_of(#function, |(#(#names,)*)| const { #path }(#(#names),*));
        });

        let values = self.exprs(arguments.iter().copied())?;
        let hosts = values.iter().map(|value| &value.host);
        let host = quote_spanned!(ours(at)=> #function.call((#(#hosts,)*)));
        let rest: String = values.iter().map(|value| format!(", {}", value.cpp)).collect();
        let cpp = format!("{}::run(Unit{{}}{rest})", self.hole(&function));
        Ok(self.unless_faulted(&host, &cpp, at))
    }
}

/// The `x` of an argument `&x`.
fn referent(argument: &Expr) -> Result<&Expr> {
    match bare(argument) {
        Expr::Reference(reference) => Ok(&reference.expr),
        _ => refuse(argument, "this method takes a reference: add `&`"),
    }
}

fn exactly(ty: &Path, value: &TokenStream) -> TokenStream {
    quote_spanned!(ours(ty.span())=> ::core::convert::identity::<#ty>(#value))
}
