//! Turns a Rust body into two: one for the host and one in C++.
//!
//! One walk writes both. Every operator and method becomes a call of a function that has the same
//! name on both sides. The C++ has a statement for each operation, so it keeps Rust's order of
//! evaluation, and numbers its variables, so no Rust name reaches it.
//!
//! A macro knows no types, and C++ deduces most of them. Where it cannot, as for the literal in
//! `x * 0.5`, the text has a hole, and the host body passes the value through a *witness*: an empty
//! value whose type rustc infers. The holes are filled when a kernel is first needed.

mod assign;
mod call;
mod control;
mod expr;
mod pattern;
mod place;
mod standard;

use std::fmt::{Display, Write};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Error, Expr, ExprClosure, Member, Pat, Result, Type, ext::IdentExt, spanned::Spanned};

use crate::prepare::{Names, Prepared};

/// The C++ value of whatever has none: `()`, and expressions that never finish.
const UNIT: &str = "Unit{}";

/// An expression on both sides. The statements that `cpp` needs are already written.
pub struct Lowered {
    host: TokenStream,
    cpp: String,
    /// Whether `host` can be evaluated outside the body, and always gives the same.
    constant: bool,
}

impl Lowered {
    fn new(host: TokenStream, cpp: impl Into<String>) -> Self {
        Self { host, cpp: cpp.into(), constant: false }
    }
}

/// The state of the walk.
pub struct Lowering {
    /// The name of the function being lowered. A closure has none.
    function: Option<Ident>,
    names: Names,
    lints: TokenStream,
    cpp: String,
    /// How many names the output has.
    generated: usize,
    locals: Vec<place::Local>,
    captures: Vec<place::Capture>,
    exits: Vec<control::Exit>,
    /// Statements that go before both bodies: witnesses and called functions.
    setup: TokenStream,
    /// Statements that never run. They compile only if a name means what the walk took it for.
    checks: TokenStream,
    /// What fills each hole `@n@` of `cpp`.
    holes: Vec<TokenStream>,
    /// The body can fault if any of these is true.
    faults: Vec<TokenStream>,
}

impl Lowering {
    pub fn new(Prepared { names, lints, checks }: Prepared, function: Option<&Ident>) -> Self {
        Self {
            function: function.cloned(),
            names,
            lints,
            cpp: String::new(),
            generated: 0,
            locals: Vec::new(),
            captures: Vec::new(),
            exits: Vec::new(),
            setup: TokenStream::new(),
            checks,
            holes: Vec::new(),
            faults: Vec::new(),
        }
    }

    /// Lowers a whole body, and returns the host's closure.
    pub fn body(&mut self, closure: &ExprClosure, output: &TokenStream) -> Result<TokenStream> {
        let (mut names, mut types, mut bindings) = (Vec::new(), Vec::new(), Vec::new());
        let mut signature = String::new();
        for parameter in &closure.inputs {
            let (pattern, ty) = match parameter {
                Pat::Type(typed) if matches!(*typed.ty, Type::Reference(_)) => {
                    return refuse(&typed.ty, "items are passed by value: remove the `&`");
                }
                Pat::Type(typed) => (&*typed.pat, typed.ty.to_token_stream()),
                untyped => (untyped, quote!(_)),
            };
            let name = self.name("p");
            let (witness, cpp_type) = self.typed(parameter.span());
            let _ = write!(signature, ", const {cpp_type}& {name}");
            self.pattern(pattern, &name)?;
            let name = hidden(&name, parameter.span());
            bindings.push(quote!(let #pattern = #witness.is(#name);));
            names.push(name);
            types.push(ty);
        }
        let result = self.expr(&closure.body)?;
        self.emit(format!("return rust::done<Output>({});", result.cpp));

        let (views, unpacking) = self.views();
        self.cpp = format!("(const Captures& captures{signature}) {{\n{unpacking}{}}}", self.cpp);
        let result = result.host;
        Ok(quote! {
            move |#views, (#(#names,)*): (#(#types,)*)| -> ::anywarp::__private::Checked<#output> {
                #(#bindings)*
                ::core::result::Result::Ok(#result)
            }
        })
    }

    /// A name for the captures, and the statements that make a `DualBody` once it is bound.
    pub fn bodies(&self, body: &TokenStream) -> (Ident, TokenStream) {
        let Self { cpp, lints, setup, checks, holes, faults, .. } = self;
        let [captures, host, emit_cpp, cpp_body] =
            ["captures", "host", "emit_cpp", "cpp_body"].map(|n| hidden(n, Span::call_site()));
        // None of the user's tokens is inside the `unsafe` block.
        let bodies = quote! {
            #setup
            #[allow(unreachable_code, unused_parens, unused_braces)]
            #lints
            let #host = ::anywarp::__private::body(&#captures, #[inline] #body);
            #[allow(unused_parens)]
            #lints
            let #emit_cpp = move |#cpp_body: &mut ::anywarp::__private::CppBody<'_>| {
                let _ = || { #checks };
                #cpp_body.set(#cpp, &[#(#holes),*], false #(|| #faults)*)
            };
            unsafe { ::anywarp::__private::DualBody::new(#host, #emit_cpp) }
        };
        (captures, bodies)
    }

    fn name(&mut self, stem: &str) -> String {
        self.generated += 1;
        format!("{stem}{}", self.generated)
    }

    fn emit(&mut self, line: impl Display) {
        let _ = writeln!(self.cpp, "{line}");
    }

    /// Evaluates `cpp` now.
    fn temporary(&mut self, cpp: impl Display) -> String {
        let name = self.name("t");
        self.emit(format!("const auto {name} = {cpp};"));
        name
    }

    fn hole(&mut self, filler: impl ToTokens) -> String {
        self.holes.push(quote_spanned!(ours(filler.span())=> &#filler));
        format!("@{}@", self.holes.len() - 1)
    }

    fn witness(&mut self, at: Span) -> Ident {
        let witness = hidden(&self.name("witness"), at);
        self.setup.extend(quote_spanned! {witness.span()=>
            let #witness = ::anywarp::__private::Witness::NEW;
        });
        witness
    }

    /// A new witness, and the C++ name of the type that passes through it.
    fn typed(&mut self, at: Span) -> (Ident, String) {
        let witness = self.witness(at);
        let cpp_type =
            self.hole(quote_spanned!(ours(at)=> ::anywarp::__private::TypeName::of(#witness)));
        (witness, cpp_type)
    }

    /// Calls the function `name` on both sides.
    fn apply(&mut self, name: &str, at: Span, arguments: &[Lowered]) -> Lowered {
        let cpp = self.temporary(format!("rust::{name}({})", cpp_list(arguments)));
        Lowered::new(host_call(name, at, arguments), cpp)
    }

    /// Calls a function that can fault, and leaves the body if it does.
    fn attempt(&mut self, name: &str, at: Span, arguments: &[Lowered]) -> Lowered {
        let cpp = format!("rust::{name}({})", cpp_list(arguments));
        self.unless_faulted(&host_call(name, at, arguments), &cpp, at)
    }

    fn unless_faulted(&mut self, host: &TokenStream, cpp: &str, at: Span) -> Lowered {
        let checked = self.temporary(cpp);
        self.emit(format!("if ({checked}.fault) return {{{{}}, {checked}.fault}};"));
        // `?` means the same, and takes rustc longer.
        let host = quote_spanned! {ours(at)=> (match #host {
            ::core::result::Result::Ok(__value) => __value,
            ::core::result::Result::Err(__fault) => return ::core::result::Result::Err(__fault),
        })};
        Lowered::new(host, format!("{checked}.value"))
    }
}

/// A span that errors show at `at`, and whose names the user's cannot meet.
fn ours(at: Span) -> Span {
    Span::mixed_site().located_at(at)
}

fn hidden(name: &str, at: Span) -> Ident {
    Ident::new(&format!("__{name}"), ours(at))
}

fn host_call(name: &str, at: Span, arguments: &[Lowered]) -> TokenStream {
    let name = Ident::new(name, ours(at));
    let arguments = arguments.iter().map(|argument| &argument.host);
    quote_spanned!(ours(at)=> ::anywarp::__private::rust::#name(#(#arguments),*))
}

fn cpp_list(values: &[Lowered]) -> String {
    values.iter().map(|value| value.cpp.as_str()).collect::<Vec<_>>().join(", ")
}

/// `expr` without its parentheses, nor the invisible ones of `macro_rules!`.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// Whether Rust's conventions make this the name of a constant or a type.
fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().starts_with(|first: char| first.is_ascii_uppercase())
}

/// The C++ name of a field. It is never a keyword, and always ASCII.
pub fn field_name(member: &Member) -> String {
    match member {
        Member::Unnamed(index) => format!("f{}", index.index),
        Member::Named(name) => match name.unraw().to_string() {
            name if name.is_ascii() => format!("f_{name}"),
            name => name.bytes().fold("x_".to_owned(), |text, byte| format!("{text}{byte:02x}")),
        },
    }
}

pub fn refuse<T>(tokens: impl ToTokens, message: impl Display) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}
