//! Assignment, to the body's own variables and to captured memory.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Result, spanned::Spanned};

use super::{
    Lowered, Lowering, UNIT, bare, field_name, hidden, ours,
    place::{Local, borrowed},
    refuse,
};

/// An operator and where it was written.
type Operator<'a> = (&'a str, Span);

impl Lowering {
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
        if let (Expr::Tuple(tuple), None) = (bare(target), operator) {
            let names: Vec<_> =
                tuple.elems.iter().map(|_| hidden(&self.name("part"), at)).collect();
            let whole = value.host;
            steps.extend(quote_spanned!(ours(at)=> let (#(#names,)*) = #whole;));
            for (i, (target, name)) in tuple.elems.iter().zip(names).enumerate() {
                let part = Lowered::new(quote!(#name), format!("{}.f{i}", value.cpp));
                let store = self.store(target, None, part)?.host;
                steps.extend(quote!(#store;));
            }
        } else if let (Expr::Infer(_), None) = (bare(target), operator) {
            // `_` takes any value, and keeps none.
        } else if let Some(place) = self.shared_place(target)? {
            steps.extend(match operator {
                Some(operator) => self.update(place, operator, value).host,
                None => self.apply("store", at, &[place, value]).host,
            });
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

    /// `place += value` and the like in captured memory, as one indivisible step.
    fn update(&mut self, mut place: Lowered, (name, at): Operator<'_>, value: Lowered) -> Lowered {
        let (witness, host) = (self.witness(at), place.host);
        place.host = quote_spanned!(ours(at)=> #witness.is(#host));
        self.setup.extend(quote_spanned! {ours(at)=>
            ::anywarp::__private::rust::assert_indivisible(#witness);
        });
        let call = if matches!(name, "div" | "rem") { Self::attempt } else { Self::apply };
        call(self, &format!("{name}_assign"), at, &[place, value])
    }

    /// A pointer to `expr`, if it is an item of captured memory or a part of one, to be written.
    pub(super) fn shared_place(&mut self, expr: &Expr) -> Result<Option<Lowered>> {
        let at = expr.span();
        Ok(Some(match bare(expr) {
            Expr::Index(index) if let Some(variable) = self.outside(&index.expr) => {
                let slice = borrowed(self.capture(variable, &index.expr, true)?, index.expr.span());
                let position = self.expr(&index.index)?;
                self.faults.push(quote!(true));
                self.attempt("item_at", at, &[slice, position])
            }
            Expr::Index(index) if let Some(array) = self.shared_place(&index.expr)? => {
                let position = self.expr(&index.index)?;
                self.attempt("element_at", at, &[array, position])
            }
            Expr::Field(field) if let Some(whole) = self.shared_place(&field.base)? => {
                let (record, member, host) = (self.owner_of(field), &field.member, whole.host);
                let host = quote_spanned! {ours(at)=>
                    ::anywarp::__private::rust::field_at(#host, |__it| &#record.is_behind(__it).#member)
                };
                Lowered::new(host, format!("(&{}->{})", whole.cpp, field_name(member)))
            }
            _ => return Ok(None),
        }))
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
                "a closure can assign to its own variables, and to items of device memory: \
                 write `slice[i] = item`, or return the value",
            ),
        }
    }
}
