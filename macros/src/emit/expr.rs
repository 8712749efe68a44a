//! Values.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Member, Path};

use super::{Code, Emitter, UNIT, through};
use crate::{
    ir::{Expr, Kind},
    tokens::{field_name, ours},
};

impl Emitter<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Code {
        let at = expr.at;
        match &expr.kind {
            Kind::Constant(value) => {
                let witness = self.witness(at);
                Code::new(
                    through(&witness, value),
                    self.hole(at, quote!(constant(&#witness.is(#value)))),
                )
            }
            Kind::Local(_) | Kind::Capture(_) | Kind::Deref(_) => self.read(expr),
            Kind::Field(..) | Kind::Index(..) | Kind::Slice(..) => self.read(expr),
            Kind::Unit => Code::new(quote_spanned!(ours(at)=> anywarp::__private::UNIT), UNIT),
            Kind::Borrow { place, is_mutable } => self.borrow(place, *is_mutable, at),
            Kind::Lend(operand) => {
                let Code { host, cpp } = self.value(operand);
                Code::new(quote_spanned!(ours(at)=> &{ #host }), cpp)
            }
            Kind::Cast(value, ty) => {
                let Code { host, cpp } = self.value(value);
                let host = quote_spanned!(ours(at)=> (#host) as #ty);
                self.typed_value(syn::spanned::Spanned::span(ty), &host, |ty| {
                    format!("rust::convert<{ty}>({cpp})")
                })
            }
            Kind::Record { path, fields, base } => {
                self.record(path.as_ref(), fields, base.as_deref(), at)
            }
            Kind::Array(items) => {
                let items = self.values(items);
                let hosts = items.iter().map(|item| &item.host);
                let array = self.typed_value(at, &quote!([#(#hosts),*]), |ty| format!("{ty}{{}}"));
                for (i, item) in items.iter().enumerate() {
                    self.line(format!("rust::assign({}.items[{i}], {});", array.cpp, item.cpp));
                }
                array
            }
            Kind::Repeat(item, length) => {
                let Code { host, cpp } = self.value(item);
                self.typed_value(at, &quote!([#host; #length]), |ty| {
                    format!("rust::repeat<{ty}>({cpp})")
                })
            }
            Kind::Closure(body, copied) => self.closure(body, copied.as_deref(), at),
            Kind::Call(callee, arguments) => self.any_call(callee, arguments, at),
            Kind::Assign { place, operator, value } => self.assign(place, *operator, value, at),
            Kind::Panic(message) => {
                let cause = self.hole(at, quote!(panic(#message)));
                self.line(format!("return {{{{}}, {cause}}};"));
                let cause = quote!(const { anywarp::__private::Cause::of_message(#message) });
                Code::new(
                    quote_spanned!(ours(at)=> return ::core::result::Result::Err(#cause)),
                    UNIT,
                )
            }
            Kind::Print(values, format) => {
                let (Code { host, cpp }, witness) = (self.value(values), self.witness(at));
                let number = self.hole(at, quote!(format(#witness, #format)));
                self.line(format!("rust::print(rust::fault_of(captures), {number}, {cpp});"));
                let values = through(&witness, &host);
                Code::new(
                    quote_spanned!(ours(at)=> anywarp::__private::print(#values, #format)),
                    UNIT,
                )
            }
            _ => self.control(expr, true),
        }
    }

    pub(super) fn values(&mut self, exprs: &[Expr]) -> Vec<Code> {
        exprs.iter().map(|expr| self.value(expr)).collect()
    }

    /// A value whose C++ is written from its type.
    fn typed_value(
        &mut self,
        at: Span,
        host: &TokenStream,
        cpp: impl FnOnce(&str) -> String,
    ) -> Code {
        let (witness, ty) = self.typed(at);
        Code::new(through(&witness, host), self.temporary(cpp(&ty)))
    }

    fn record(
        &mut self,
        path: Option<&Path>,
        fields: &[(Member, Expr)],
        base: Option<&Expr>,
        at: Span,
    ) -> Code {
        let values: Vec<_> = fields.iter().map(|(_, value)| self.value(value)).collect();
        let (base, (witness, ty)) = (base.map(|base| self.value(base)), self.typed(at));
        let record =
            self.temporary(base.as_ref().map_or(format!("{ty}{{}}"), |base| base.cpp.clone()));
        let variant = path.map(|path| self.variant(path, &witness));
        if let Some(variant) = &variant {
            self.line(format!("{variant}::select({record});"));
        }
        for ((member, _), value) in fields.iter().zip(&values) {
            self.line(format!(
                "rust::assign({}, {});",
                field(variant.as_deref(), &record, member),
                value.cpp
            ));
        }
        let (members, hosts) = (fields.iter().map(|it| &it.0), values.iter().map(|it| &it.host));
        let base = base.map(|Code { host, .. }| quote!(..#host));
        // Braces make sure that this is a struct, and not a function with a capital letter.
        let host = match path {
            Some(path) => quote_spanned!(ours(at)=> #path { #(#members: (#hosts),)* #base }),
            None => quote_spanned!(ours(at)=> (#(#hosts,)*)),
        };
        Code::new(through(&witness, &host), record)
    }
}

/// A field of a tuple, or of a struct or a variant by way of what `Value::variant` names.
pub fn field(variant: Option<&str>, record: &str, member: &Member) -> String {
    match (variant, field_name(member)) {
        (None, name) => format!("{record}.{name}"),
        (Some(variant), name) if name == "f0" => format!("{variant}::first({record})"),
        (Some(variant), name) => format!("{variant}::fields({record}).{name}"),
    }
}
