//! Variables, captures and the places inside them.

use quote::{ToTokens, quote, quote_spanned};
use syn::{
    Expr, ExprIndex, RangeLimits, Result, UnOp,
    spanned::Spanned,
    visit::{self, Visit},
};

use super::{Builder, Variable};
use crate::{
    ir::{self, Access, Capture, Kind},
    prepare::Name,
    tokens::{bare, is_capitalised, ours, refuse},
};

impl Builder<'_> {
    pub(super) fn variable(&self, expr: &Expr) -> Option<&Variable> {
        let Expr::Path(path) = bare(expr) else { return None };
        let name = self.names.of(path.path.get_ident()?);
        self.variables.iter().rev().find(|variable| variable.name == name)
    }

    /// The variable outside an operator that `expr` is, or is a field of, or goes through. Around a
    /// function there are no variables, so there any other name is a constant.
    pub(super) fn outside(&self, expr: &Expr) -> Option<Name> {
        match bare(expr) {
            Expr::Path(path) if self.function.is_none() && self.variable(expr).is_none() => {
                let name = path.path.get_ident().filter(|name| !is_capitalised(name))?;
                Some(self.names.of(name))
            }
            Expr::Field(field) => self.outside(&field.base),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => self.outside(&unary.expr),
            _ => None,
        }
    }

    /// `expr`, if it is a place.
    pub(super) fn place(&mut self, expr: &Expr) -> Result<Option<Kind>> {
        if let Some(variable) = self.outside(expr) {
            return Ok(Some(self.capture(variable, expr)));
        }
        if let Some(local) = self.variable(expr).map(|variable| variable.local.clone()) {
            self.uses.push(local.clone());
            // With the span of this use, for errors.
            let name = syn::parse2(expr.to_token_stream())?;
            return Ok(Some(Kind::Local(ir::Local { name, ..local })));
        }
        Ok(Some(match expr {
            Expr::Path(path) => Kind::Constant(quote_spanned!(ours(path.span())=> const { #path })),
            Expr::Const(block) => Kind::Constant(quote!(#block)),
            Expr::Field(field) => Kind::Field(self.boxed(&field.base)?, field.member.clone()),
            Expr::Index(index) => self.index(index)?,
            Expr::Unary(it) if matches!(it.op, UnOp::Deref(_)) => {
                Kind::Deref(self.boxed(&it.expr)?)
            }
            _ => return Ok(None),
        }))
    }

    fn capture(&mut self, variable: Name, place: &Expr) -> Kind {
        let spelling = place.to_token_stream().to_string();
        let known = self.captures.iter().position(|it| it.1 == variable && it.2 == spelling);
        Kind::Capture(known.unwrap_or_else(|| {
            let capture = Capture { place: place.clone(), access: Access::Read };
            self.captures.push((capture, variable, spelling));
            self.captures.len() - 1
        }))
    }

    fn index(&mut self, index: &ExprIndex) -> Result<Kind> {
        let items = self.boxed(&index.expr)?;
        let Expr::Range(range) = bare(&index.index) else {
            let is_number = self.is_untyped(&index.index)
                || matches!(bare(&index.index), Expr::Lit(_) | Expr::Binary(_));
            return Ok(Kind::Index(items, self.boxed(&index.index)?, is_number));
        };
        let mut limit =
            |limit: &Option<Box<Expr>>| limit.as_ref().map(|it| self.boxed(it)).transpose();
        let limits = [limit(&range.start)?, limit(&range.end)?];
        Ok(Kind::Slice(items, limits, matches!(range.limits, RangeLimits::Closed(_))))
    }

    /// Notes how `place` is used, if it is in a capture.
    pub(super) fn access(&mut self, place: &ir::Expr, access: Access) {
        if let Kind::Capture(number) = place.root().kind {
            let known = &mut self.captures[number].0.access;
            if access > *known {
                *known = access;
            }
        }
    }

    /// The left of an assignment.
    pub(super) fn target(&mut self, expr: &Expr) -> Result<ir::Expr> {
        let place = self.expr(expr)?;
        let is_variable = match place.kind {
            Kind::Capture(_) => false,
            _ => place.is_place() && !matches!(place.root().kind, Kind::Constant(_)),
        };
        if !is_variable {
            return refuse(
                expr,
                "a closure can assign to its own variables, and to items of device memory: \
                 write `slice[i] = item`, or return the value",
            );
        }
        self.access(&place, Access::Write);
        Ok(place)
    }

    /// Whether rustc may not know the type of `expr` yet. It errs towards yes.
    pub(super) fn is_untyped(&self, expr: &Expr) -> bool {
        struct Finder<'a, 'b>(&'a Builder<'b>, bool);
        impl Visit<'_> for Finder<'_, '_> {
            fn visit_expr(&mut self, expr: &Expr) {
                match expr {
                    Expr::Path(_) => {
                        self.1 |= self.0.variable(expr).is_some_and(|it| it.is_untyped)
                    }
                    Expr::Index(index) => self.visit_expr(&index.expr),
                    Expr::Cast(_) | Expr::Const(_) => {}
                    _ => visit::visit_expr(self, expr),
                }
            }
        }
        let mut finder = Finder(self, false);
        if self.variables.iter().any(|variable| variable.is_untyped) {
            finder.visit_expr(expr);
        }
        finder.1
    }
}

/// Makes a place in a constant array outlive the body, as what a constant refers to does.
pub(super) fn make_static(place: &mut ir::Expr) {
    match &mut place.kind {
        Kind::Index(items, ..) | Kind::Slice(items, ..) => match &mut items.kind {
            Kind::Constant(table) => *table = quote!((&#table[..])),
            _ => make_static(items),
        },
        Kind::Field(whole, _) => make_static(whole),
        _ => {}
    }
}
