//! Expands the standard macros, and removes the invisible brackets that `macro_rules!` puts around `$expr`.

use std::mem;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Error, Expr, ExprClosure, ExprMacro, LitStr, Macro, Pat, Path, Result, Stmt, Token,
    parse::ParseStream,
    parse_quote, parse_quote_spanned,
    punctuated::Punctuated,
    spanned::Spanned,
    visit_mut::{self, VisitMut},
};

use super::chains;
use crate::tokens::{bare, lists, ours, refuse};

/// Each kind of macro that a body can contain, and arguments that it accepts.
const MACROS: &[(&str, &str)] = &[
    ("matches", "(), ()"),
    ("assert debug_assert", "true"),
    ("assert_eq assert_ne debug_assert_eq debug_assert_ne", "(), ()"),
    ("panic unreachable todo unimplemented println", ""),
    ("print", "\"\""),
];

/// Returns statements that compile only if each macro was the standard one.
pub fn expand(closure: &mut ExprClosure) -> Result<TokenStream> {
    let mut expander = Expander::default();
    expander.visit_expr_closure_mut(closure);
    expander.error.map_or(Ok(expander.checks), Err)
}

#[derive(Default)]
struct Expander {
    checks: TokenStream,
    error: Option<Error>,
}

impl VisitMut for Expander {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if let Stmt::Macro(call) = statement {
            let expr = ExprMacro { attrs: mem::take(&mut call.attrs), mac: call.mac.clone() };
            *statement = Stmt::Expr(expr.into(), call.semi_token);
        }
        visit_mut::visit_stmt_mut(self, statement);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        // rustc ignores invisible brackets in what a procedural macro returns, which would turn
        // `$sum * 2` into `a + b * 2`. Without them, syn prints real ones where they are needed.
        while let Expr::Group(group) = expr {
            let outer = mem::take(&mut group.attrs);
            let inner = mem::replace(&mut *group.expr, Expr::PLACEHOLDER);
            *expr = if outer.is_empty() { inner } else { parse_quote!(#(#outer)* (#inner)) };
        }
        chains::split(expr);
        if let Expr::Macro(ExprMacro { attrs, mac }) = expr
            && let Some(name) = standard_name(&mac.path)
            && let Some((_, accepted)) = MACROS.iter().find(|(names, _)| lists(names, &name))
        {
            // If the caller has another of this name in scope, the import makes it ambiguous.
            let (path, accepted) = (&mac.path, accepted.parse::<TokenStream>().ok());
            self.checks.extend(quote!(if false {
                use anywarp::__private::standard_macros::*;
                let _ = #path!(#accepted);
            }));
            match expansion(&name, mac) {
                Ok(inner) => {
                    let (attrs, paren_token) = (mem::take(attrs), Default::default());
                    *expr = syn::ExprParen { attrs, paren_token, expr: inner.into() }.into();
                }
                Err(error) => self.error = Some(error),
            }
        }
        if let Expr::Call(call) = expr
            && matches!(*call.func, Expr::Macro(_))
        {
            return call.args.iter_mut().for_each(|argument| self.visit_expr_mut(argument));
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

fn standard_name(path: &Path) -> Option<String> {
    match &path.segments.iter().map(|segment| &segment.ident).collect::<Vec<_>>()[..] {
        [name] => Some(name.to_string()),
        [library, name] if *library == "std" || *library == "core" => Some(name.to_string()),
        _ => None,
    }
}

fn expansion(name: &str, call: &Macro) -> Result<Expr> {
    if name == "matches" {
        return as_match(call).map(Expr::Match);
    }
    let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
    let (arguments, at) = (Vec::from_iter(arguments), ours(call.path.span()));
    let (condition, rest) = match (name, &arguments[..]) {
        ("print" | "println", _) => return as_print(call, &arguments),
        // A body means what it does in release mode.
        _ if name.starts_with("debug_") => return Ok(parse_quote!(())),
        ("assert", [condition, rest @ ..]) => (Some(quote!(#condition)), rest),
        ("assert_eq", [a, b, rest @ ..]) => (Some(quote_spanned!(at=> (#a) == (#b))), rest),
        ("assert_ne", [a, b, rest @ ..]) => (Some(quote_spanned!(at=> (#a) != (#b))), rest),
        _ if name.starts_with("assert") => return refuse(call, "give this something to assert"),
        (_, all) => (None, all),
    };
    let message = match (rest.first(), &condition) {
        (Some(format), _) => text(format)?.value(),
        (None, Some(_)) => format!("assertion failed: {name}!({})", call.tokens),
        (None, None) => format!("reached `{name}!`"),
    };
    Ok(match condition {
        Some(condition) => {
            parse_quote_spanned!(at=> if (#condition) {} else { __panic!(#message) })
        }
        None => parse_quote_spanned!(at=> __panic!(#message)),
    })
}

fn text(format: &Expr) -> Result<LitStr> {
    match bare(format) {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => Ok(text.clone()),
        _ => refuse(format, "write the message as a string literal"),
    }
}

/// Takes the values out of `println!("{} {b}", a)`, as in `println!("{} {b}" _ b)(a, b)`.
fn as_print(call: &Macro, arguments: &[Expr]) -> Result<Expr> {
    let format = arguments.first().map_or_else(|| Ok(parse_quote!("")), text)?;
    let mut values: Vec<(TokenStream, TokenStream)> = Vec::new();
    for argument in arguments.iter().skip(1) {
        values.push(match argument {
            Expr::Assign(named) => (named.left.to_token_stream(), named.right.to_token_stream()),
            _ => (quote!(_), quote!(#argument)),
        });
    }
    for field in format.value().replace("{{", "").split('{').skip(1) {
        let name = field.split([':', '}']).next().unwrap_or_default().trim();
        if syn::parse_str::<Ident>(name).is_ok() && values.iter().all(|it| it.0.to_string() != name)
        {
            let name = Ident::new(name, format.span());
            values.push((quote!(#name), quote!(#name)));
        }
    }
    let (path, (names, values)) = (&call.path, values.into_iter().collect::<(Vec<_>, Vec<_>)>());
    let mut printing: syn::ExprCall = parse_quote!(f(#(#values),*));
    *printing.func = Expr::Macro(parse_quote!(#path!(#format #(#names)*)));
    Ok(printing.into())
}

fn as_match(call: &Macro) -> Result<syn::ExprMatch> {
    call.parse_body_with(|input: ParseStream<'_>| {
        let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
        let pattern = Pat::parse_multi_with_leading_vert(input)?;
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>());
        let guard = guard.transpose()?.into_iter();
        input.parse::<Option<Token![,]>>()?;
        Ok(parse_quote!(match (#value) { #pattern #(if #guard)* => true, _ => false }))
    })
}
