//! Blocks, branches and loops.

use proc_macro2::Span;
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Block, Expr, ExprForLoop, Label, Lifetime, LitStr, Pat, Result, Stmt};

use super::{
    Builder,
    expr::{binding, block, operator, span_of},
    is_inferred, split_type,
};
use crate::{
    ir::{self, Arm, Condition, Kind, Local, Pattern, Shape, Statement},
    prepare::Name,
    tokens::{bare, is_capitalised, ours, refuse},
};

/// What `break` and `continue` can leave.
pub struct Exit {
    name: Option<Name>,
    label: Local,
    is_loop: bool,
}

impl Builder<'_> {
    pub(super) fn control(&mut self, expr: &Expr) -> Result<ir::Expr> {
        let (at, in_scope) = (span_of(expr), self.variables.len());
        let unit = || Box::new(Kind::Unit.at(at));
        let kind = match expr {
            Expr::Block(it) if it.label.is_none() => return self.block(&it.block),
            Expr::Block(it) => {
                let (label, body) =
                    self.labelled(&it.label, false, at, |this, _| this.block(&it.block))?;
                Kind::Block(Some(label), Vec::new(), body)
            }
            Expr::If(branch) => {
                let (conditions, then) =
                    (self.conditions(&branch.cond)?, self.block(&branch.then_branch)?);
                self.variables.truncate(in_scope);
                let otherwise = branch.else_branch.as_ref().map(|(_, it)| self.boxed(it));
                Kind::If(conditions, then.into(), otherwise.unwrap_or_else(|| Ok(unit()))?)
            }
            Expr::Match(cases) => {
                let (value, is_untyped) = (self.boxed(&cases.expr)?, self.is_untyped(&cases.expr));
                let mut arms = Vec::new();
                for arm in &cases.arms {
                    let pattern = self.refutable(&arm.pat, is_untyped, arm.guard.is_some())?;
                    let guard =
                        arm.guard.as_ref().map_or(Ok(Vec::new()), |it| self.conditions(&it.1))?;
                    arms.push(Arm { pattern, guard, value: self.expr(&arm.body)? });
                    self.variables.truncate(in_scope);
                }
                Kind::Match(value, arms)
            }
            Expr::Loop(it) => {
                let (label, body) =
                    self.labelled(&it.label, true, at, |this, _| this.block(&it.body))?;
                Kind::Loop(label, body)
            }
            Expr::While(it) => {
                let (label, body) = self.labelled(&it.label, true, at, |this, label| {
                    let (conditions, body) = (this.conditions(&it.cond)?, this.block(&it.body)?);
                    Ok(Kind::If(conditions, body.into(), Kind::Break(label, unit()).at(at).into())
                        .at(at))
                })?;
                Kind::Loop(label, body)
            }
            Expr::ForLoop(looped) => {
                let whole = self.for_loop(looped, at)?;
                self.variables.truncate(in_scope);
                return Ok(self.counted(&looped.expr, whole));
            }
            Expr::Break(jump) => {
                let value = jump.expr.as_ref().map_or_else(|| Ok(unit()), |it| self.boxed(it))?;
                Kind::Break(self.exit(jump, &jump.label)?.label.clone(), value)
            }
            Expr::Continue(jump) => match self.exit(jump, &jump.label)? {
                Exit { is_loop: true, label, .. } => Kind::Continue(label.clone()),
                _ => return refuse(jump, "`continue` needs a loop: write `break`"),
            },
            Expr::Return(it) => {
                Kind::Return(it.expr.as_ref().map_or_else(|| Ok(unit()), |it| self.boxed(it))?)
            }
            Expr::Try(tried) => {
                let value = match bare(&tried.expr) {
                    Expr::Call(call) => self.call(call, true)?,
                    value => self.expr(value)?,
                };
                let at = tried.question_token.span;
                let none = Kind::Constant(quote_spanned!(ours(at)=> ::core::option::Option::None));
                return Ok(self.unless_none(value, Kind::Return(none.at(at).into()).at(at)));
            }
            // `prepare` leaves this of each macro that panics.
            Expr::Macro(it) if it.mac.path.is_ident("__panic") => {
                Kind::Panic(it.mac.parse_body::<LitStr>()?.value())
            }
            _ => return refuse(expr, advice(expr)),
        };
        self.variables.truncate(in_scope);
        Ok(kind.at(at))
    }

    fn block(&mut self, Block { brace_token, stmts }: &Block) -> Result<ir::Expr> {
        let (at, in_scope) = (brace_token.span.open(), self.variables.len());
        let (mut statements, mut value) = (Vec::new(), Kind::Unit.at(at));
        for (i, statement) in stmts.iter().enumerate() {
            match statement {
                Stmt::Local(local) => statements.push(self.declare(local)?),
                Stmt::Item(item) => return refuse(item, "move this item out of the body"),
                Stmt::Macro(_) => unreachable!("`prepare` makes it an expression"),
                Stmt::Expr(last, None) if i + 1 == stmts.len() => value = self.expr(last)?,
                Stmt::Expr(expr, _) => statements.push(Statement::Expr(self.expr(expr)?)),
            }
        }
        self.variables.truncate(in_scope);
        Ok(Kind::Block(None, statements, value.into()).at(at))
    }

    fn declare(&mut self, local: &syn::Local) -> Result<Statement> {
        let (pattern, ty) = split_type(&local.pat);
        let Some(init) = &local.init else {
            let Pat::Ident(name) = pattern else {
                return refuse(pattern, "declare one variable at a time, or give them a value");
            };
            let is_untyped = ty.is_none() && self.variables.iter().any(|it| it.is_untyped);
            return Ok(Statement::Declare(self.bind(name, is_untyped), ty.cloned()));
        };
        let value = self.expr(&init.expr)?;
        let is_untyped = ty.is_none_or(is_inferred) && self.is_untyped(&init.expr);
        // The `else` block does not see the pattern's variables.
        let otherwise = init.diverge.as_ref().map(|(_, block)| self.expr(block)).transpose()?;
        let pattern = match otherwise {
            Some(_) => self.refutable(pattern, is_untyped, false)?,
            None => self.irrefutable(pattern, is_untyped)?,
        };
        Ok(Statement::Let { pattern, ty: ty.cloned(), value, otherwise })
    }

    /// The variables that the conditions bind stay in scope.
    fn conditions(&mut self, mut chain: &Expr) -> Result<Vec<Condition>> {
        let mut links = Vec::new();
        while let Expr::Binary(syn::ExprBinary { left, op: BinOp::And(_), right, .. }) = chain {
            links.push(&**right);
            chain = left;
        }
        let condition = |link: &Expr| match link {
            Expr::Let(it) => {
                let (value, is_untyped) = (self.expr(&it.expr)?, self.is_untyped(&it.expr));
                Ok(Condition::Matches(self.refutable(&it.pat, is_untyped, false)?, value))
            }
            _ => self.expr(link).map(Condition::Holds),
        };
        [chain].into_iter().chain(links.into_iter().rev()).map(condition).collect()
    }

    fn labelled(
        &mut self,
        written: &Option<Label>,
        is_loop: bool,
        at: Span,
        body: impl FnOnce(&mut Self, Local) -> Result<ir::Expr>,
    ) -> Result<(Local, Box<ir::Expr>)> {
        let label = self.hidden("label", at);
        let name = written.as_ref().map(|label| self.names.of(&label.name.ident));
        self.exits.push(Exit { name, label: label.clone(), is_loop });
        let body = body(self, label.clone())?;
        self.exits.pop();
        Ok((label, body.into()))
    }

    fn exit(&self, jump: impl ToTokens, label: &Option<Lifetime>) -> Result<&Exit> {
        let found = self.exits.iter().rev().find(|exit| match label {
            Some(label) => exit.name == Some(self.names.of(&label.ident)),
            None => exit.is_loop,
        });
        found.map_or_else(|| refuse(jump, "no such loop is open: write `return`"), Ok)
    }

    /// `match items.into_iter() { mut rest => loop { let item = rest.advance(rest.look() or break); .. } }`
    fn for_loop(&mut self, looped: &ExprForLoop, at: Span) -> Result<ir::Expr> {
        let (items, is_untyped) = (self.expr(&looped.expr)?, self.is_untyped(&looped.expr));
        let items = operator("IntoIterator", "into_iter", items.at, vec![items]);
        let rest = Local { is_mutable: true, ..self.hidden("rest", at) };
        let (label, body) = self.labelled(&looped.label, true, at, |this, label| {
            let step = |name, more: Option<ir::Expr>| {
                let rest = Kind::Borrow {
                    place: Kind::Local(rest.clone()).at(at).into(),
                    is_mutable: true,
                };
                operator("Iterator", name, at, [rest.at(at)].into_iter().chain(more).collect())
            };
            let found = this.unless_none(
                step("look", None),
                Kind::Break(label, Kind::Unit.at(at).into()).at(at),
            );
            let name = this.hidden("found", at);
            let pattern = Pattern { written: name.name.to_token_stream(), shape: binding(&name) };
            let found = Statement::Let { pattern, ty: None, value: found, otherwise: None };
            let item = step("advance", Some(Kind::Local(name).at(at)));
            let pattern = this.irrefutable(&looped.pat, is_untyped)?;
            let item = Statement::Let { pattern, ty: None, value: item, otherwise: None };
            Ok(block(vec![found, item], this.block(&looped.body)?))
        })?;
        let name = &rest.name;
        let pattern = Pattern { written: quote!(mut #name), shape: binding(&rest) };
        let arm = Arm { pattern, guard: Vec::new(), value: Kind::Loop(label, body).at(at) };
        Ok(Kind::Match(items.into(), vec![arm]).at(at))
    }

    /// What is inside an option. `otherwise` does not return.
    pub(super) fn unless_none(&mut self, option: ir::Expr, otherwise: ir::Expr) -> ir::Expr {
        let at = otherwise.at;
        let value = self.hidden("value", at);
        let name = &value.name;
        let written = quote_spanned!(ours(at)=> ::core::option::Option::Some(#name));
        let pattern = Pattern { written, shape: Shape::Present(binding(&value).into()) };
        let inside =
            Statement::Let { pattern, ty: None, value: option, otherwise: Some(otherwise) };
        block(vec![inside], Kind::Local(value).at(at))
    }

    /// Marks `code` as counted, if `chain` of methods starts at a range of constants.
    pub(super) fn counted(&self, mut chain: &Expr, code: ir::Expr) -> ir::Expr {
        while let Expr::MethodCall(call) = bare(chain) {
            chain = &call.receiver;
        }
        let constant = |limit: &Option<Box<Expr>>| match bare(limit.as_ref()?) {
            Expr::Lit(literal) => Some(quote!(#literal as u128)),
            path @ Expr::Path(it) if self.variable(path).is_none() => {
                is_capitalised(&it.path.segments.last()?.ident).then(|| quote!(const { #it }))
            }
            _ => None,
        };
        let Expr::Range(range) = bare(chain) else { return code };
        let (Some(start), Some(end), at) = (constant(&range.start), constant(&range.end), code.at)
        else {
            return code;
        };
        Kind::Counted([start, end], code.into()).at(at)
    }
}

/// What to write in place of an expression that is not supported.
fn advice(expr: &Expr) -> &'static str {
    match expr {
        Expr::Lit(_) => "there is no text on a device: use bytes, such as `b'a'` or `b\"text\"`",
        Expr::RawAddr(_) => "a device closure is safe code: take a reference",
        Expr::Macro(_) => {
            "a device has only the standard macros that match, assert, panic and print: write an \
             `#[anywarp::function]`"
        }
        Expr::Unsafe(_) => "a device closure is safe code: remove `unsafe`",
        Expr::Async(_) | Expr::Await(_) => {
            "a device cannot wait: capture the `Pending`, and use it as if it were its value"
        }
        _ => "`op!` does not know this expression: compute it outside, and capture the result",
    }
}
