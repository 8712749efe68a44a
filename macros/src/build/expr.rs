//! Literals, operators and aggregates.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::{
    BinOp, Expr, ExprBinary, ExprClosure, ExprRange, Lit, Member, Path, RangeLimits, Result, UnOp,
    spanned::Spanned,
};

use super::{Builder, call::function, place::make_static};
use crate::{
    ir::{self, Access, Condition, Kind, Pattern, Shape, Statement},
    tokens::{bare, method_of, on_device, ours, refuse},
};

impl Builder<'_> {
    pub(super) fn expr(&mut self, expr: &Expr) -> Result<ir::Expr> {
        let expr = bare(expr);
        let at = span_of(expr);
        if is_literal(expr) {
            return Ok(Kind::Constant(expr.to_token_stream()).at(at));
        }
        if let Some(place) = self.place(expr)? {
            return Ok(place.at(at));
        }
        let kind = match expr {
            Expr::Unary(unary) => {
                let name = if matches!(unary.op, UnOp::Neg(_)) { "Neg" } else { "Not" };
                return Ok(operator(name, name, at, vec![self.expr(&unary.expr)?]));
            }
            Expr::Binary(binary) => return self.binary(binary),
            Expr::Assign(assign) => {
                let value = self.expr(&assign.right)?;
                return self.assign(&assign.left, value);
            }
            Expr::Reference(reference) => {
                let (mut place, is_mutable) =
                    (self.boxed(&reference.expr)?, reference.mutability.is_some());
                self.access(&place, if is_mutable { Access::Write } else { Access::Read });
                if self.returns_reference {
                    make_static(&mut place);
                }
                Kind::Borrow { place, is_mutable }
            }
            // A cast gives its type to a literal, so the two stay together.
            Expr::Cast(cast) => match (self.expr(&cast.expr)?, &cast.ty) {
                (ir::Expr { kind: Kind::Constant(value), .. }, ty) => {
                    Kind::Constant(quote_spanned!(ours(at)=> (#value as #ty)))
                }
                (value, ty) => Kind::Cast(value.into(), (**ty).clone()),
            },
            Expr::Tuple(tuple) if tuple.elems.is_empty() => Kind::Unit,
            Expr::Tuple(tuple) => positional(None, self.exprs(&tuple.elems)?),
            Expr::Array(array) => Kind::Array(self.exprs(&array.elems)?),
            Expr::Repeat(repeat) => Kind::Repeat(self.boxed(&repeat.expr)?, (*repeat.len).clone()),
            Expr::Struct(literal) => {
                let fields =
                    literal.fields.iter().map(|it| Ok((it.member.clone(), self.expr(&it.expr)?)));
                let fields = fields.collect::<Result<_>>()?;
                let base = literal.rest.as_ref().map(|rest| self.boxed(rest)).transpose()?;
                Kind::Record { path: Some(literal.path.clone()), fields, base }
            }
            Expr::Range(range) => return self.range(range),
            Expr::Closure(closure) => self.closure(closure)?,
            Expr::Call(call) => return self.call(call, false),
            Expr::MethodCall(call) => {
                let value = self.method_call(call)?;
                return Ok(self.counted(expr, value));
            }
            _ => return self.control(expr),
        };
        Ok(kind.at(at))
    }

    pub(super) fn boxed(&mut self, expr: &Expr) -> Result<Box<ir::Expr>> {
        self.expr(expr).map(Box::new)
    }

    pub(super) fn exprs<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Vec<ir::Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn closure(&mut self, closure: &ExprClosure) -> Result<Kind> {
        if let Some(asyncness) = &closure.asyncness {
            return refuse(asyncness, "a device closure cannot wait: remove `async`");
        }
        let (outer, earlier) = (self.numbered, self.uses.len());
        let body = self.body(closure, false)?;
        let mut copied: Vec<_> =
            self.uses[earlier..].iter().filter(|it| it.number <= outer).cloned().collect();
        copied.sort_by_key(|local| local.number);
        copied.dedup_by_key(|local| local.number);
        Ok(Kind::Closure(body.into(), closure.capture.map(|_| copied)))
    }

    fn range(&mut self, range: &ExprRange) -> Result<ir::Expr> {
        let name = match (&range.start, &range.end, range.limits) {
            (Some(_), Some(_), RangeLimits::HalfOpen(_)) => "range",
            (Some(_), Some(_), RangeLimits::Closed(_)) => "range_inclusive",
            (Some(_), None, _) => "range_from",
            (None, ..) => return refuse(range, "give this range a start"),
        };
        let limits = self.exprs(range.start.iter().chain(&range.end).map(|limit| &**limit))?;
        Ok(function(name, range.limits.span(), limits))
    }

    fn binary(&mut self, ExprBinary { left, op, right, .. }: &ExprBinary) -> Result<ir::Expr> {
        let at = op.span();
        let truth = |value: bool| Box::new(Kind::Constant(quote!(#value)).at(at));
        let name = match op {
            BinOp::And(_) => {
                let left = vec![Condition::Holds(self.expr(left)?)];
                return Ok(Kind::If(left, self.boxed(right)?, truth(false)).at(at));
            }
            BinOp::Or(_) => {
                let left = vec![Condition::Holds(self.expr(left)?)];
                return Ok(Kind::If(left, truth(true), self.boxed(right)?).at(at));
            }
            BinOp::Add(_) | BinOp::AddAssign(_) => "Add",
            BinOp::Sub(_) | BinOp::SubAssign(_) => "Sub",
            BinOp::Mul(_) | BinOp::MulAssign(_) => "Mul",
            BinOp::Div(_) | BinOp::DivAssign(_) => "Div",
            BinOp::Rem(_) | BinOp::RemAssign(_) => "Rem",
            BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => "BitAnd",
            BinOp::BitOr(_) | BinOp::BitOrAssign(_) => "BitOr",
            BinOp::BitXor(_) | BinOp::BitXorAssign(_) => "BitXor",
            BinOp::Shl(_) | BinOp::ShlAssign(_) => "Shl",
            BinOp::Shr(_) | BinOp::ShrAssign(_) => "Shr",
            BinOp::Eq(_) => return self.compare("PartialEq", "eq", at, [left, right]),
            BinOp::Ne(_) => return self.compare("PartialEq", "ne", at, [left, right]),
            BinOp::Lt(_) => return self.compare("PartialOrd", "lt", at, [left, right]),
            BinOp::Le(_) => return self.compare("PartialOrd", "le", at, [left, right]),
            BinOp::Gt(_) => return self.compare("PartialOrd", "gt", at, [left, right]),
            BinOp::Ge(_) => return self.compare("PartialOrd", "ge", at, [left, right]),
            _ => return refuse(op, "`op!` does not know this operator"),
        };
        if op.to_token_stream().to_string().ends_with('=') {
            let (value, place) = (self.boxed(right)?, self.target(left)?.into());
            return Ok(Kind::Assign { place, operator: Some(name), value }.at(at));
        }
        Ok(operator(name, name, at, self.exprs([&**left, right])?))
    }

    fn compare(
        &mut self,
        owner: &str,
        name: &str,
        at: Span,
        operands: [&Expr; 2],
    ) -> Result<ir::Expr> {
        Ok(operator(owner, name, at, self.exprs(operands)?.into_iter().map(lend).collect()))
    }

    /// Rust evaluates `value` first, and then takes it apart if `target` is a tuple or an array.
    fn assign(&mut self, target: &Expr, value: ir::Expr) -> Result<ir::Expr> {
        let at = span_of(target);
        let targets = match bare(target) {
            Expr::Tuple(tuple) => &tuple.elems,
            Expr::Array(array) => &array.elems,
            Expr::Infer(_) => {
                return Ok(block(vec![bind(Shape::Any, quote!(_), value)], Kind::Unit.at(at)));
            }
            _ => {
                let place = self.target(target)?.into();
                return Ok(Kind::Assign { place, operator: None, value: value.into() }.at(at));
            }
        };
        let parts: Vec<_> = targets.iter().map(|_| self.hidden("part", at)).collect();
        let (names, shapes) = (parts.iter().map(|part| &part.name), parts.iter().map(binding));
        let mut statements = vec![if let Expr::Tuple(_) = bare(target) {
            let fields = (0..).map(Member::from).zip(shapes).collect();
            bind(Shape::Record(None, fields), quote!((#(#names,)*)), value)
        } else {
            let shape = Shape::Slice { front: shapes.collect(), rest: None, back: Vec::new() };
            bind(shape, quote!([#(#names),*]), value)
        }];
        for (target, part) in targets.iter().zip(parts) {
            statements.push(Statement::Expr(self.assign(target, Kind::Local(part).at(at))?));
        }
        Ok(block(statements, Kind::Unit.at(at)))
    }
}

/// A call of the method `name` of the device form of the standard trait `owner`.
pub(super) fn operator(owner: &str, name: &str, at: Span, operands: Vec<ir::Expr>) -> ir::Expr {
    let (owner, method) =
        (format_ident!("{owner}", span = ours(at)), on_device(&method_of(name, at)));
    let path = quote_spanned!(ours(at)=> anywarp::on_device::#owner::#method);
    Kind::Call(ir::Callee::Function(path), operands).at(at)
}

/// An operand of a comparison. A slice has no size, so there a reference to it is compared.
pub(super) fn lend(mut operand: ir::Expr) -> ir::Expr {
    let at = operand.at;
    if let Kind::Slice(..) = operand.kind {
        operand = Kind::Borrow { place: operand.into(), is_mutable: false }.at(at);
    }
    Kind::Lend(operand.into()).at(at)
}

pub(super) fn positional(path: Option<Path>, fields: Vec<ir::Expr>) -> Kind {
    Kind::Record { path, fields: (0..).map(Member::from).zip(fields).collect(), base: None }
}

pub(super) fn binding(local: &ir::Local) -> Shape {
    Shape::Bind { local: local.clone(), by_reference: false, inner: Shape::Any.into() }
}

fn bind(shape: Shape, written: TokenStream, value: ir::Expr) -> Statement {
    Statement::Let { pattern: Pattern { written, shape }, ty: None, value, otherwise: None }
}

pub(super) fn block(statements: Vec<Statement>, value: ir::Expr) -> ir::Expr {
    let at = value.at;
    Kind::Block(None, statements, value.into()).at(at)
}

/// Where an expression starts. `Spanned` would print all of it, at each level of nesting.
pub(super) fn span_of(expr: &Expr) -> Span {
    match expr {
        Expr::Assign(it) => span_of(&it.left),
        Expr::Binary(it) => span_of(&it.left),
        Expr::Block(it) => it.block.brace_token.span.open(),
        Expr::Call(it) => span_of(&it.func),
        Expr::Cast(it) => span_of(&it.expr),
        Expr::Closure(it) => it.or1_token.span,
        Expr::Field(it) => span_of(&it.base),
        Expr::ForLoop(it) => it.for_token.span,
        Expr::If(it) => it.if_token.span,
        Expr::Index(it) => span_of(&it.expr),
        Expr::Loop(it) => it.loop_token.span,
        Expr::Match(it) => it.match_token.span,
        Expr::MethodCall(it) => span_of(&it.receiver),
        Expr::Paren(it) => it.paren_token.span.open(),
        Expr::While(it) => it.while_token.span,
        _ => expr.span(),
    }
}

/// Whether `expr` is a number, a `bool` or bytes, perhaps after `-` or `!`, or an array of these.
fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(literal) => matches!(
            literal.lit,
            Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_) | Lit::ByteStr(_)
        ),
        Expr::Unary(unary) => is_literal(&unary.expr),
        Expr::Array(array) => !array.elems.is_empty() && array.elems.iter().all(is_literal),
        _ => false,
    }
}
