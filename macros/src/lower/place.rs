//! Variables, captures, fields and indexing.

use std::fmt::Write;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{Expr, ExprField, ExprIndex, Result, UnOp, spanned::Spanned};

use super::{Lowered, Lowering, bare, field_name, hidden, is_capitalised, ours, refuse};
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

impl Lowering {
    pub(super) fn local(&self, expr: &Expr) -> Option<&Local> {
        let Expr::Path(path) = bare(expr) else { return None };
        let name = self.names.of(path.path.get_ident()?);
        self.locals.iter().rev().find(|local| local.name == name)
    }

    /// The variable from outside that `expr` is, or is a field of, or goes through.
    pub(super) fn outside(&self, expr: &Expr) -> Option<Name> {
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

    pub(super) fn capture(
        &mut self,
        variable: Name,
        place: &Expr,
        written: bool,
    ) -> Result<Lowered> {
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
    pub(super) fn place(&mut self, expr: &Expr) -> Result<Lowered> {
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
    pub(super) fn guard(&mut self, mut items: Lowered, index: &Expr) -> Result<[Lowered; 2]> {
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
}

pub fn borrowed(Lowered { host, cpp, .. }: Lowered, at: Span) -> Lowered {
    Lowered::new(quote_spanned!(ours(at)=> &#host), cpp)
}
