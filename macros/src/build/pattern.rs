//! Patterns.

use std::collections::HashMap;

use proc_macro2::Ident;
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Expr, Lit, Member, Pat, PatIdent, PatOr, RangeLimits, Result, parse_quote,
    spanned::Spanned,
    visit::{self, Visit},
};

use super::{Builder, Variable};
use crate::{
    ir::{Limit, Local, Pattern, Shape},
    prepare::Name,
    tokens::{bare, is_capitalised, ours, refuse},
};

/// The state of the walk through one pattern.
#[derive(Default)]
struct Walk {
    can_fail: bool,
    is_untyped: bool,
    has_guard: bool,
    /// Inside a `|`, the names that every case has. Rust has each case bind each variable, so any
    /// other name is a constant.
    in_every_case: Option<Vec<Ident>>,
    bound: HashMap<Name, Local>,
}

impl Builder<'_> {
    pub(super) fn irrefutable(&mut self, pattern: &Pat, is_untyped: bool) -> Result<Pattern> {
        let shape = self.shape(pattern, &mut Walk { is_untyped, ..Walk::default() })?;
        Ok(Pattern { written: quote!(#pattern), shape })
    }

    pub(super) fn refutable(
        &mut self,
        pattern: &Pat,
        is_untyped: bool,
        has_guard: bool,
    ) -> Result<Pattern> {
        let mut walk = Walk { can_fail: true, is_untyped, has_guard, ..Walk::default() };
        Ok(Pattern { written: quote!(#pattern), shape: self.shape(pattern, &mut walk)? })
    }

    /// Brings a new variable into scope.
    pub(super) fn bind(&mut self, binding: &PatIdent, is_untyped: bool) -> Local {
        let local = self.number(binding.ident.clone(), binding.mutability.is_some());
        let name = self.names.of(&binding.ident);
        self.variables.push(Variable { name, local: local.clone(), is_untyped });
        local
    }

    fn shape(&mut self, pattern: &Pat, walk: &mut Walk) -> Result<Shape> {
        let constant = |path: &dyn ToTokens| quote_spanned!(ours(path.span())=> const { #path });
        Ok(match pattern {
            Pat::Wild(_) | Pat::Rest(_) => Shape::Any,
            Pat::Paren(inner) => self.shape(&inner.pat, walk)?,
            Pat::Ident(PatIdent { ident, .. })
                if is_capitalised(ident)
                    || walk.in_every_case.as_ref().is_some_and(|names| !names.contains(ident)) =>
            {
                Shape::Constant(constant(ident))
            }
            Pat::Ident(binding) => self.binding(binding, walk)?,
            Pat::Path(path) => Shape::Constant(constant(path)),
            Pat::Lit(literal) => match &literal.lit {
                Lit::ByteStr(bytes) => {
                    let byte = |byte: u8| Shape::Compare("eq", Limit::Literal(parse_quote!(#byte)));
                    let front = bytes.value().into_iter().map(byte).collect();
                    Shape::Slice { front, rest: None, back: Vec::new() }
                }
                other => Shape::Compare("eq", number(other)?),
            },
            Pat::Range(range) => {
                let below =
                    if matches!(range.limits, RangeLimits::Closed(_)) { "le" } else { "lt" };
                let mut tests = Vec::new();
                for (comparison, limit) in [("ge", &range.start), (below, &range.end)] {
                    let limit = match limit.as_deref().map(bare) {
                        None => continue,
                        Some(Expr::Lit(literal)) => number(&literal.lit)?,
                        Some(path) => Limit::Constant(constant(path)),
                    };
                    tests.push(Shape::Compare(comparison, limit));
                }
                Shape::All(tests)
            }
            Pat::Or(or) => {
                let shared = in_every_case(or);
                if let (Some(name), true) = (shared.first(), walk.has_guard) {
                    return refuse(
                        name,
                        "with a guard, `|` cannot bind: write an arm for each case",
                    );
                }
                let outer = walk.in_every_case.replace(shared);
                let cases =
                    or.cases.iter().map(|case| self.shape(case, walk)).collect::<Result<_>>()?;
                walk.in_every_case = outer;
                Shape::Either(cases)
            }
            Pat::Reference(syn::PatReference { and_token, mutability, pat, .. }) => {
                Shape::Deref(quote!(#and_token #mutability), self.shape(pat, walk)?.into())
            }
            Pat::TupleStruct(it) => {
                Shape::Record(Some(it.path.clone()), self.positions(&it.elems, walk)?)
            }
            Pat::Tuple(tuple) => Shape::Record(None, self.positions(&tuple.elems, walk)?),
            Pat::Struct(record) => {
                let fields = record
                    .fields
                    .iter()
                    .map(|it| Ok((it.member.clone(), self.shape(&it.pat, walk)?)));
                Shape::Record(Some(record.path.clone()), fields.collect::<Result<_>>()?)
            }
            Pat::Slice(slice) => {
                let shapes = slice.elems.iter().map(|element| self.shape(element, walk));
                let mut front = shapes.collect::<Result<Vec<_>>>()?;
                let rest = slice.elems.iter().position(is_rest);
                let back = front.split_off(rest.map_or(front.len(), |at| at + 1));
                Shape::Slice { rest: rest.and_then(|_| front.pop()).map(Box::new), front, back }
            }
            _ => return refuse(pattern, "`op!` does not know this pattern: write an `if`"),
        })
    }

    fn binding(&mut self, binding: &PatIdent, walk: &mut Walk) -> Result<Shape> {
        let (name, is_untyped) = (self.names.of(&binding.ident), walk.is_untyped);
        let local =
            walk.bound.entry(name).or_insert_with(|| self.bind(binding, is_untyped)).clone();
        let PatIdent { by_ref, mutability, subpat, .. } = binding;
        let is_lone = by_ref.is_none() && mutability.is_none() && subpat.is_none();
        if is_lone && walk.can_fail && walk.in_every_case.is_none() {
            return Ok(Shape::Name(local));
        }
        let inner = subpat.as_ref().map_or(Ok(Shape::Any), |(_, inner)| self.shape(inner, walk))?;
        Ok(Shape::Bind { local, by_reference: by_ref.is_some(), inner: inner.into() })
    }

    /// A macro does not know how many fields there are, so it cannot count from the last.
    fn positions<'a>(
        &mut self,
        patterns: impl IntoIterator<Item = &'a Pat>,
        walk: &mut Walk,
    ) -> Result<Vec<(Member, Shape)>> {
        let mut patterns: Vec<&Pat> = patterns.into_iter().collect();
        patterns.pop_if(|last| is_rest(last));
        if let Some(rest) = patterns.iter().find(|pattern| is_rest(pattern)) {
            return refuse(rest, "`..` must come last here: write `_` for each part");
        }
        let fields = patterns.into_iter().enumerate();
        fields.map(|(i, pattern)| Ok((Member::from(i), self.shape(pattern, walk)?))).collect()
    }
}

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

fn number(literal: &Lit) -> Result<Limit> {
    match literal {
        Lit::Bool(_) | Lit::Byte(_) | Lit::Int(_) | Lit::Float(_) => {
            Ok(Limit::Literal(literal.clone()))
        }
        _ => refuse(
            literal,
            "there is no text on a device: use bytes, such as `b'a'` or `b\"text\"`",
        ),
    }
}

fn in_every_case(or: &PatOr) -> Vec<Ident> {
    struct LoneNames(Vec<Ident>);
    impl Visit<'_> for LoneNames {
        fn visit_pat_ident(&mut self, pattern: &PatIdent) {
            self.0.push(pattern.ident.clone());
            visit::visit_pat_ident(self, pattern);
        }
    }
    let names_in = |case| {
        let mut names = LoneNames(Vec::new());
        names.visit_pat(case);
        names.0
    };
    let cases: Vec<_> = or.cases.iter().map(names_in).collect();
    let is_everywhere =
        |name: &&Ident| !is_capitalised(name) && cases.iter().all(|it| it.contains(name));
    cases[0].iter().filter(is_everywhere).cloned().collect()
}
