//! Patterns. The host keeps them as they are, so rustc checks that they cover every case.

use quote::ToTokens;
use syn::{Expr, Lit, Member, Pat, PatRange, RangeLimits, Result};

use super::{Lowering, bare, field_name, is_capitalised, place::Local, refuse};

/// A variable that a pattern binds, and its C++ value.
type Binding<'a> = (&'a syn::PatIdent, String);

impl Lowering {
    /// Binds the variables of `pattern` to the parts of `value`, or goes to the label `otherwise`.
    pub(super) fn pattern(
        &mut self,
        pattern: &Pat,
        value: &str,
        otherwise: Option<&str>,
    ) -> Result<()> {
        let mut bindings = Vec::new();
        let test = self.test(pattern, value, &mut bindings)?;
        if let Some(label) = otherwise {
            self.emit(format!("if (!{test}) goto {label};"));
        }
        for (binding, value) in bindings {
            let cpp = self.name("v");
            self.emit(format!("auto {cpp} = {value};"));
            let (name, mutable) = (self.names.of(&binding.ident), binding.mutability.is_some());
            self.locals.push(Local { name, cpp, mutable, witness: None });
        }
        Ok(())
    }

    /// A C++ condition that holds if `value` matches.
    fn test<'a>(
        &mut self,
        pattern: &'a Pat,
        value: &str,
        bindings: &mut Vec<Binding<'a>>,
    ) -> Result<String> {
        let field = |i: usize| format!("{value}.{}", field_name(&Member::from(i)));
        let mut tests = Vec::new();
        let parts: Vec<(&Pat, String)> = match pattern {
            Pat::Wild(_) => Vec::new(),
            Pat::Paren(inner) => vec![(&inner.pat, value.to_owned())],
            Pat::Type(typed) => vec![(&typed.pat, value.to_owned())],
            Pat::Ident(name) if is_capitalised(&name.ident) => {
                return Ok(self.equals_constant(&name.ident.clone().into(), value));
            }
            Pat::Ident(name) if name.by_ref.is_none() => {
                bindings.push((name, value.to_owned()));
                name.subpat.iter().map(|(_, inner)| (&**inner, value.to_owned())).collect()
            }
            Pat::Path(path) => return Ok(self.equals_constant(&path.path, value)),
            Pat::Lit(literal) => {
                return Ok(format!("rust::eq({value}, {})", like(value, &literal.lit)?));
            }
            Pat::Range(range) => return self.within(range, value),
            Pat::Or(or) => {
                let bound = bindings.len();
                let cases = or.cases.iter().map(|case| self.test(case, value, bindings));
                let cases = cases.collect::<Result<Vec<_>>>()?;
                if let Some((name, _)) = bindings.get(bound) {
                    return refuse(name, "a pattern with `|` cannot bind: write an arm for each");
                }
                return Ok(format!("({})", cases.join(" || ")));
            }
            Pat::TupleStruct(some) if ends_in(&some.path, "Some") => {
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
            tests.push(self.test(pattern, &value, bindings)?);
        }
        Ok(all(tests))
    }

    fn equals_constant(&mut self, path: &syn::Path, value: &str) -> String {
        if ends_in(path, "None") {
            format!("(!{value}.present)")
        } else {
            format!("rust::eq({value}, {})", self.constant(path))
        }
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

pub fn ends_in(path: &syn::Path, name: &str) -> bool {
    path.segments.last().is_some_and(|segment| segment.ident == name)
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
    let bits = match literal {
        Lit::Bool(truth) => return Ok(format!("Bool({})", truth.to_token_stream())),
        Lit::Byte(byte) => byte.value().into(),
        Lit::Int(number) if number.base10_digits().starts_with('-') => {
            number.base10_parse::<i128>()? as u128
        }
        Lit::Int(number) => number.base10_parse()?,
        _ => return refuse(literal, "only integers and `bool` can be matched: compare with `==`"),
    };
    Ok(format!("rust::like({value}, {}ull, {}ull)", (bits >> 64) as u64, bits as u64))
}
