//! Variables, captures, indexing and assignment.

use std::fmt::Write;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprField, ExprIndex, Result, UnOp, spanned::Spanned};

use super::{Lowered, Lowering, UNIT, bare, field_name, hidden, is_capitalised, ours, refuse};
use crate::prepare::Name;

/// A variable in scope.
#[derive(Clone)]
pub struct Local {
    pub name: Name,
    pub cpp: String,
    pub mutable: bool,
    /// The witness of a variable that was declared with no value.
    pub witness: Option<Ident>,
}

/// A place outside the closure, such as `scale` or `self.table`.
pub struct Capture {
    place: Expr,
    /// The variable that the place starts from, and its spelling.
    key: (Name, String),
    written: bool,
}

/// An operator and where it was written.
type Operator<'a> = (&'a str, Span);

impl Lowering {
    fn local(&self, expr: &Expr) -> Option<&Local> {
        let Expr::Path(path) = bare(expr) else { return None };
        let name = self.names.of(path.path.get_ident()?);
        self.locals.iter().rev().find(|local| local.name == name)
    }

    /// The variable from outside that `expr` is, or is a field of, or goes through.
    fn outside(&self, expr: &Expr) -> Option<Name> {
        match bare(expr) {
            Expr::Path(path) if self.local(expr).is_none() => {
                let name = path.path.get_ident().filter(|name| !is_capitalised(name))?;
                Some(self.names.of(name))
            }
            Expr::Field(field) => self.outside(&field.base),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.outside(&unary.expr),
            _ => None,
        }
    }

    fn capture(&mut self, variable: Name, place: &Expr, written: bool) -> Result<Lowered> {
        if self.function.is_some() {
            return refuse(place, "a function captures nothing: pass this as a parameter");
        }
        let key = (variable, bare(place).to_token_stream().to_string());
        let known = self.captures.iter().position(|capture| capture.key == key);
        let number = known.unwrap_or_else(|| {
            self.captures.push(Capture { place: bare(place).clone(), key, written });
            self.captures.len() - 1
        });
        self.captures[number].written |= written;
        let name = format!("c{number}");
        Ok(Lowered::new(hidden(&name, place.span()).into_token_stream(), name))
    }

    /// The captures as the operator holds them: `(first, (second, ()))`.
    pub fn captures(&self, moved: bool) -> TokenStream {
        self.captures.iter().rev().fold(quote!(()), |rest, Capture { place, written, .. }| {
            let at = ours(place.span());
            let held = if *written {
                quote_spanned!(at=> {
                    use ::anywarp::__private::Reborrow as _;
                    ::anywarp::__private::CaptureMut::capture_to_write((#place).reborrow_capture())
                })
            } else if moved && matches!(place, Expr::Path(_)) {
                quote_spanned!(at=> ::anywarp::__private::capture_moved(#place))
            } else {
                quote_spanned!(at=> ::anywarp::__private::Capture::capture(&#place))
            };
            quote!((#held, #rest))
        })
    }

    /// The pattern that names the captures on the host, and the statements that do so in C++.
    pub(super) fn views(&self) -> (TokenStream, String) {
        let (mut host, mut cpp) = (quote!(()), String::new());
        for (number, capture) in self.captures.iter().enumerate().rev() {
            let name = hidden(&format!("c{number}"), capture.place.span());
            host = quote!((#name, #host));
            let path = ".rest".repeat(number);
            let _ = writeln!(cpp, "const auto& c{number} = captures{path}.first.view();");
        }
        (host, cpp)
    }

    /// The value that a place has now.
    pub(super) fn read(&mut self, expr: &Expr) -> Result<Lowered> {
        let mut root = bare(expr);
        while let Expr::Field(field) = root {
            root = bare(&field.base);
        }
        let mut value = self.place(expr)?;
        if self.local(root).is_some_and(|local| local.mutable) {
            value.cpp = self.temporary(&value.cpp);
        }
        Ok(value)
    }

    /// `expr`, with no copy made if it is a variable or a field of one.
    fn place(&mut self, expr: &Expr) -> Result<Lowered> {
        let expr = bare(expr);
        // Around a function there are no variables, so there any other name is a constant.
        if let Some(variable) = self.outside(expr).filter(|_| self.function.is_none()) {
            return self.capture(variable, expr, false);
        }
        if let Some(Local { cpp, .. }) = self.local(expr) {
            return Ok(Lowered::new(expr.to_token_stream(), cpp));
        }
        match expr {
            Expr::Path(path) if path.path.segments.last().is_some_and(|s| s.ident == "None") => {
                Ok(self.literal(quote_spanned!(ours(path.span())=> const { #path })))
            }
            Expr::Path(path) => {
                Ok(Lowered { host: quote!(#path), cpp: self.constant(path), constant: true })
            }
            Expr::Field(field) => {
                let Lowered { host, cpp, .. } = self.place(&field.base)?;
                let (record, member) = (self.owner_of(field), &field.member);
                let host = quote_spanned!(ours(field.span())=> #record.is_behind(&#host).#member);
                Ok(Lowered::new(host, format!("{cpp}.{}", field_name(member))))
            }
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => {
                refuse(unary.op, "there are no references on a device: remove the `*`")
            }
            _ => self.expr(expr),
        }
    }

    /// A witness for the value that `field` is taken from, which must have that field itself.
    pub(super) fn owner_of(&mut self, field: &ExprField) -> Ident {
        let (record, member) = (self.witness(field.base.span()), &field.member);
        self.checks.extend(quote_spanned! {ours(field.span())=>
            let _ = ::anywarp::__private::fields_of(#record).#member;
        });
        record
    }

    /// The C++ value of a named constant.
    pub(super) fn constant(&mut self, path: impl ToTokens) -> String {
        self.hole(quote_spanned!(ours(path.span())=> const { #path }))
    }

    /// A slice or an array, as the functions that index it take it.
    pub(super) fn borrow(&mut self, expr: &Expr) -> Result<Lowered> {
        Ok(borrowed(self.place(expr)?, expr.span()))
    }

    pub(super) fn index(&mut self, index: &ExprIndex) -> Result<Lowered> {
        let items = self.borrow(&index.expr)?;
        let arguments = self.guard(items, &index.index)?;
        Ok(self.attempt("index", index.span(), &arguments))
    }

    /// Lowers an index into `items`. A constant one that is inside an array cannot fault.
    fn guard(&mut self, mut items: Lowered, index: &Expr) -> Result<[Lowered; 2]> {
        let index = self.expr(index)?;
        if index.constant {
            let (host, position) = (items.host, &index.host);
            let witness = self.witness(host.span());
            self.faults.push(quote!(#witness.index_can_fault(#position)));
            items.host = quote_spanned!(witness.span()=> #witness.is_behind(#host));
        } else {
            self.faults.push(quote!(true));
        }
        Ok([items, index])
    }

    /// The slice and the index, if `expr` is an item of captured memory, which is to be written.
    pub(super) fn shared_item(&mut self, expr: &Expr) -> Result<Option<[Lowered; 2]>> {
        match bare(expr) {
            Expr::Index(index) if let Some(variable) = self.outside(&index.expr) => {
                let slice = borrowed(self.capture(variable, &index.expr, true)?, index.expr.span());
                self.guard(slice, &index.index).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// `target = value`, or `target += value` and the like. Rust evaluates `value` first.
    pub(super) fn assign(
        &mut self,
        target: &Expr,
        operator: Option<Operator<'_>>,
        value: &Expr,
    ) -> Result<Lowered> {
        let Lowered { host, cpp, constant } = self.expr(value)?;
        if constant {
            return self.store(target, operator, Lowered { host, cpp, constant });
        }
        let name = hidden(&self.name("value"), value.span());
        let store = self.store(target, operator, Lowered::new(quote!(#name), cpp))?.host;
        Ok(Lowered::new(quote!({ let #name = #host; #store }), UNIT))
    }

    /// Stores a value that is already computed.
    fn store(
        &mut self,
        target: &Expr,
        operator: Option<Operator<'_>>,
        mut value: Lowered,
    ) -> Result<Lowered> {
        let at = target.span();
        let mut steps = TokenStream::new();
        if let Expr::Tuple(tuple) = bare(target) {
            let names: Vec<_> =
                tuple.elems.iter().map(|_| hidden(&self.name("part"), at)).collect();
            let whole = value.host;
            steps.extend(quote_spanned!(ours(at)=> let (#(#names,)*) = #whole;));
            for (i, (target, name)) in tuple.elems.iter().zip(names).enumerate() {
                let part = Lowered::new(quote!(#name), format!("{}.f{i}", value.cpp));
                let store = self.store(target, operator, part)?.host;
                steps.extend(quote!(#store;));
            }
        } else if let Expr::Infer(_) = bare(target) {
            // `_` takes any value, and keeps none.
        } else if let Some([slice, index]) = self.shared_item(target)? {
            let (name, position) = (hidden(&self.name("index"), at), index.host);
            steps.extend(quote!(let #name = #position;));
            let item = || {
                [
                    Lowered::new(slice.host.clone(), &slice.cpp),
                    Lowered::new(quote!(#name), &index.cpp),
                ]
            };
            if let Some((operator, at)) = operator {
                let old = self.attempt("index", at, &item());
                value = self.operate(operator, at, old, value);
            }
            let [slice, index] = item();
            steps.extend(self.attempt("store", at, &[slice, index, value]).host);
        } else {
            let Lowered { mut host, cpp, .. } = self.variable(target, &mut steps)?;
            if let Some((operator, at)) = operator {
                let name = hidden(&self.name("target"), at);
                steps.extend(quote!(let #name = &mut #host;));
                host = quote_spanned!(ours(at)=> *#name);
                value = self.operate(operator, at, Lowered::new(host.clone(), &cpp), value);
            }
            let mut new = value.host;
            if let Some(Local { witness: Some(witness), .. }) = self.local(target) {
                new = quote!(#witness.is(#new));
            }
            steps.extend(quote_spanned!(ours(at)=> #host = #new;));
            self.emit(format!("rust::assign({cpp}, {});", value.cpp));
        }
        Ok(Lowered::new(quote!({ #steps }), UNIT))
    }

    /// A local variable or a part of one, to be written. Its indices are evaluated in `steps`.
    fn variable(&mut self, expr: &Expr, steps: &mut TokenStream) -> Result<Lowered> {
        let at = ours(expr.span());
        match bare(expr) {
            _ if self.local(expr).is_some() => self.place(expr),
            Expr::Field(field) if self.outside(expr).is_none() => {
                let Lowered { host, cpp, .. } = self.variable(&field.base, steps)?;
                let (record, member) = (self.owner_of(field), &field.member);
                steps.extend(quote_spanned!(at=> #record.is_behind(&#host);));
                let cpp = format!("{cpp}.{}", field_name(member));
                Ok(Lowered::new(quote_spanned!(at=> #host.#member), cpp))
            }
            Expr::Index(index) if self.outside(&index.expr).is_none() => {
                let Lowered { host, cpp, .. } = self.variable(&index.expr, steps)?;
                let array = borrowed(Lowered::new(host.clone(), &cpp), index.expr.span());
                let arguments = self.guard(array, &index.index)?;
                let checked = self.attempt("position", index.span(), &arguments);
                let (name, position) = (hidden(&self.name("index"), at), checked.host);
                steps.extend(quote!(let #name = #position;));
                Ok(Lowered::new(quote!(#host[#name]), format!("{cpp}.items[{}]", checked.cpp)))
            }
            _ => refuse(
                expr,
                "a closure can assign to its own variables, and to whole items of device memory: \
                 write `slice[i] = item`, or return the value",
            ),
        }
    }
}

fn borrowed(Lowered { host, cpp, .. }: Lowered, at: Span) -> Lowered {
    Lowered::new(quote_spanned!(ours(at)=> &#host), cpp)
}
