//! Patterns. The host keeps them as they are, so rustc checks that they cover every case.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::{
    Expr, Lit, Member, Pat, PatIdent, PatRange, RangeLimits, Result,
    spanned::Spanned,
    visit::{self, Visit},
};

use super::{Lowering, bare, field_name, is_capitalised, ours, place::Local, refuse};

/// A value that patterns may fail to match.
pub struct Scrutinee {
    pub host: TokenStream,
    pub cpp: String,
    witness: Ident,
}

/// The state of the walk through one pattern.
#[derive(Default)]
struct Walk<'a> {
    /// The whole pattern and the witness of what it is matched with, if it can fail.
    refutable: Option<(&'a Pat, &'a Ident)>,
    /// The variables that it binds, each with its C++ value.
    bindings: Vec<(&'a PatIdent, String)>,
    /// Whether the walk is inside a `|`, where nothing is bound.
    in_alternative: bool,
}

impl Lowering {
    pub(super) fn scrutinee(&mut self, expr: &Expr) -> Result<Scrutinee> {
        let (value, witness) = (self.expr(expr)?, self.witness(expr.span()));
        let host = value.host;
        let host = quote_spanned!(witness.span()=> #witness.is(#host));
        Ok(Scrutinee { host, cpp: value.cpp, witness })
    }

    /// Binds the variables of a pattern that cannot fail to the parts of `value`.
    pub(super) fn pattern(&mut self, pattern: &Pat, value: &str) -> Result<()> {
        let mut walk = Walk::default();
        self.test(pattern, value, &mut walk)?;
        self.bind(walk);
        Ok(())
    }

    /// Binds the variables of `pattern` to the parts of `value`, and returns a C++ condition that
    /// holds if it matches. C++ can bind first, because even a `None` has a `value`.
    pub(super) fn refutable(&mut self, pattern: &Pat, value: &Scrutinee) -> Result<String> {
        let untyped = if let Pat::Type(typed) = pattern { &typed.pat } else { pattern };
        let mut walk = Walk { refutable: Some((untyped, &value.witness)), ..Walk::default() };
        let test = self.test(untyped, &value.cpp, &mut walk)?;
        self.bind(walk);
        Ok(test)
    }

    /// Binds the variables of `pattern` to the parts of `value`, or goes to the label `otherwise`.
    pub(super) fn try_pattern(
        &mut self,
        pattern: &Pat,
        value: &Scrutinee,
        otherwise: &str,
    ) -> Result<()> {
        let test = self.refutable(pattern, value)?;
        self.emit(format!("if (!{test}) goto {otherwise};"));
        Ok(())
    }

    fn bind(&mut self, walk: Walk<'_>) {
        for (binding, value) in walk.bindings {
            let cpp = self.name("v");
            self.emit(format!("auto {cpp} = {value};"));
            let (name, mutable) = (self.names.of(&binding.ident), binding.mutability.is_some());
            self.locals.push(Local { name, cpp, mutable, witness: None });
        }
    }

    /// A hole for a lone name in `pattern`. Only rustc knows whether a constant has that name.
    fn pattern_name(&mut self, name: &Ident, (pattern, matched): (&Pat, &Ident)) -> String {
        // None of the user's tokens is inside the `unsafe` block.
        self.hole(quote_spanned!(ours(name.span())=> {
            #[allow(unused_variables, unused_mut)]
            let __probe = |__value| match #matched.is(__value) {
                #pattern => ::core::option::Option::Some(move || #name),
                _ => ::core::option::Option::None,
            };
            unsafe { ::anywarp::__private::PatternName::of(__probe) }
        }))
    }

    /// A C++ condition that holds if `value` matches.
    fn test<'a>(&mut self, pattern: &'a Pat, value: &str, walk: &mut Walk<'a>) -> Result<String> {
        let field = |i: usize| format!("{value}.{}", field_name(&Member::from(i)));
        let mut tests = Vec::new();
        let parts: Vec<(&Pat, String)> = match pattern {
            Pat::Wild(_) => Vec::new(),
            Pat::Paren(inner) => vec![(&inner.pat, value.to_owned())],
            Pat::Type(typed) => vec![(&typed.pat, value.to_owned())],
            Pat::Ident(name) if name.ident == "None" => return Ok(format!("(!{value}.present)")),
            Pat::Path(path) if is_of_option(&path.path, "None") => {
                return Ok(format!("(!{value}.present)"));
            }
            Pat::Ident(name) if is_capitalised(&name.ident) || walk.in_alternative => {
                return Ok(self.equals_constant(&name.ident, value));
            }
            Pat::Ident(name @ PatIdent { by_ref: None, mutability: None, subpat: None, .. })
                if let Some(refutable) = walk.refutable =>
            {
                let hole = self.pattern_name(&name.ident, refutable);
                walk.bindings.push((name, format!("rust::named({value}, {hole})")));
                return Ok(format!("rust::fits({value}, {hole})"));
            }
            Pat::Ident(name) if name.by_ref.is_none() => {
                walk.bindings.push((name, value.to_owned()));
                name.subpat.iter().map(|(_, inner)| (&**inner, value.to_owned())).collect()
            }
            Pat::Path(path) => return Ok(self.equals_constant(path, value)),
            Pat::Lit(literal) => {
                return Ok(format!("rust::eq({value}, {})", like(value, &literal.lit)?));
            }
            Pat::Range(range) => return self.within(range, value),
            Pat::Or(or) => {
                if let Some(name) = in_every_case(or) {
                    return refuse(name, "a pattern with `|` cannot bind: write an arm for each");
                }
                let mut walk = Walk { in_alternative: true, ..Walk::default() };
                let cases = or.cases.iter().map(|case| self.test(case, value, &mut walk));
                let cases = cases.collect::<Result<Vec<_>>>()?;
                return Ok(format!("({})", cases.join(" || ")));
            }
            Pat::TupleStruct(some) if is_of_option(&some.path, "Some") => {
                tests.push(format!("{value}.present"));
                positions(&some.elems, |_| format!("{value}.value"))?
            }
            Pat::TupleStruct(tuple) => positions(&tuple.elems, field)?,
            Pat::Tuple(tuple) => positions(&tuple.elems, field)?,
            Pat::Slice(array) => positions(&array.elems, |i| format!("{value}.items[{i}]"))?,
            Pat::Struct(record) => (record.fields.iter())
                .map(|field| (&*field.pat, format!("{value}.{}", field_name(&field.member))))
                .collect(),
            Pat::Ident(_) | Pat::Reference(_) => {
                return refuse(pattern, "there are no references on a device: bind the value");
            }
            _ => return refuse(pattern, "`op!` does not know this pattern: write an `if`"),
        };
        for (pattern, value) in parts {
            tests.push(self.test(pattern, &value, walk)?);
        }
        Ok(all(tests))
    }

    fn equals_constant(&mut self, path: impl ToTokens, value: &str) -> String {
        format!("rust::eq({value}, {})", self.constant(path))
    }

    fn within(&mut self, range: &PatRange, value: &str) -> Result<String> {
        let below = if matches!(range.limits, RangeLimits::Closed(_)) { "le" } else { "lt" };
        let mut tests = Vec::new();
        for (comparison, limit) in [("ge", &range.start), (below, &range.end)] {
            let limit = match limit.as_deref().map(bare) {
                None => continue,
                Some(Expr::Lit(literal)) => like(value, &literal.lit)?,
                Some(constant) => self.constant(constant),
            };
            tests.push(format!("rust::{comparison}({value}, {limit})"));
        }
        Ok(all(tests))
    }
}

/// Whether `path` is `variant`, alone or after `Option`.
fn is_of_option(path: &syn::Path, variant: &str) -> bool {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    names.next().is_some_and(|name| name == variant) && names.next().is_none_or(|it| it == "Option")
}

/// A name that can be a variable of `or`. Rust has every case bind it, so any other is a constant.
fn in_every_case(or: &syn::PatOr) -> Option<&Ident> {
    struct LoneNames<'a>(Vec<&'a Ident>);
    impl<'a> Visit<'a> for LoneNames<'a> {
        fn visit_pat_ident(&mut self, pattern: &'a PatIdent) {
            self.0.push(&pattern.ident);
            visit::visit_pat_ident(self, pattern);
        }
    }
    let names_in = |case| {
        let mut names = LoneNames(Vec::new());
        names.visit_pat(case);
        names.0
    };
    let cases: Vec<_> = or.cases.iter().map(names_in).collect();
    let is_everywhere = |name: &&Ident| cases.iter().all(|names| names.contains(name));
    cases[0].iter().copied().filter(|name| !is_capitalised(name)).find(is_everywhere)
}

fn all(mut tests: Vec<String>) -> String {
    tests.retain(|test| test != "true");
    if tests.is_empty() { "true".to_owned() } else { format!("({})", tests.join(" && ")) }
}

/// Pairs each pattern with the part of the value at its position.
fn positions<'a>(
    patterns: impl IntoIterator<Item = &'a Pat>,
    part: impl Fn(usize) -> String,
) -> Result<Vec<(&'a Pat, String)>> {
    let mut patterns: Vec<&Pat> = patterns.into_iter().collect();
    patterns.pop_if(|last| matches!(last, Pat::Rest(_)));
    if let Some(rest) = patterns.iter().find(|pattern| matches!(pattern, Pat::Rest(_))) {
        return refuse(rest, "`..` must come last here: write `_` for each part");
    }
    Ok(patterns.into_iter().enumerate().map(|(i, pattern)| (pattern, part(i))).collect())
}

/// A literal in C++, with the type of `value`.
fn like(value: &str, literal: &Lit) -> Result<String> {
    const ONLY_INTEGERS: &str = "only integers and `bool` can be matched: compare with `==`";
    let bits = match literal {
        Lit::Bool(truth) => return Ok(format!("Bool({})", truth.to_token_stream())),
        Lit::Byte(byte) => byte.value().into(),
        Lit::Int(number) if number.suffix().starts_with('f') => {
            return refuse(literal, ONLY_INTEGERS);
        }
        Lit::Int(number) if number.base10_digits().starts_with('-') => {
            number.base10_parse::<i128>()? as u128
        }
        Lit::Int(number) => number.base10_parse()?,
        _ => return refuse(literal, ONLY_INTEGERS),
    };
    Ok(format!("rust::like({value}, {}ull, {}ull)", (bits >> 64) as u64, bits as u64))
}
