//! Blocks, branches and loops.
//!
//! C++ has no expression that can hold statements. So a branch's value goes into a variable that is
//! declared before it, and every jump is a `goto` out of a scope.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Block, Expr, ExprIf, ExprMatch, Label, Lifetime, Pat, Result, Stmt};
use syn::{RangeLimits, spanned::Spanned};

use super::{Lowered, Lowering, UNIT, bare, ours, place::Local, refuse};
use crate::prepare::Name;

/// Where `break` and `continue` go.
#[derive(Clone)]
pub struct Exit {
    label: Option<Name>,
    /// The C++ label of `continue`. A labelled block has none.
    next: Option<String>,
    end: End,
}

/// Where the branches of an expression meet.
#[derive(Clone)]
struct End {
    label: String,
    /// The variable for their value, if it is wanted.
    result: Option<String>,
}

impl Lowering {
    /// Lowers any expression, and keeps its value only if that is `wanted`.
    fn tail(&mut self, expr: &Expr, wanted: bool) -> Result<Lowered> {
        match bare(expr) {
            Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Loop(_) => {
                self.control(bare(expr), wanted)
            }
            _ => self.expr(expr),
        }
    }

    pub(super) fn control(&mut self, expr: &Expr, wanted: bool) -> Result<Lowered> {
        let at = expr.span();
        match expr {
            Expr::Block(block) if block.label.is_none() => self.block(&block.block, wanted),
            Expr::Block(block) => self.branches(at, wanted, |this, end| {
                let label = &block.label;
                this.exits.push(Exit { label: this.label(label), next: None, end: end.clone() });
                let body = this.block(&block.block, wanted)?;
                this.exits.pop();
                let body = this.leave(end, body);
                Ok(quote!(#label #body))
            }),
            Expr::If(branch) => {
                let wanted = wanted && branch.else_branch.is_some();
                self.branches(at, wanted, |this, end| this.if_else(branch, end))
            }
            Expr::Match(arms) => self.branches(at, wanted, |this, end| this.arms(arms, end)),
            Expr::Loop(looped) => self.branches(at, wanted, |this, end| {
                this.repeat(&looped.label, &looped.body, end, |_| Ok(quote!(loop)))
            }),
            Expr::While(looped) => self.branches(at, false, |this, end| {
                this.repeat(&looped.label, &looped.body, end, |this| {
                    let condition = this.condition(&looped.cond, &end.label)?;
                    Ok(quote!(while #condition))
                })
            }),
            Expr::ForLoop(looped) => self.branches(at, false, |this, end| {
                let Lowered { host, cpp, .. } = this.sequence(&looped.expr)?;
                let (pattern, sequence) = (&looped.pat, this.name("t"));
                this.emit(format!("auto {sequence} = {cpp};"));
                this.repeat(&looped.label, &looped.body, end, |this| {
                    this.emit(format!("if (!{sequence}.more) goto {};", end.label));
                    let item = this.temporary(format!("{sequence}.take()"));
                    this.pattern(pattern, &item)?;
                    Ok(quote!(for #pattern in #host))
                })
            }),
            Expr::Break(jump) => {
                let (end, label) = (self.exit(jump, &jump.label)?.end, &jump.label);
                let value = match &jump.expr {
                    Some(value) => self.expr(value)?,
                    None => Lowered::new(TokenStream::new(), UNIT),
                };
                let value = self.leave(&end, value);
                Ok(Lowered::new(quote_spanned!(ours(at)=> break #label #value), UNIT))
            }
            Expr::Continue(jump) => {
                let Some(next) = self.exit(jump, &jump.label)?.next else {
                    return refuse(jump, "`continue` needs a loop: write `break`");
                };
                self.emit(format!("goto {next};"));
                Ok(Lowered::new(jump.to_token_stream(), UNIT))
            }
            Expr::Return(jump) => {
                let Lowered { host, cpp, .. } = match &jump.expr {
                    Some(value) => self.expr(value)?,
                    None => Lowered::new(quote!(()), UNIT),
                };
                self.emit(format!("return rust::done<Output>({cpp});"));
                let host = quote_spanned!(ours(at)=> return ::core::result::Result::Ok(#host));
                Ok(Lowered::new(host, UNIT))
            }
            _ => refuse(expr, advice(expr)),
        }
    }

    /// Its C++ needs no scope of its own, because no two variables share a name.
    fn block(&mut self, block: &Block, wanted: bool) -> Result<Lowered> {
        let in_scope = self.locals.len();
        let (mut host, mut cpp) = (TokenStream::new(), UNIT.to_owned());
        for (i, statement) in block.stmts.iter().enumerate() {
            let (lowered, semicolon) = match statement {
                Stmt::Local(local) => {
                    host.extend(self.declare(local)?);
                    continue;
                }
                Stmt::Item(item) => return refuse(item, "move this item out of the body"),
                Stmt::Macro(_) => unreachable!("`prepare` makes it an expression"),
                Stmt::Expr(expr, semicolon) => {
                    let is_value = semicolon.is_none() && i + 1 == block.stmts.len();
                    (self.tail(expr, wanted && is_value)?, *semicolon)
                }
            };
            let value = lowered.host;
            if semicolon.is_none() && i + 1 == block.stmts.len() {
                host.extend(value);
                cpp = lowered.cpp;
            } else {
                host.extend(quote!(#value;));
            }
        }
        self.locals.truncate(in_scope);
        Ok(Lowered::new(quote_spanned!(ours(block.span())=> { #host }), cpp))
    }

    fn declare(&mut self, local: &syn::Local) -> Result<TokenStream> {
        let pattern = &local.pat;
        let Some(init) = &local.init else {
            let untyped = if let Pat::Type(typed) = pattern { &typed.pat } else { pattern };
            let Pat::Ident(name) = untyped else {
                return refuse(pattern, "declare one variable at a time, or give them a value");
            };
            let ((witness, ty), cpp) = (self.typed(name.span()), self.name("v"));
            self.emit(format!("{ty} {cpp}{{}};"));
            let name = self.names.of(&name.ident);
            self.locals.push(Local { name, cpp, mutable: true, witness: Some(witness) });
            return Ok(quote!(#local));
        };
        let Some((_, diverging)) = &init.diverge else {
            let Lowered { host, cpp, .. } = self.expr(&init.expr)?;
            self.pattern(pattern, &cpp)?;
            return Ok(quote!(let #pattern = (#host);));
        };
        let (value, in_scope) = (self.scrutinee(&init.expr)?, self.locals.len());
        let test = self.refutable(pattern, &value)?;
        // The `else` block does not see the pattern's variables.
        let bound = self.locals.split_off(in_scope);
        self.emit(format!("if (!{test}) {{"));
        let diverging = self.tail(diverging, false)?.host;
        self.emit("}");
        self.locals.extend(bound);
        let host = value.host;
        Ok(quote!(let #pattern = #host else #diverging;))
    }

    /// Surrounds the branches that `lower` writes with their result and their end.
    fn branches(
        &mut self,
        at: Span,
        wanted: bool,
        lower: impl FnOnce(&mut Self, &End) -> Result<TokenStream>,
    ) -> Result<Lowered> {
        let mut end = End { label: self.name("end"), result: None };
        let witness = wanted.then(|| {
            let ((witness, ty), result) = (self.typed(at), self.name("t"));
            self.emit(format!("{ty} {result}{{}};"));
            end.result = Some(result);
            witness
        });
        self.emit("{");
        let mut host = lower(self, &end)?;
        self.emit(format!("}}\n{}:;", end.label));
        if let Some(witness) = witness {
            host = quote_spanned!(ours(at)=> #witness.is(#host));
        }
        Ok(Lowered::new(host, end.result.unwrap_or_else(|| UNIT.to_owned())))
    }

    fn leave(&mut self, end: &End, value: Lowered) -> TokenStream {
        if let Some(result) = &end.result {
            self.emit(format!("rust::assign({result}, {});", value.cpp));
        }
        self.emit(format!("goto {};", end.label));
        value.host
    }

    /// One branch, in a scope. `lower` gets the label to go to if the branch does not apply.
    fn branch<T>(&mut self, lower: impl FnOnce(&mut Self, &str) -> Result<T>) -> Result<T> {
        let (next, in_scope) = (self.name("next"), self.locals.len());
        self.emit("{");
        let host = lower(self, &next)?;
        self.emit(format!("}}\n{next}:;"));
        self.locals.truncate(in_scope);
        Ok(host)
    }

    /// Goes to the label `otherwise` unless `condition` holds.
    fn condition(&mut self, condition: &Expr, otherwise: &str) -> Result<TokenStream> {
        match condition {
            Expr::Binary(chain) if matches!(chain.op, BinOp::And(_)) => {
                let (left, and) = (self.condition(&chain.left, otherwise)?, chain.op);
                let right = self.condition(&chain.right, otherwise)?;
                Ok(quote!(#left #and #right))
            }
            Expr::Let(syn::ExprLet { let_token, pat, eq_token, expr, .. }) => {
                let value = self.scrutinee(expr)?;
                self.try_pattern(pat, &value, otherwise)?;
                let host = value.host;
                Ok(quote!(#let_token #pat #eq_token (#host)))
            }
            _ => {
                let Lowered { host, cpp, .. } = self.expr(condition)?;
                self.emit(format!("if (!{cpp}) goto {otherwise};"));
                Ok(quote_spanned!(ours(condition.span())=> (#host)))
            }
        }
    }

    fn if_else(&mut self, branch: &ExprIf, end: &End) -> Result<TokenStream> {
        let wanted = end.result.is_some();
        let mut host = self.branch(|this, otherwise| {
            let condition = this.condition(&branch.cond, otherwise)?;
            let body = this.block(&branch.then_branch, wanted)?;
            let body = this.leave(end, body);
            Ok(quote_spanned!(ours(branch.if_token.span)=> if #condition #body))
        })?;
        if let Some((_, otherwise)) = &branch.else_branch {
            let otherwise = if let Expr::If(next) = &**otherwise {
                self.if_else(next, end)?
            } else {
                let body = self.tail(otherwise, wanted)?;
                self.leave(end, body)
            };
            host.extend(quote!(else #otherwise));
        }
        Ok(host)
    }

    fn arms(&mut self, arms: &ExprMatch, end: &End) -> Result<TokenStream> {
        let value = self.scrutinee(&arms.expr)?;
        let mut hosts = TokenStream::new();
        for arm in &arms.arms {
            hosts.extend(self.branch(|this, otherwise| {
                let pattern = &arm.pat;
                this.try_pattern(pattern, &value, otherwise)?;
                let guard = arm.guard.iter().map(|(_, guard)| this.condition(guard, otherwise));
                let guard = guard.collect::<Result<Vec<_>>>()?;
                let body = this.tail(&arm.body, end.result.is_some())?;
                let body = this.leave(end, body);
                Ok(quote!(#pattern #(if #guard)* => #body,))
            })?);
        }
        let host = value.host;
        Ok(quote_spanned!(ours(arms.expr.span())=> match (#host) { #hosts }))
    }

    /// A loop, whose `head` decides whether to go round again.
    fn repeat(
        &mut self,
        label: &Option<Label>,
        body: &Block,
        end: &End,
        head: impl FnOnce(&mut Self) -> Result<TokenStream>,
    ) -> Result<TokenStream> {
        self.emit("for (;;) {");
        let host = self.branch(|this, next| {
            let next = Some(next.to_owned());
            this.exits.push(Exit { label: this.label(label), next, end: end.clone() });
            let (head, body) = (head(this)?, this.block(body, false)?.host);
            this.exits.pop();
            Ok(quote!(#label #head #body))
        })?;
        self.emit("}");
        Ok(host)
    }

    fn label(&self, label: &Option<Label>) -> Option<Name> {
        label.as_ref().map(|label| self.names.of(&label.name.ident))
    }

    fn exit(&self, jump: impl ToTokens, label: &Option<Lifetime>) -> Result<Exit> {
        let found = self.exits.iter().rev().find(|exit| match label {
            Some(label) => exit.label == Some(self.names.of(&label.ident)),
            None => exit.next.is_some(),
        });
        found.cloned().map_or_else(|| refuse(jump, "no such loop is open: write `return`"), Ok)
    }

    /// What a `for` loop runs over.
    fn sequence(&mut self, expr: &Expr) -> Result<Lowered> {
        let at = expr.span();
        match bare(expr) {
            Expr::Range(syn::ExprRange { start: Some(start), limits, end: Some(end), .. }) => {
                let closed = matches!(limits, RangeLimits::Closed(_));
                let limits = self.exprs([&**start, end])?;
                Ok(self.apply(if closed { "range_inclusive" } else { "range" }, at, &limits))
            }
            Expr::Range(range) => refuse(range, "give this range both ends, or write `loop`"),
            Expr::MethodCall(call) if call.method == "rev" && call.args.is_empty() => {
                let sequence = self.sequence(&call.receiver)?;
                Ok(self.apply("rev", call.method.span(), &[sequence]))
            }
            Expr::MethodCall(call) if call.method == "step_by" && call.args.len() == 1 => {
                let (sequence, step) = (self.sequence(&call.receiver)?, self.expr(&call.args[0])?);
                let host = &step.host;
                self.faults.push(if step.constant { quote!((#host == 0)) } else { quote!(true) });
                Ok(self.attempt("step_by", call.method.span(), &[sequence, step]))
            }
            array => {
                let array = self.expr(array)?;
                Ok(self.apply("elements", at, &[array]))
            }
        }
    }
}

/// What to write in place of an expression that is not supported.
fn advice(expr: &Expr) -> &'static str {
    match expr {
        Expr::Lit(_) => "there is no text on a device: use bytes, such as `b'a'`",
        Expr::Reference(_) | Expr::RawAddr(_) => {
            "there are no references on a device: pass the value, and return what changed"
        }
        Expr::Macro(_) => {
            "macros cannot run on a device, `matches!` aside: return a value that tells what \
             happened, or write an `#[anywarp::function]`"
        }
        Expr::Closure(_) => "a closure cannot hold another: write an `#[anywarp::function]`",
        Expr::Unsafe(_) => "a device closure is safe code: remove `unsafe`",
        Expr::Try(_) => "`?` is not supported: write `let Some(x) = .. else { return .. }`",
        Expr::Range(_) => "a range can only drive a `for` loop or `contains`: pass its two ends",
        Expr::Async(_) | Expr::Await(_) => {
            "a device cannot wait: capture the `Pending`, and use it as if it were its value"
        }
        _ => "`op!` does not know this expression: compute it outside, and capture the result",
    }
}
