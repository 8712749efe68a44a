//! Expands `matches!`, and removes the invisible brackets that `macro_rules!` puts around `$expr`.

use std::mem;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Error, Expr, ExprClosure, ExprMacro, Macro, Pat, Path, Result, Stmt, Token,
    parse::ParseStream,
    parse_quote,
    visit_mut::{self, VisitMut},
};

/// Returns statements that compile only if each `matches!` was the standard one.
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
        if let Expr::Macro(ExprMacro { attrs, mac }) = expr
            && is_matches(&mac.path)
        {
            // If the caller has another `matches!` in scope, this import makes the name ambiguous.
            let path = &mac.path;
            self.checks.extend(quote!({
                use ::anywarp::__private::standard_macros::*;
                let _ = #path!((), ());
            }));
            match as_match(mac) {
                Ok(arms) => *expr = syn::ExprMatch { attrs: mem::take(attrs), ..arms }.into(),
                Err(error) => self.error = Some(error),
            }
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}

fn is_matches(path: &Path) -> bool {
    match &path.segments.iter().map(|segment| &segment.ident).collect::<Vec<_>>()[..] {
        [name] => *name == "matches",
        [library, name] => (*library == "std" || *library == "core") && *name == "matches",
        _ => false,
    }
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
