//! From the [intermediate form](crate::ir) to two bodies: one for the host, and a template of C++.
//!
//! The C++ has a statement for each operation, so it keeps Rust's order of evaluation, and numbers its
//! variables, so no Rust name reaches it. `src/codegen/template.rs` describes the template.
//!
//! A macro knows no types, and C++ deduces most of them. Where it cannot, as for the literal in
//! `x * 0.5` or the callee in `a.length()`, the template has a hole, and the host's body passes the
//! value through a *witness*: an empty value whose type rustc infers.

mod call;
mod control;
mod expr;
mod pattern;
mod place;

use std::{
    collections::HashMap,
    fmt::{Display, Write},
};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::{
    ir::{Body, Capture, Program},
    tokens::{hidden, ours},
};

/// The C++ value of whatever has none: `()`, and expressions that never finish.
const UNIT: &str = "Unit{}";

/// An expression on both sides. The statements that `cpp` needs are already written.
struct Code {
    host: TokenStream,
    cpp: String,
}

impl Code {
    fn new(host: TokenStream, cpp: impl Into<String>) -> Self {
        Self { host, cpp: cpp.into() }
    }
}

#[derive(Default)]
struct Emitter<'a> {
    captures: &'a [Capture],
    /// The C++ of what lasts as long as the body does, and of the rest.
    prologue: String,
    cpp: String,
    generated: usize,
    witnesses: Vec<Ident>,
    /// The statements that fill the holes, in order.
    holes: Vec<TokenStream>,
    /// Statements that only give witnesses their types, or check something.
    checks: TokenStream,
    /// The witness of each variable that was declared with no value.
    declared: HashMap<usize, Ident>,
    /// The variable that takes the value of each loop or labelled block, if that is wanted.
    results: HashMap<usize, Option<String>>,
    /// The host's declarations of the temporaries of the innermost scope.
    temporaries: TokenStream,
    has_closures: bool,
}

/// A Rust closure that captures nothing, and either runs `program` or describes it: see
/// `src/op/body.rs`. One closure does both, so that its type alone stands for all the code.
pub fn emit(program: &Program, checks: &TokenStream) -> TokenStream {
    let mut emitter = Emitter { captures: &program.captures, ..Emitter::default() };
    let (names, statements) = emitter.body(&program.body, "a");
    let (views, unpacking) = emitter.views();
    let Emitter { prologue, cpp, witnesses, holes, checks: typing, .. } = emitter;
    let (template, arity) = (unpacking + &prologue + &cpp, names.len());
    let fresh = witnesses.iter().map(|_| quote!(anywarp::__private::Witness::NEW));
    let [entry, captures, description, anchor] =
        ["entry", "captures", "description", "anchor"].map(|name| hidden(name, Span::call_site()));
    let types = program.body.parameters.iter().map(|it| written_or_inferred(&it.ty));
    let output = written_or_inferred(&program.body.output);
    quote! {
        |#entry: anywarp::__private::Entry<'_, '_, _, (#(#types,)*)>| -> anywarp::__private::Checked<#output> {
            use anywarp::__private::methods::*;
            #(let #witnesses = #fresh;)*
            match #entry {
                anywarp::__private::Entry::Run(#captures, (#(#names,)*)) => {
                    let (#views, #anchor) = (#captures.views(), ());
                    #statements
                }
                anywarp::__private::Entry::Describe(#description) => {
                    #description.fill(#template, #arity, &move |#description| {
                        if false {
                            anywarp::__private::never();
                            #typing
                            #checks
                        }
                        #(#holes;)*
                    })
                }
            }
        }
    }
}

impl Emitter<'_> {
    /// The names of the host's arguments, and its statements. C++ calls them `{stem}0` and so on.
    fn body(&mut self, body: &Body, stem: &str) -> (Vec<Ident>, TokenStream) {
        let (mut names, mut host) = (Vec::new(), TokenStream::new());
        for (i, parameter) in body.parameters.iter().enumerate() {
            let (pattern, at) = (&parameter.pattern, span_of(&parameter.pattern.written));
            let (name, written) = (hidden(&self.name("argument"), at), &pattern.written);
            let witness = self.witness(at);
            let cpp = if parameter.is_closure {
                format!("{stem}{i}")
            } else {
                let ty = self.hole(at, quote!(parameter(#witness)));
                self.temporary(format!("rust::coerce<{ty}>({stem}{i})"))
            };
            self.bind(pattern, &cpp, &witness);
            let value = through(&witness, &quote!(#name));
            host.extend(quote!(let #written = #value;));
            names.push(name);
        }
        let witness = self.witness(body.value.at);
        let output = self.hole(body.value.at, quote!(output(#witness)));
        self.line(format!("using Output = {output};"));
        let value = self.scope(|this| this.value(&body.value));
        self.line(format!("return rust::done<Output>({});", value.cpp));
        let value = through(&witness, &value.host);
        (names, quote!(#host ::core::result::Result::Ok(#value)))
    }

    /// The temporaries that `emit` needs last until its end, as they do in C++.
    fn scope(&mut self, emit: impl FnOnce(&mut Self) -> Code) -> Code {
        let outer = std::mem::take(&mut self.temporaries);
        let Code { host, cpp } = emit(self);
        let temporaries = std::mem::replace(&mut self.temporaries, outer);
        Code::new(if temporaries.is_empty() { host } else { quote!({ #temporaries #host }) }, cpp)
    }

    fn name(&mut self, stem: &str) -> String {
        self.generated += 1;
        format!("{stem}{}", self.generated)
    }

    fn line(&mut self, line: impl Display) {
        let _ = writeln!(self.cpp, "{line}");
    }

    /// Evaluates `cpp` now.
    fn temporary(&mut self, cpp: impl Display) -> String {
        let name = self.name("t");
        self.line(format!("auto {name} = {cpp};"));
        name
    }

    /// A hole that this call of a method of `Description` fills.
    fn hole(&mut self, at: Span, call: TokenStream) -> String {
        let description = hidden("description", at);
        let mut call = call.into_iter();
        // An error about the method's bounds is shown at its name.
        let name = call.next().map(|mut name| {
            name.set_span(ours(at));
            name
        });
        self.holes.push(quote_spanned!(ours(at)=> #description.#name #(#call)*));
        format!("@{}@", self.holes.len() - 1)
    }

    fn witness(&mut self, at: Span) -> Ident {
        let witness = hidden(&self.name("witness"), at);
        self.witnesses.push(witness.clone());
        witness
    }

    /// A new witness, and the C++ name of the type that passes through it.
    fn typed(&mut self, at: Span) -> (Ident, String) {
        let witness = self.witness(at);
        let cpp_type = self.hole(at, quote!(name(#witness)));
        (witness, cpp_type)
    }

    /// Where a body's statements end up, the fault of `checked` ends it.
    fn leave_if_faulted(&mut self, checked: &str) {
        self.line(format!("if ({checked}.fault) return {{{{}}, {checked}.fault}};"));
    }
}

/// A witness of the same type but for its lifetimes. The borrow checker skips code that cannot be
/// reached, so the witness itself keeps no borrow alive.
fn tied(witness: &Ident) -> TokenStream {
    quote_spanned! {witness.span()=>
        (if true { anywarp::__private::Witness::NEW } else { anywarp::__private::never(); #witness })
    }
}

/// `value`, which gives `witness` its type.
fn through(witness: &Ident, value: &TokenStream) -> TokenStream {
    let tied = tied(witness);
    quote_spanned!(witness.span()=> #tied.is(#value))
}

/// A statement that is type-checked and never run.
fn dead(statements: &TokenStream) -> TokenStream {
    quote!(if false { anywarp::__private::never(); #statements })
}

/// The value of a `Checked`, or else a return. `?` means the same, and takes rustc longer.
fn unless_faulted(checked: &TokenStream, at: Span) -> TokenStream {
    quote_spanned! {ours(at)=> (match #checked {
        ::core::result::Result::Ok(__value) => __value,
        ::core::result::Result::Err(__cause) => return ::core::result::Result::Err(__cause),
    })}
}

fn written_or_inferred(ty: &Option<syn::Type>) -> TokenStream {
    ty.as_ref().map_or(quote!(_), |ty| quote!(#ty))
}

fn span_of(tokens: &TokenStream) -> Span {
    tokens.clone().into_iter().next().map_or_else(Span::call_site, |first| first.span())
}
