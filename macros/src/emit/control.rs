//! Blocks, branches and loops.
//!
//! C++ has no expression that can hold statements. So a branch's value goes into a variable that is
//! declared before it, and every jump is a `goto` out of a scope.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Lifetime, Type};

use super::{Code, Emitter, UNIT, dead, through};
use crate::{
    ir::{Arm, Condition, Expr, Kind, Local, Pattern, Statement},
    tokens::{hidden, ours},
};

/// Where the branches of an expression meet.
struct End {
    label: String,
    /// The variable for their value, if it is wanted.
    result: Option<String>,
}

/// What patterns are matched with.
struct Subject {
    /// The host's statements that come first.
    steps: TokenStream,
    code: Code,
    witness: Ident,
}

impl Emitter<'_> {
    /// Any expression, whose value is kept only if it is `wanted`.
    fn tail(&mut self, expr: &Expr, wanted: bool) -> Code {
        match expr.kind {
            Kind::Block(..)
            | Kind::If(..)
            | Kind::Match(..)
            | Kind::Loop(..)
            | Kind::Counted(..) => self.control(expr, wanted),
            _ => self.value(expr),
        }
    }

    pub(super) fn control(&mut self, expr: &Expr, wanted: bool) -> Code {
        let at = expr.at;
        match &expr.kind {
            // Its C++ needs no scope of its own, because no two variables share a name.
            Kind::Block(None, statements, value) => self.scope(|this| {
                let statements: TokenStream =
                    statements.iter().map(|it| this.statement(it)).collect();
                let Code { host, cpp } = this.tail(value, wanted);
                let host = (!matches!(value.kind, Kind::Unit)).then_some(host);
                Code::new(quote_spanned!(ours(at)=> { #statements #host }), cpp)
            }),
            Kind::Block(Some(label), _, body) => {
                self.branches(at, wanted, Some(label), |this, end| {
                    let (label, body) = (lifetime(label), this.leave(end, body));
                    quote!(#label: { #body })
                })
            }
            Kind::Loop(label, body) => self.branches(at, wanted, Some(label), |this, _| {
                this.line("for (;;) {\n{");
                let body = this.tail(body, false).host;
                this.line(format!("}}\nnext{}:;\n}}", label.number));
                let label = lifetime(label);
                quote_spanned!(ours(at)=> #label: loop { #body })
            }),
            Kind::If(conditions, then, otherwise) => {
                self.branches(at, wanted, None, |this, end| {
                    let ((steps, test), then) = this.branch(|this, next| {
                        (this.conditions(conditions, next), this.leave(end, then))
                    });
                    let otherwise = this.leave(end, otherwise);
                    quote_spanned!(ours(at)=> { #steps if #test { #then } else { #otherwise } })
                })
            }
            Kind::Match(value, arms) => {
                self.branches(at, wanted, None, |this, end| this.arms(value, arms, end))
            }
            Kind::Break(label, value) => {
                let result = self.results[&label.number].clone();
                let value =
                    self.leave(&End { label: format!("end{}", label.number), result }, value);
                let label = lifetime(label);
                Code::new(quote_spanned!(ours(at)=> break #label (#value)), UNIT)
            }
            Kind::Continue(label) => {
                self.line(format!("goto next{};", label.number));
                let label = lifetime(label);
                Code::new(quote_spanned!(ours(at)=> continue #label), UNIT)
            }
            Kind::Return(value) => {
                let Code { host, cpp } = self.value(value);
                self.line(format!("return rust::done<Output>({cpp});"));
                Code::new(quote_spanned!(ours(at)=> return ::core::result::Result::Ok(#host)), UNIT)
            }
            Kind::Counted(limits, code) => {
                let [start, end] =
                    limits.each_ref().map(|limit| self.hole(at, quote!(constant(&(#limit)))));
                self.line(format!("*{start};{end}"));
                let code = self.tail(code, wanted);
                self.line("*");
                code
            }
            _ => unreachable!("`value` has the other kinds"),
        }
    }

    fn statement(&mut self, statement: &Statement) -> TokenStream {
        match statement {
            Statement::Expr(expr) => {
                let host = self.tail(expr, false).host;
                quote!(#host;)
            }
            Statement::Declare(local @ Local { name, number, is_mutable }, ty) => {
                let (witness, cpp_type) = self.typed(name.span());
                self.line(format!("{cpp_type} v{number}{{}};"));
                self.declared.insert(local.number, witness);
                let (mutability, ty) = (is_mutable.then(|| quote!(mut)), ty.iter());
                quote!(let #mutability #name #(: #ty)*;)
            }
            Statement::Let { pattern, ty, value, otherwise } => {
                self.bind_value(pattern, ty, value, otherwise)
            }
        }
    }

    fn bind_value(
        &mut self,
        pattern: &Pattern,
        ty: &Option<Type>,
        value: &Expr,
        otherwise: &Option<Expr>,
    ) -> TokenStream {
        let (written, annotation) = (&pattern.written, ty.iter());
        // Passing through a witness would cut short the life of a temporary that is borrowed.
        if pattern.is_variable() && !matches!(ty, Some(Type::Reference(_))) {
            let Code { host, cpp } = self.value(value);
            self.bind(pattern, &cpp, &hidden("unused", value.at));
            return quote!(let #written #(: #annotation)* = (#host););
        }
        let Subject { steps, mut code, witness } = match ty {
            Some(_) => self.subject_of_value(value),
            None => self.subject(value, pattern.shape.borrows()),
        };
        if let Some(Type::Reference(_)) = ty {
            let cpp_type = self.hole(value.at, quote!(name(#witness)));
            code.cpp = self.temporary(format!("rust::coerce<{cpp_type}>({})", code.cpp));
        }
        let found = self.matching(pattern, &code.cpp, &witness);
        let otherwise = otherwise.as_ref().map(|otherwise| {
            self.line(format!("if (!{}) {{", found.test));
            let host = self.tail(otherwise, false).host;
            self.line("}");
            quote!(else { #host })
        });
        self.declare(found);
        let host = code.host;
        quote!(#steps let #written #(: #annotation)* = (#host) #otherwise;)
    }

    /// A place stays one where a copy would mean something else: it may hold a `&mut`, or `borrows`.
    fn subject(&mut self, expr: &Expr, borrows: bool) -> Subject {
        let is_variable = std::iter::successors(Some(expr), |it| it.whole())
            .all(|it| matches!(it.kind, Kind::Local(_) | Kind::Field(..) | Kind::Deref(_)));
        let is_unsized = matches!(expr.kind, Kind::Slice(..));
        if !(is_variable || is_unsized || borrows && expr.is_place()) {
            return self.subject_of_value(expr);
        }
        let (mut place, witness) = (self.referent(expr, false), self.witness(expr.at));
        let host = &place.host;
        let tie = if is_unsized { quote!(is) } else { quote!(is_behind) };
        place.steps.extend(dead(&quote_spanned!(ours(expr.at)=> #witness.#tie(&#host);)));
        Subject { steps: place.steps, code: Code::new(place.host, place.cpp), witness }
    }

    fn subject_of_value(&mut self, expr: &Expr) -> Subject {
        let (Code { host, cpp }, witness) = (self.value(expr), self.witness(expr.at));
        let cpp = if cpp.starts_with('@') { self.temporary(cpp) } else { cpp };
        Subject {
            steps: TokenStream::new(),
            code: Code::new(through(&witness, &host), cpp),
            witness,
        }
    }

    /// Surrounds the branches that `emit` writes with their result and their end.
    fn branches(
        &mut self,
        at: Span,
        wanted: bool,
        label: Option<&Local>,
        emit: impl FnOnce(&mut Self, &End) -> TokenStream,
    ) -> Code {
        let name =
            label.map_or_else(|| self.name("joined"), |label| format!("end{}", label.number));
        let mut end = End { label: name, result: None };
        let witness = wanted.then(|| {
            let (witness, ty) = self.typed(at);
            end.result = Some(self.temporary(format!("{ty}{{}}")));
            witness
        });
        self.results.extend(label.map(|label| (label.number, end.result.clone())));
        self.line("{");
        let host = self.scope(|this| Code::new(emit(this, &end), UNIT)).host;
        self.line(format!("}}\n{}:;", end.label));
        let host = witness.map_or(host.clone(), |witness| through(&witness, &host));
        Code::new(host, end.result.unwrap_or_else(|| UNIT.to_owned()))
    }

    fn leave(&mut self, end: &End, value: &Expr) -> TokenStream {
        let Code { host, cpp } = self.scope(|this| this.tail(value, end.result.is_some()));
        if let (Some(result), true) = (&end.result, cpp != UNIT) {
            self.line(format!("rust::assign({result}, {cpp});"));
        }
        self.line(format!("goto {};", end.label));
        host
    }

    /// One branch, in a scope. `emit` gets the label to go to if the branch does not apply.
    fn branch<T>(&mut self, emit: impl FnOnce(&mut Self, &str) -> T) -> T {
        let next = self.name("otherwise");
        self.line("{");
        let host = emit(self, &next);
        self.line(format!("}}\n{next}:;"));
        host
    }

    /// Goes to the label `otherwise` unless all hold. Returns the host's steps, and its condition.
    fn conditions(
        &mut self,
        conditions: &[Condition],
        otherwise: &str,
    ) -> (TokenStream, TokenStream) {
        let (mut first_steps, mut links) = (TokenStream::new(), Vec::new());
        for condition in conditions {
            match condition {
                Condition::Holds(test) => {
                    let Code { host, cpp } = self.value(test);
                    self.line(format!("if (!rust::holds({cpp})) goto {otherwise};"));
                    links.push(quote_spanned!(ours(test.at)=> (#host)));
                }
                Condition::Matches(pattern, value) => {
                    let Subject { steps, code, witness } =
                        self.subject(value, pattern.shape.borrows());
                    self.try_pattern(pattern, &code.cpp, &witness, otherwise);
                    if links.is_empty() {
                        first_steps = steps;
                    } else if !steps.is_empty() {
                        links.push(quote!(({ #steps true })));
                    }
                    let (written, host) = (&pattern.written, code.host);
                    links.push(quote!(let #written = (#host)));
                }
            }
        }
        (first_steps, quote!(#(#links)&&*))
    }

    fn try_pattern(&mut self, pattern: &Pattern, value: &str, witness: &Ident, otherwise: &str) {
        let found = self.matching(pattern, value, witness);
        self.line(format!("if (!{}) goto {otherwise};", found.test));
        self.declare(found);
    }

    fn arms(&mut self, value: &Expr, arms: &[Arm], end: &End) -> TokenStream {
        let borrows = arms.iter().any(|arm| arm.pattern.shape.borrows());
        let Subject { steps, code: Code { host, cpp }, witness } = self.subject(value, borrows);
        let mut hosts = TokenStream::new();
        for Arm { pattern, guard, value } in arms {
            hosts.extend(self.branch(|this, otherwise| {
                this.try_pattern(pattern, &cpp, &witness, otherwise);
                let (steps, test) = this.conditions(guard, otherwise);
                let steps = (!steps.is_empty()).then(|| quote!(({ #steps true }) &&));
                let guard = (!guard.is_empty()).then(|| quote!(if #steps #test));
                let (written, value) = (&pattern.written, this.leave(end, value));
                quote!(#written #guard => #value,)
            }));
        }
        quote_spanned!(ours(value.at)=> { #steps match (#host) { #hosts } })
    }
}

fn lifetime(label: &Local) -> Lifetime {
    Lifetime { apostrophe: label.name.span(), ident: label.name.clone() }
}
