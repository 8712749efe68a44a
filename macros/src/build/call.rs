//! Calls. Each goes to the device form of its function, which rustc finds by its name.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    Expr, ExprCall, ExprMethodCall, ExprPath, Lit, LitStr, Macro, PathArguments, Result, Type,
    parse_quote_spanned, spanned::Spanned,
};

use super::{
    Builder,
    expr::{binding, block, lend, operator, positional},
};
use crate::{
    ir::{self, Access, Body, Callee, Kind, Parameter, Pattern, Statement},
    tokens::{
        FLOATS, INTEGERS, bare, is_capitalised, lists, on_device, ours, refuse, writes_atomically,
    },
};

/// The standard methods whose last argument is a function, by how many arguments that takes.
const TAKING_FUNCTIONS: [&str; 2] = [
    "map map_or map_or_else and_then is_some_and is_none_or filter filter_map flat_map find_map \
     take_while skip_while for_each any all min_by_key max_by_key partition_point",
    "fold reduce min_by max_by",
];

/// The standard library's free functions that a device has, with generic arguments for a check.
const STANDARD: &[(&str, &str, &str)] = &[
    ("cmp", "min", "u8"),
    ("cmp", "max", "u8"),
    ("mem", "swap", "u8"),
    ("mem", "replace", "u8"),
    ("array", "from_fn", "u8, 1, fn(usize) -> u8"),
];

impl Builder<'_> {
    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Result<ir::Expr> {
        let (name, at) = (call.method.to_string(), call.method.span());
        let is_untyped = self.is_untyped(&call.receiver);
        let mut receiver = match bare(&call.receiver) {
            Expr::Call(call) => self.call(call, name.starts_with("unwrap") || name == "expect")?,
            Expr::MethodCall(inner) => self.method_call(inner)?,
            receiver => self.expr(receiver)?,
        };
        if name == "expect"
            && let [Expr::Lit(literal)] = &call.args.iter().map(bare).collect::<Vec<_>>()[..]
            && let Lit::Str(message) = &literal.lit
        {
            return Ok(self.unless_none(receiver, Kind::Panic(message.value()).at(at)));
        }
        let is_in_capture = receiver.whole().is_some();
        if is_in_capture && writes_atomically(&call.method, call.args.len()) {
            self.access(&receiver, Access::Write);
        }
        if name == "get" && matches!(receiver.kind, Kind::Capture(_)) {
            receiver = method("by_value", at, vec![receiver]);
        }

        let mut arguments = vec![receiver];
        for (i, argument) in call.args.iter().enumerate() {
            let takes = TAKING_FUNCTIONS.iter().position(|names| lists(names, &name));
            arguments.push(match (bare(argument), takes) {
                (Expr::Path(path), Some(more)) if i + 1 == call.args.len() && self.is_function(path) => {
                    self.closure_of(path, 1 + more)?
                }
                _ if name == "step_by" => function("step", at, vec![self.expr(argument)?]),
                (Expr::Path(order), _) if i > 0 && name.starts_with("fetch_") && !self.is_function(order) && self.variable(argument).is_none() => {
                    return refuse(order, "a device's atomics are relaxed: remove the ordering, and write a `fence` if you need one");
                }
                _ => self.expr(argument)?,
            });
        }
        Ok(match (&*name, arguments.len()) {
            ("into", 1) => operator("From", "from", at, arguments),
            ("cmp" | "partial_cmp", 2) if is_untyped => {
                let receiver = lend(arguments.remove(0));
                arguments.insert(0, receiver);
                operator(if name == "cmp" { "Ord" } else { "PartialOrd" }, &name, at, arguments)
            }
            _ => {
                let (name, generics) = (call.method.clone(), call.turbofish.to_token_stream());
                Kind::Call(Callee::Method { name, generics, is_untyped }, arguments).at(at)
            }
        })
    }

    fn is_function(&self, path: &ExprPath) -> bool {
        let names = |last: &Ident| !is_capitalised(last) || last == "Some";
        path.path.segments.last().is_some_and(|last| names(&last.ident))
            && path.path.get_ident().is_none_or(|name| {
                self.variables.iter().all(|variable| variable.name != self.names.of(name))
            })
    }

    /// `|a, ..| function(a, ..)`.
    fn closure_of(&mut self, function: &ExprPath, count: usize) -> Result<ir::Expr> {
        let at = function.span();
        let locals: Vec<_> = (0..count).map(|_| self.hidden("argument", at)).collect();
        let parameters = locals.iter().map(|local| {
            let pattern = Pattern { written: local.name.to_token_stream(), shape: binding(local) };
            Parameter { pattern, ty: None, is_closure: false }
        });
        let parameters = parameters.collect();
        let arguments = locals.into_iter().map(|local| Kind::Local(local).at(at)).collect();
        let value = self.path_call(function, arguments, false)?;
        Ok(Kind::Closure(Body { parameters, output: None, value }.into(), None).at(at))
    }

    /// `is_unwrapped` tells `NumCast::from`, which returns an option, from `From::from`.
    pub(super) fn call(&mut self, call: &ExprCall, is_unwrapped: bool) -> Result<ir::Expr> {
        match &*call.func {
            Expr::Macro(printing) => self.print(&printing.mac, call),
            Expr::Path(path) if path.path.segments.last().is_some_and(|it| it.ident == "fence") => {
                let (order, at) = (&call.args, path.span());
                self.checks.extend(quote_spanned! {ours(at)=>
                    let mut __standard = ::core::sync::atomic::fence;
                    __standard = #path;
                    __standard(const { #order });
                });
                Ok(function("fence", at, Vec::new()))
            }
            Expr::Path(path) if self.variable(&call.func).is_none() => {
                let arguments = self.exprs(&call.args)?;
                self.path_call(path, arguments, is_unwrapped)
            }
            callee => {
                let arguments = self.exprs([callee].into_iter().chain(&call.args))?;
                self.access(&arguments[0], Access::Call);
                let at = arguments[0].at;
                Ok(Kind::Call(Callee::Value, arguments).at(at))
            }
        }
    }

    fn path_call(
        &mut self,
        callee: &ExprPath,
        arguments: Vec<ir::Expr>,
        is_unwrapped: bool,
    ) -> Result<ir::Expr> {
        let (path, at) = (&callee.path, callee.span());
        let last = path.segments.last().expect("a path is not empty");
        if is_capitalised(&last.ident) {
            return Ok(positional(Some(path.clone()), arguments).at(at));
        }
        let (name, owner) = (last.ident.to_string(), owner(callee));
        if path.get_ident().is_some() && self.function == Some(&name) {
            return refuse(path, "a device function cannot call itself: write a loop");
        }
        if let Some((module, _, generics)) =
            STANDARD.iter().find(|it| it.0 == owner && it.1 == name)
        {
            let standard: TokenStream =
                format!("::core::{module}::{name}::<{generics}>").parse()?;
            let (plain, generics) = without_generics(callee);
            self.checks.extend(quote_spanned! {ours(at)=>
                let mut __standard = #standard;
                __standard = #plain;
            });
            let name = format_ident!("{name}", span = ours(at));
            let path =
                quote_spanned!(ours(at)=> anywarp::__private::rust::#name::on_device #generics);
            return Ok(Kind::Call(Callee::Function(path), arguments).at(at));
        }
        let is_number = lists(INTEGERS, &owner) || lists(FLOATS, &owner);
        if name == "from" && (owner == "NumCast" || is_unwrapped && !is_number) {
            return Ok(
                Kind::Call(Callee::Function(member(callee, "from_number")), arguments).at(at)
            );
        }
        if arguments.is_empty() && !owner.is_empty() {
            self.check_constant(callee, &name, &owner);
        }
        if path.get_ident().is_some() && self.function.is_none() {
            return Ok(Kind::Call(Callee::Named(callee.clone()), arguments).at(at));
        }
        Ok(Kind::Call(Callee::Function(device_form(callee)), arguments).at(at))
    }

    /// `f32::epsilon()` and the like are built in. A user's trait may have a function of that name
    /// too, which these imports then make ambiguous.
    fn check_constant(&mut self, callee: &ExprPath, name: &str, owner: &str) {
        let standard = match name {
            "zero" => quote!(Zero),
            "one" => quote!(One),
            "infinity" | "neg_infinity" | "nan" | "epsilon" => quote!(Float),
            "min_value" | "max_value" => quote!(Bounded),
            _ => return,
        };
        let clashes = standard.to_string() == "Bounded" && lists(FLOATS, owner);
        if (lists(INTEGERS, owner) || lists(FLOATS, owner)) && !clashes {
            self.checks.extend(quote_spanned!(ours(callee.span())=> {
                use anywarp::num_traits::#standard as _;
                #[allow(deprecated, clippy::legacy_numeric_constants)]
                let _ = #callee;
            }));
        }
    }

    /// `prepare` has made `println!(format, a, name = b)` into `println!(format, _, name)(a, b)`.
    fn print(&mut self, printing: &Macro, call: &ExprCall) -> Result<ir::Expr> {
        let at = printing.span();
        let mut tokens = printing.tokens.clone().into_iter();
        let format: LitStr = syn::parse2(tokens.next().into_token_stream())?;
        let (mut values, mut names, mut arguments) =
            (vec![Kind::Constant(quote!(0u8)).at(at)], vec![], vec![]);
        for (value, name) in call.args.iter().zip(tokens) {
            let (local, is_untyped) = (self.hidden("printed", at).name, self.is_untyped(value));
            let value = self.expr(value)?;
            values.push(if is_untyped { value } else { method("clone", at, vec![value]) });
            arguments.push(if name.to_string() == "_" {
                quote!(#local)
            } else {
                quote!(#name = #local)
            });
            names.push(local);
        }
        let end = if printing.path.segments.last().is_some_and(|it| it.ident == "println") {
            "\n"
        } else {
            ""
        };
        let formatter = quote_spanned! {ours(at)=>
            (#format, |(_, #(#names),*)| ::std::format!(#format #(, #arguments)*) + #end)
        };
        let print = Kind::Print(positional(None, values).at(at).into(), formatter).at(at);
        Ok(block(vec![Statement::Expr(print)], Kind::Unit.at(at)))
    }
}

/// The path of a function's device form: a member of the same type or trait, or for a free function
/// a member of the type that has its name.
pub fn device_form(callee: &ExprPath) -> TokenStream {
    let (last, owner) = (callee.path.segments.last().expect("a path is not empty"), owner(callee));
    let is_member = callee.qself.is_some()
        || owner.starts_with(|first: char| first.is_ascii_uppercase())
        || [INTEGERS, FLOATS, "bool"].iter().any(|names| lists(names, &owner));
    if is_member {
        return member(callee, &last.ident.to_string());
    }
    let (plain, generics) = without_generics(callee);
    quote_spanned!(ours(callee.span())=> #plain::on_device #generics)
}

/// The device form of the member `name` of what `callee` is a member of.
fn member(callee: &ExprPath, name: &str) -> TokenStream {
    let mut member = callee.clone();
    let last = member.path.segments.last_mut().expect("a path is not empty");
    last.ident = on_device(&format_ident!("{name}", span = last.ident.span()));
    let last = last.clone();
    // A standard trait has no such member, so there the type alone decides.
    if !lists("Zero One Bounded Float PrimInt NumCast Default From Ord PartialOrd", &owner(callee))
    {
        return quote!(#member);
    }
    let inferred: Type = parse_quote_spanned!(ours(callee.span())=> _);
    let ty = callee.qself.as_ref().map_or(&inferred, |qself| &qself.ty);
    quote_spanned!(ours(callee.span())=> <#ty>::#last)
}

fn without_generics(callee: &ExprPath) -> (ExprPath, PathArguments) {
    let mut plain = callee.clone();
    let last = plain.path.segments.last_mut().expect("a path is not empty");
    let generics = std::mem::take(&mut last.arguments);
    (plain, generics)
}

/// The name before the last in `Owner::name`, `<T as Owner>::name` or `<Owner>::name`, if any.
fn owner(callee: &ExprPath) -> String {
    let mut ty = callee.qself.as_ref().map(|qself| &*qself.ty);
    while let Some(Type::Group(group)) = ty {
        ty = Some(&group.elem);
    }
    let of_type = if let Some(Type::Path(ty)) = ty { ty.path.segments.last() } else { None };
    let segment = callee.path.segments.iter().nth_back(1).or(of_type);
    segment.map(|segment| segment.ident.to_string()).unwrap_or_default()
}

/// A call of one of the library's own functions.
pub(super) fn function(name: &str, at: Span, arguments: Vec<ir::Expr>) -> ir::Expr {
    let name = Ident::new(name, ours(at));
    let path = quote_spanned!(ours(at)=> anywarp::__private::rust::#name::on_device);
    Kind::Call(Callee::Function(path), arguments).at(at)
}

pub(super) fn method(name: &str, at: Span, arguments: Vec<ir::Expr>) -> ir::Expr {
    let (name, generics) = (Ident::new(name, at), TokenStream::new());
    Kind::Call(Callee::Method { name, generics, is_untyped: false }, arguments).at(at)
}
