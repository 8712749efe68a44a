//! Patterns, in C++. As in Rust, a pattern sees through references, and then binds by reference.

use proc_macro2::{Ident, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Lit, Member, Path, spanned::Spanned};

use super::{Emitter, expr::field, span_of};
use crate::{
    ir::{Limit, Local, Pattern, Shape},
    tokens::ours,
};

/// A C++ condition that holds if a value matches, and then the value of each variable.
pub struct Found {
    pub test: String,
    bindings: Vec<(usize, String)>,
}

/// The part of a value that the walk has reached.
#[derive(Clone)]
struct Part {
    cpp: String,
    /// The parts around it. It is bound by reference if one of them is a reference.
    around: String,
    /// The witness of the whole value, and the pattern for each step from there, which binds `__part`.
    whole: Ident,
    steps: Vec<TokenStream>,
}

impl Part {
    fn inner(&self, cpp: String, step: TokenStream) -> Self {
        let (around, steps) =
            (format!("{}, {}", self.around, self.cpp), self.steps.iter().cloned());
        Self { cpp, around, whole: self.whole.clone(), steps: steps.chain([step]).collect() }
    }

    fn bound(&self) -> String {
        if self.around.is_empty() {
            self.cpp.clone()
        } else {
            format!("rust::bind({}{})", self.cpp, self.around)
        }
    }
}

impl Emitter<'_> {
    /// Binds the variables of a pattern that cannot fail.
    pub(super) fn bind(&mut self, pattern: &Pattern, value: &str, witness: &Ident) {
        let found = self.matching(pattern, value, witness);
        self.declare(found);
    }

    pub(super) fn declare(&mut self, found: Found) {
        for (number, value) in found.bindings {
            self.line(format!("auto v{number} = {value};"));
        }
    }

    /// `witness` has the type of `value`.
    pub(super) fn matching(&mut self, pattern: &Pattern, value: &str, witness: &Ident) -> Found {
        let part = Part {
            cpp: value.to_owned(),
            around: String::new(),
            whole: witness.clone(),
            steps: Vec::new(),
        };
        let mut bindings = Vec::new();
        Found { test: self.test(&pattern.shape, &part, &mut bindings), bindings }
    }

    /// The C++ name of the struct or the variant that `path` stands for. Only rustc knows which.
    pub(super) fn variant(&mut self, path: &Path, witness: &Ident) -> String {
        let at = path.span();
        let probe =
            quote_spanned!(ours(at)=> |__value| match __value { #path { .. } => true, _ => false });
        self.hole(at, quote!(variant(#witness, #probe)))
    }

    /// A witness of the type of `part`, but for references.
    fn witness_of(&mut self, part: &Part) -> Ident {
        let (whole, at) = (&part.whole, part.whole.span());
        if part.steps.is_empty() {
            return whole.clone();
        }
        let (witness, steps) = (self.witness(at), &part.steps);
        self.checks.extend(quote! {
            let __part = anywarp::__private::value_of(#whole);
            #(let #steps = __part else { anywarp::__private::never() };)*
            #witness.is(__part);
        });
        witness
    }

    fn test(&mut self, shape: &Shape, part: &Part, bindings: &mut Vec<(usize, String)>) -> String {
        let peeled = format!("rust::peel({})", part.cpp);
        match shape {
            Shape::Any => "true".to_owned(),
            Shape::Bind { local, by_reference, inner } => {
                let value = if *by_reference {
                    format!("rust::borrow({})", part.cpp)
                } else {
                    part.bound()
                };
                bindings.push((local.number, value));
                self.test(inner, part, bindings)
            }
            Shape::Name(local) => {
                let meaning = self.meaning(local, part);
                bindings.push((local.number, format!("rust::named({}, {meaning})", part.bound())));
                format!("rust::fits({}, {meaning})", part.cpp)
            }
            Shape::Constant(value) => {
                format!("rust::eq({peeled}, rust::peel({}))", self.constant(value, part))
            }
            Shape::Compare(name, Limit::Constant(it)) => {
                format!("rust::{name}({peeled}, {})", self.constant(it, part))
            }
            Shape::Compare(name, Limit::Literal(it)) => {
                format!("rust::{name}({peeled}, {})", like(&peeled, it))
            }
            Shape::All(shapes) => {
                all(shapes.iter().map(|shape| self.test(shape, part, bindings)).collect())
            }
            Shape::Either(cases) => self.either(cases, part, bindings),
            Shape::Deref(reference, inner) => {
                let referent =
                    part.inner(format!("(*{})", part.cpp), quote!(#reference ref __part));
                self.test(inner, &Part { around: String::new(), ..referent }, bindings)
            }
            Shape::Present(inner) => {
                let value = part
                    .inner(format!("{peeled}.value"), quote!(::core::option::Option::Some(__part)));
                all(vec![format!("{peeled}.present"), self.test(inner, &value, bindings)])
            }
            Shape::Record(path, fields) => {
                let variant = path.as_ref().map(|path| {
                    let witness = self.witness_of(part);
                    self.variant(path, &witness)
                });
                let mut tests =
                    Vec::from_iter(variant.iter().map(|it| format!("{it}::matches({peeled})")));
                for (i, (member, inner)) in fields.iter().enumerate() {
                    let value = part
                        .inner(field(variant.as_deref(), &peeled, member), step(path, member, i));
                    tests.push(self.test(inner, &value, bindings));
                }
                all(tests)
            }
            Shape::Slice { front, rest, back } => {
                let (witness, length) = (self.witness_of(part), format!("rust::length({peeled})"));
                let least = self.hole(witness.span(), {
                    let count = front.len() + back.len();
                    quote!(elements(#witness, #count))
                });
                let mut tests =
                    vec![format!("{length} {} {least}", if rest.is_some() { ">=" } else { "==" })];
                let indices = (0..front.len()).map(|i| i.to_string());
                let indices =
                    indices.chain((1..=back.len()).rev().map(|i| format!("{length} - {i}")));
                for (inner, index) in front.iter().chain(back).zip(indices) {
                    let element =
                        part.inner(format!("{peeled}.items[{index}]"), quote!([__part, ..]));
                    tests.push(self.test(inner, &element, bindings));
                }
                if let Some(rest) = rest {
                    let middle = format!("rust::middle<{}, {}>({peeled})", front.len(), back.len());
                    tests.push(self.test(rest, &part.inner(middle, quote!(__part)), bindings));
                }
                all(tests)
            }
        }
    }

    /// Each variable comes from the first case that matches.
    fn either(
        &mut self,
        cases: &[Shape],
        part: &Part,
        bindings: &mut Vec<(usize, String)>,
    ) -> String {
        let found = cases.iter().map(|case| {
            let mut bindings = Vec::new();
            Found { test: self.test(case, part, &mut bindings), bindings }
        });
        let found: Vec<Found> = found.collect();
        let (last, earlier) = found.split_last().expect("`|` has cases");
        for (number, value) in &last.bindings {
            let choices = earlier.iter().flat_map(|case| {
                let binding = case.bindings.iter().find(|binding| binding.0 == *number);
                binding.map(|(_, value)| format!("{} ? {value} : ", case.test))
            });
            bindings.push((*number, format!("({}{value})", choices.collect::<String>())));
        }
        format!("({})", found.iter().map(|case| &*case.test).collect::<Vec<_>>().join(" || "))
    }

    fn constant(&mut self, value: &TokenStream, part: &Part) -> String {
        let witness = self.witness_of(part);
        self.hole(span_of(value), quote!(like(#witness, #value)))
    }

    /// A hole for a lone name, which is a constant's or a new variable's.
    fn meaning(&mut self, Local { name, .. }: &Local, part: &Part) -> String {
        let witness = self.witness_of(part);
        // None of the user's tokens is inside the `unsafe` block.
        let meaning = quote_spanned!(ours(name.span())=> {
            #[allow(unused_variables)]
            let __probe = || match anywarp::__private::value_of(#witness) {
                #name => ::core::option::Option::Some(move || #name),
                _ => ::core::option::Option::None,
            };
            unsafe { anywarp::__private::constant_of(__probe) }
        });
        self.hole(name.span(), quote!(meaning(#meaning)))
    }
}

/// A pattern that binds one field.
fn step(path: &Option<Path>, member: &Member, position: usize) -> TokenStream {
    let skipped = std::iter::repeat_n(quote!(_), position);
    path.as_ref()
        .map_or(quote!((#(#skipped,)* __part, ..)), |path| quote!(#path { #member: __part, .. }))
}

fn all(mut tests: Vec<String>) -> String {
    tests.retain(|test| test != "true");
    if tests.is_empty() { "true".to_owned() } else { format!("({})", tests.join(" && ")) }
}

/// A literal in C++, with the type of `value`. rustc refuses one that does not parse.
fn like(value: &str, literal: &Lit) -> String {
    let float = |digits: &str| {
        let (single, double) =
            (digits.parse().map_or(0, f32::to_bits), digits.parse().map_or(0, f64::to_bits));
        format!("rust::float_like({value}, {single}u, {double}ull)")
    };
    let bits = match literal {
        Lit::Bool(truth) => return format!("Bool({})", truth.value),
        Lit::Float(number) => return float(number.base10_digits()),
        Lit::Int(number) if number.suffix().starts_with('f') => {
            return float(number.base10_digits());
        }
        Lit::Int(it) => {
            it.base10_parse().or_else(|_| it.base10_parse().map(i128::cast_unsigned)).unwrap_or(0)
        }
        Lit::Byte(byte) => byte.value().into(),
        _ => unreachable!("`build` refuses the others"),
    };
    format!("rust::like({value}, {}ull, {}ull)", (bits >> 64) as u64, bits as u64)
}
