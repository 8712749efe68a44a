//! Calls, and closures inside a body.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::{Code, Emitter, tied, unless_faulted, written_or_inferred};
use crate::{
    build::device_form,
    ir::{Body, Callee, Expr, Kind, Local},
    tokens::{hidden, on_device, ours, writes_atomically},
};

/// A call whose arguments are not yet written.
struct Open {
    witness: Ident,
    callee: String,
}

/// The path of one of the library's own functions.
pub fn builtin(name: &str, at: Span) -> TokenStream {
    let name = Ident::new(name, ours(at));
    quote_spanned!(ours(at)=> anywarp::__private::rust::#name::on_device)
}

impl Emitter<'_> {
    pub(super) fn any_call(&mut self, callee: &Callee, arguments: &[Expr], at: Span) -> Code {
        match callee {
            Callee::Function(path) => {
                let arguments = self.values(arguments);
                self.call(path.clone(), at, arguments)
            }
            Callee::Named(path) => {
                let (arguments, form) = (self.values(arguments), device_form(path));
                let call = self.open(at);
                // A variable can hide the function, but not the type of its name. `const` refuses
                // that. The plain function does not take the device's closures.
                if !self.has_closures {
                    let names: Vec<_> =
                        arguments.iter().map(|_| hidden(&self.name("argument"), at)).collect();
                    let witness = &call.witness;
                    self.checks.extend(quote_spanned! {ours(at)=>
                        #(let #names = anywarp::__private::any();)*
                        let _ = [#witness.called(#form(#(#names),*)), Ok(const { #path }(#(#names),*))];
                    });
                }
                self.close(
                    call,
                    at,
                    &arguments,
                    |hosts| quote_spanned!(ours(at)=> #form(#(#hosts),*)),
                )
            }
            Callee::Method { name, generics, is_untyped } => {
                self.method(name, generics, *is_untyped, arguments)
            }
            Callee::Value => self.call_value(arguments, at),
        }
    }

    pub(super) fn call(&mut self, path: TokenStream, at: Span, arguments: Vec<Code>) -> Code {
        let call = self.open(at);
        self.close(call, at, &arguments, |hosts| quote_spanned!(ours(at)=> #path(#(#hosts),*)))
    }

    fn open(&mut self, at: Span) -> Open {
        let witness = self.witness(at);
        Open { callee: self.hole(at, quote!(callee(#witness))), witness }
    }

    fn close(
        &mut self,
        Open { witness, callee }: Open,
        at: Span,
        arguments: &[Code],
        host: impl FnOnce(&[&TokenStream]) -> TokenStream,
    ) -> Code {
        let (result, tied) = (self.name("t"), tied(&witness));
        let rest: String = arguments.iter().map(|argument| format!(";{}", argument.cpp)).collect();
        self.line(format!("!{callee};{result}{rest}"));
        let host = host(&arguments.iter().map(|argument| &argument.host).collect::<Vec<_>>());
        Code::new(unless_faulted(&quote_spanned!(ours(at)=> #tied.called(#host)), at), result)
    }

    fn method(
        &mut self,
        name: &Ident,
        generics: &TokenStream,
        is_untyped: bool,
        arguments: &[Expr],
    ) -> Code {
        let ([receiver, rest @ ..], at) = (arguments, name.span()) else {
            unreachable!("it has a receiver")
        };
        let is_atomic = writes_atomically(name, rest.len()) || name == "load" || name == "part";
        let (place, call) = (self.referent(receiver, is_atomic), self.open(at));
        let mut cpp = place.cpp.clone();
        let can_write =
            |it: &Expr| !matches!(it.kind, Kind::Local(_) | Kind::Capture(_) | Kind::Constant(_));
        if receiver.is_place() && rest.iter().any(can_write) {
            cpp = self.name("t");
            self.line(format!("={};{cpp};{}", call.callee, place.cpp));
        }
        let mut arguments = vec![Code::new(place.host.clone(), cpp)];
        arguments.extend(self.values(rest));
        let form = on_device(name);
        let code = self.close(call, at, &arguments, |hosts| {
            let (receiver, rest) = (hosts[0], &hosts[1..]);
            if is_untyped {
                quote_spanned!(ours(at)=> anywarp::__private::untyped_call!(#name (#form #generics) (#receiver) #(#rest),*))
            } else {
                quote_spanned!(ours(at)=> (#receiver).#form #generics(#(#rest),*))
            }
        });
        Code::new(place.used_in(code.host), code.cpp)
    }

    fn call_value(&mut self, arguments: &[Expr], at: Span) -> Code {
        let (callee, values) = (self.place(&arguments[0]), self.values(&arguments[1..]));
        let (host, hosts) = (&callee.host, values.iter().map(|value| &value.host));
        if let Kind::Capture(_) = arguments[0].kind {
            let (path, call) = (builtin("apply", at), self.open(at));
            let host = quote_spanned!(ours(at)=> #path(#host, (#(#hosts,)*)));
            let arguments: Vec<_> = [callee.borrowed(at)].into_iter().chain(values).collect();
            return self.close(call, at, &arguments, |_| host);
        }
        let host =
            callee.used_in(unless_faulted(&quote_spanned!(ours(at)=> (#host)(#(#hosts),*)), at));
        let values: Vec<_> = values.into_iter().map(|value| value.cpp).collect();
        let checked = self.temporary(format!("rust::peel({})({})", callee.cpp, values.join(", ")));
        self.leave_if_faulted(&checked);
        Code::new(host, format!("{checked}.value"))
    }

    /// A lambda. It returns a `Checked`, as every body does.
    pub(super) fn closure(&mut self, body: &Body, copied: Option<&[Local]>, at: Span) -> Code {
        self.has_closures = true;
        let (name, outer) = (self.name("closure"), std::mem::take(&mut self.cpp));
        let (names, statements) = self.body(body, &format!("{name}_"));
        let inner = std::mem::replace(&mut self.cpp, outer);
        let output =
            inner.lines().find_map(|line| line.strip_prefix("using Output = ")?.strip_suffix(';'));
        let copies: String =
            copied.into_iter().flatten().map(|it| format!(", v{}", it.number)).collect();
        let parameters: Vec<_> =
            (0..names.len()).map(|i| format!("const auto& {name}_{i}")).collect();
        self.line(format!(
            "auto {name} = [&{copies}]({}) mutable -> rust::Checked<{}> {{\n{inner}}};",
            parameters.join(", "),
            output.expect("a body names its output")
        ));
        let types = body.parameters.iter().map(|parameter| written_or_inferred(&parameter.ty));
        let (moves, output) = (copied.map(|_| quote!(move)), written_or_inferred(&body.output));
        let host = quote_spanned! {ours(at)=>
            #moves |#(#names: #types),*| -> anywarp::__private::Checked<#output> { #statements }
        };
        Code::new(host, name)
    }
}
