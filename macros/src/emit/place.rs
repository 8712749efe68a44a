//! Places. Each is a place on both sides, so only the part that is used is loaded, and rustc
//! decides how a method borrows its receiver.

use std::fmt::Write;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::Member;

use super::{Code, Emitter, UNIT, call::builtin, dead, through};
use crate::{
    ir::{Access, Expr, Kind},
    tokens::{field_name, hidden, method_of, on_device, ours},
};

pub struct Place {
    /// The host's statements that come before any use: they evaluate and check the indices.
    pub steps: TokenStream,
    pub host: TokenStream,
    pub cpp: String,
    pub memory: Memory,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Plain,
    /// Inside an item of a slice, whose bytes may not be valid.
    Indexed,
    /// Captured memory that the operator writes, and so its threads share.
    SharedSlice,
    /// An item of that, or a part of one. The host sees a `Shared`.
    SharedItem,
}

impl Place {
    fn of(Code { host, cpp }: Code) -> Self {
        Self { steps: TokenStream::new(), host, cpp, memory: Memory::Plain }
    }

    /// The host's `expr`, which uses this place.
    pub fn used_in(&self, expr: TokenStream) -> TokenStream {
        let steps = &self.steps;
        if steps.is_empty() { expr } else { quote!(({ #steps #expr })) }
    }

    pub fn borrowed(&self, at: Span) -> Code {
        let host = &self.host;
        Code::new(quote_spanned!(ours(at)=> &#host), &self.cpp)
    }
}

impl Emitter<'_> {
    /// The pattern that names the captures on the host, and the statements that do so in C++.
    pub(super) fn views(&self) -> (TokenStream, String) {
        let (mut host, mut cpp) = (quote!(()), String::new());
        for number in (0..self.captures.len()).rev() {
            let (name, path) =
                (hidden(&format!("c{number}"), Span::call_site()), ".rest".repeat(number));
            host = quote!((#name, #host));
            let _ = writeln!(cpp, "const auto& c{number} = captures{path}.first.view();");
        }
        (host, cpp)
    }

    /// `expr`, with no copy made if it is a place.
    pub(super) fn place(&mut self, expr: &Expr) -> Place {
        let at = expr.at;
        match &expr.kind {
            Kind::Local(it) => {
                Place::of(Code::new(it.name.to_token_stream(), format!("v{}", it.number)))
            }
            Kind::Capture(number) => {
                let name = format!("c{number}");
                let is_written = self.captures[*number].access == Access::Write;
                let memory = if is_written { Memory::SharedSlice } else { Memory::Plain };
                Place {
                    memory,
                    ..Place::of(Code::new(hidden(&name, at).into_token_stream(), name))
                }
            }
            Kind::Constant(value) => {
                let (witness, name) = (self.witness(at), self.name("k"));
                let table = self.hole(at, quote!(table(&#witness.is(#value))));
                let _ = writeln!(self.prologue, "auto&& {name} = {table};");
                // In C++ it may last only as long as the body.
                let (tied, anchor) = (super::tied(&witness), hidden("anchor", at));
                Place::of(Code::new(
                    quote_spanned!(ours(at)=> (*#tied.lasting(&#value, &#anchor))),
                    name,
                ))
            }
            Kind::Field(whole, member) => {
                let whole = self.whole(whole);
                self.field(whole, member, at)
            }
            Kind::Deref(reference) if reference.is_place() => deref(self.whole(reference), at),
            Kind::Deref(reference) => {
                let Place { host, cpp, .. } = self.place(reference);
                let host = quote_spanned!(ours(at)=> (*anywarp::__private::reference(#host)));
                Place::of(Code::new(host, format!("(*{cpp})")))
            }
            Kind::Index(items, index, is_number) => {
                let (mut items, index) = (self.items(items), self.value(index));
                let check = builtin("position", at);
                let check =
                    if *is_number { quote_spanned!(ours(at)=> #check::<_, usize>) } else { check };
                let position = self.call(check, at, vec![items.borrowed(at), index]);
                let (name, host, checked) =
                    (hidden(&self.name("index"), at), &items.host, position.host);
                items.steps.extend(quote!(let #name = #checked;));
                let is_shared = matches!(items.memory, Memory::SharedSlice | Memory::SharedItem);
                Place {
                    host: quote_spanned!(ours(at)=> #host[::core::clone::Clone::clone(&#name)]),
                    cpp: format!("rust::element(rust::peel({}), {})", items.cpp, position.cpp),
                    memory: if is_shared { Memory::SharedItem } else { Memory::Indexed },
                    steps: items.steps,
                }
            }
            Kind::Slice(items, limits, is_closed) => self.slice(items, limits, *is_closed, at),
            _ => {
                // A method may write to it, so it must be no variable.
                let Code { host, cpp } = self.value(expr);
                Place::of(Code::new(
                    host,
                    if cpp.starts_with('t') { cpp } else { self.temporary(cpp) },
                ))
            }
        }
    }

    /// A place that the host can name more than once.
    fn whole(&mut self, expr: &Expr) -> Place {
        if let Kind::Deref(reference) = &expr.kind {
            return deref(self.whole(reference), expr.at);
        }
        let mut place = self.place(expr);
        if !expr.is_place() {
            let (name, host) = (hidden(&self.name("whole"), expr.at), &place.host);
            self.temporaries.extend(quote_spanned!(ours(expr.at)=> let mut #name;));
            place.steps = quote_spanned!(ours(expr.at)=> #name = #host;);
            place.host = name.into_token_stream();
        }
        place
    }

    fn items(&mut self, expr: &Expr) -> Place {
        let mut items = self.whole(expr);
        if items.memory == Memory::SharedItem {
            let array = &items.host;
            items.host =
                quote_spanned!(ours(expr.at)=> (*anywarp::__private::rust::elements(&#array)));
        }
        items
    }

    /// The field must be the value's own, and not one that a user's `Deref` leads to.
    fn field(
        &mut self,
        Place { mut steps, host, cpp, memory }: Place,
        member: &Member,
        at: Span,
    ) -> Place {
        let check = |whole: TokenStream| {
            dead(&quote_spanned!(ours(at)=> let _ = anywarp::__private::fields_of(#whole).#member;))
        };
        let host = if memory == Memory::SharedItem {
            let check = check(quote_spanned!(ours(at)=> __it));
            quote_spanned!(ours(at)=> (*anywarp::__private::rust::field(&#host, |__it| { #check &__it.#member })))
        } else {
            steps.extend(check(quote_spanned!(ours(at)=> &#host)));
            quote_spanned!(ours(at)=> #host.#member)
        };
        Place { steps, host, cpp: format!("rust::peel({cpp}).{}", field_name(member)), memory }
    }

    fn slice(
        &mut self,
        items: &Expr,
        [start, end]: &[Option<Box<Expr>>; 2],
        is_closed: bool,
        at: Span,
    ) -> Place {
        let mut items = self.items(items);
        let start =
            start.as_ref().map_or(Code::new(quote!(0), "u64(0)"), |start| self.value(start));
        let end = match end {
            Some(end) => self.value(end),
            None => self.call(builtin("length", at), at, vec![items.borrowed(at)]),
        };
        // The limits come first, since they may use the items.
        let [first, last, name] =
            ["start", "end", "range"].map(|stem| hidden(&self.name(stem), at));
        let (start_host, end_host) = (&start.host, &end.host);
        items.steps.extend(quote!(let (#first, #last) = (#start_host, #end_host);));
        let arguments = vec![
            items.borrowed(at),
            Code::new(quote!(#first), start.cpp),
            Code::new(quote!(#last), end.cpp),
        ];
        let range = self.call(
            builtin(if is_closed { "closed_within" } else { "within" }, at),
            at,
            arguments,
        );
        let (host, checked) = (&items.host, range.host);
        items.steps.extend(quote!(let #name = #checked;));
        Place {
            host: quote_spanned!(ours(at)=> #host[#name.start..#name.end]),
            cpp: self.temporary(format!("rust::element(rust::peel({}), {})", items.cpp, range.cpp)),
            memory: if matches!(items.memory, Memory::Plain | Memory::Indexed) {
                Memory::Plain
            } else {
                Memory::SharedSlice
            },
            steps: items.steps,
        }
    }

    /// The value that a place has now.
    pub(super) fn read(&mut self, expr: &Expr) -> Code {
        let place = self.place(expr);
        self.load(place, expr)
    }

    fn load(&mut self, place: Place, expr: &Expr) -> Code {
        let (host, at) = (&place.host, expr.at);
        let value = match place.memory {
            Memory::SharedItem => {
                self.call(builtin("load_shared", at), at, vec![place.borrowed(at)])
            }
            Memory::Indexed => Code::new(
                quote_spanned!(ours(at)=> anywarp::__private::load(&#host)),
                self.temporary(&place.cpp),
            ),
            _ => match &expr.kind {
                Kind::Local(local) if !local.is_mutable => Code::new(host.clone(), &place.cpp),
                Kind::Capture(_) => Code::new(host.clone(), &place.cpp),
                _ => Code::new(host.clone(), self.temporary(&place.cpp)),
            },
        };
        Code::new(place.used_in(value.host), value.cpp)
    }

    /// A place that a reference may be made to. Other threads may write a shared item, so that is
    /// copied, unless it `is_for_atomics`.
    pub(super) fn referent(&mut self, expr: &Expr, is_for_atomics: bool) -> Place {
        let mut place = self.place(expr);
        match place.memory {
            Memory::SharedItem if !is_for_atomics => return Place::of(self.load(place, expr)),
            Memory::Indexed => {
                let check = self
                    .call(builtin("check_valid", expr.at), expr.at, vec![place.borrowed(expr.at)])
                    .host;
                place.steps.extend(quote!(#check;));
            }
            _ => {}
        }
        place
    }

    pub(super) fn borrow(&mut self, expr: &Expr, is_mutable: bool, at: Span) -> Code {
        let place = self.referent(expr, is_mutable);
        let is_shared = matches!(place.memory, Memory::SharedSlice | Memory::SharedItem);
        if is_shared && matches!(expr.kind, Kind::Capture(_)) {
            return Code::new(place.host, place.cpp);
        }
        let (host, mutability) = (&place.host, (is_mutable && !is_shared).then(|| quote!(mut)));
        let cpp = self.temporary(format!("rust::borrow({})", place.cpp));
        Code::new(place.used_in(quote_spanned!(ours(at)=> &#mutability #host)), cpp)
    }

    /// Rust evaluates `value` first. In shared memory, `+=` and the like are one indivisible step.
    pub(super) fn assign(
        &mut self,
        target: &Expr,
        operator: Option<&str>,
        value: &Expr,
        at: Span,
    ) -> Code {
        let (mut value, mut steps) = (self.value(value), TokenStream::new());
        let place = self.place(target);
        if operator.is_some() || !place.steps.is_empty() {
            let (name, host) = (hidden(&self.name("value"), at), value.host);
            steps.extend(quote!(let #name = #host;));
            value.host = name.into_token_stream();
        }
        let (host, operator) = (&place.host, operator.map(|name| format!("{name}Assign")));
        let store = match (place.memory, operator) {
            (Memory::SharedItem, operator) => {
                let name =
                    operator.map_or("store".to_owned(), |name| method_of(&name, at).to_string());
                self.call(builtin(&name, at), at, vec![place.borrowed(at), value]).host
            }
            (_, Some(operator)) => {
                let (owner, method) =
                    (syn::Ident::new(&operator, ours(at)), on_device(&method_of(&operator, at)));
                let target = Code::new(quote_spanned!(ours(at)=> &mut #host), &place.cpp);
                self.call(
                    quote_spanned!(ours(at)=> anywarp::on_device::#owner::#method),
                    at,
                    vec![target, value],
                )
                .host
            }
            (_, None) => {
                self.line(format!("rust::assign({}, {});", place.cpp, value.cpp));
                let witness = if let Kind::Local(it) = &target.kind {
                    self.declared.get(&it.number)
                } else {
                    None
                };
                let new =
                    witness.map_or(value.host.clone(), |witness| through(witness, &value.host));
                quote_spanned!(ours(at)=> #host = #new)
            }
        };
        let store = place.used_in(store);
        Code::new(quote!({ #steps #store; }), UNIT)
    }
}

/// `*reference`, which must not go through a user's `Deref`.
fn deref(Place { mut steps, host, cpp, .. }: Place, at: Span) -> Place {
    steps.extend(dead(&quote_spanned!(ours(at)=> anywarp::__private::is_reference(&#host);)));
    Place {
        steps,
        ..Place::of(Code::new(quote_spanned!(ours(at)=> (*#host)), format!("(*{cpp})")))
    }
}
