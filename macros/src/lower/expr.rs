//! Expressions: literals, operators, casts and aggregates.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{BinOp, Expr, ExprBinary, ExprStruct, Lit, Result, UnOp, spanned::Spanned};

use super::{Lowered, Lowering, UNIT, bare, cpp_list, field_name, ours, refuse};

impl Lowering {
    pub(super) fn expr(&mut self, expr: &Expr) -> Result<Lowered> {
        let expr = bare(expr);
        if is_literal(expr) {
            return Ok(self.literal(expr.to_token_stream()));
        }
        match expr {
            Expr::Path(_) | Expr::Field(_) => self.read(expr),
            Expr::Index(index) => self.index(index),
            Expr::Unary(unary) => {
                let name = match unary.op {
                    UnOp::Neg(_) => "neg",
                    UnOp::Not(_) => "bit_not",
                    _ => return self.read(expr),
                };
                let operand = self.expr(&unary.expr)?;
                Ok(self.apply(name, unary.op.span(), &[operand]))
            }
            Expr::Binary(binary) => self.binary(binary),
            Expr::Assign(assign) => self.assign(&assign.left, None, &assign.right),
            // A cast gives its type to a literal, so the two stay together.
            Expr::Cast(cast) if is_literal(&cast.expr) => Ok(self.literal(quote!(#cast))),
            Expr::Cast(cast) => {
                let Lowered { host, cpp, constant } = self.expr(&cast.expr)?;
                let (ty, as_token) = (&cast.ty, cast.as_token);
                let host = quote_spanned!(ours(cast.expr.span())=> (#host) #as_token #ty);
                let cast = self.build(ty.span(), &host, |ty| format!("rust::cast<{ty}>({cpp})"));
                Ok(Lowered { constant, ..cast })
            }
            Expr::Tuple(tuple) if tuple.elems.is_empty() => Ok(Lowered::new(quote!(#tuple), UNIT)),
            Expr::Tuple(tuple) => {
                let fields = self.exprs(&tuple.elems)?;
                let hosts = fields.iter().map(|field| &field.host);
                let host = quote_spanned!(ours(tuple.span())=> (#(#hosts,)*));
                let fields = fields.into_iter().enumerate();
                let fields = fields.map(|(i, field)| (format!("f{i}"), field.cpp)).collect();
                Ok(self.record(tuple.span(), &host, "{}", fields))
            }
            Expr::Array(array) => {
                let items = self.exprs(&array.elems)?;
                let hosts = items.iter().map(|item| &item.host);
                let cpp = |ty: &str| format!("{ty}{{{{{}}}}}", cpp_list(&items));
                Ok(self.build(array.span(), &quote!([#(#hosts),*]), cpp))
            }
            Expr::Repeat(repeat) => {
                let (Lowered { host, cpp, .. }, length) = (self.expr(&repeat.expr)?, &repeat.len);
                let cpp = |ty: &str| format!("rust::repeat<{ty}>({cpp})");
                Ok(self.build(repeat.span(), &quote!([#host; #length]), cpp))
            }
            Expr::Struct(literal) => self.struct_literal(literal),
            Expr::Const(block) => Ok(self.literal(quote!(#block))),
            Expr::Call(call) => self.call(call),
            Expr::MethodCall(call) => self.method_call(call),
            _ => self.control(expr, true),
        }
    }

    pub(super) fn exprs<'a>(
        &mut self,
        exprs: impl IntoIterator<Item = &'a Expr>,
    ) -> Result<Vec<Lowered>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    /// A value that is compiled in, and whose type may come from its surroundings.
    pub(super) fn literal(&mut self, literal: TokenStream) -> Lowered {
        let witness = self.witness(literal.span());
        let host = quote_spanned!(witness.span()=> #witness.is(#literal));
        Lowered { cpp: self.hole(&host), host, constant: true }
    }

    /// A value whose C++ is written from its type.
    pub(super) fn build(
        &mut self,
        at: Span,
        host: &TokenStream,
        cpp: impl FnOnce(&str) -> String,
    ) -> Lowered {
        let (witness, ty) = self.typed(at);
        Lowered::new(quote_spanned!(ours(at)=> #witness.is(#host)), self.temporary(cpp(&ty)))
    }

    /// A tuple or a struct: `base`, with `fields` replaced.
    pub(super) fn record(
        &mut self,
        at: Span,
        host: &TokenStream,
        base: &str,
        fields: Vec<(String, String)>,
    ) -> Lowered {
        let (witness, ty) = self.typed(at);
        let name = self.name("t");
        self.emit(format!("{ty} {name} = {base};"));
        for (field, value) in fields {
            self.emit(format!("{name}.{field} = {value};"));
        }
        Lowered::new(quote_spanned!(ours(at)=> #witness.is(#host)), name)
    }

    fn struct_literal(&mut self, literal: &ExprStruct) -> Result<Lowered> {
        let (mut hosts, mut fields) = (TokenStream::new(), Vec::new());
        for field in &literal.fields {
            let (member, Lowered { host, cpp, .. }) = (&field.member, self.expr(&field.expr)?);
            hosts.extend(quote!(#member: (#host),));
            fields.push((field_name(member), cpp));
        }
        let mut base = "{}".to_owned();
        if let Some(rest) = &literal.rest {
            let Lowered { host, cpp, .. } = self.expr(rest)?;
            hosts.extend(quote!(..#host));
            base = cpp;
        }
        let path = &literal.path;
        Ok(self.record(path.span(), &quote!(#path { #hosts }), &base, fields))
    }

    fn binary(&mut self, binary: &ExprBinary) -> Result<Lowered> {
        let ExprBinary { left, op, right, .. } = binary;
        let name = match op {
            BinOp::And(_) | BinOp::Or(_) => return self.short_circuit(binary),
            BinOp::Add(_) | BinOp::AddAssign(_) => "add",
            BinOp::Sub(_) | BinOp::SubAssign(_) => "sub",
            BinOp::Mul(_) | BinOp::MulAssign(_) => "mul",
            BinOp::Div(_) | BinOp::DivAssign(_) => "div",
            BinOp::Rem(_) | BinOp::RemAssign(_) => "rem",
            BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => "bit_and",
            BinOp::BitOr(_) | BinOp::BitOrAssign(_) => "bit_or",
            BinOp::BitXor(_) | BinOp::BitXorAssign(_) => "bit_xor",
            BinOp::Shl(_) | BinOp::ShlAssign(_) => "shl",
            BinOp::Shr(_) | BinOp::ShrAssign(_) => "shr",
            BinOp::Eq(_) => "eq",
            BinOp::Ne(_) => "ne",
            BinOp::Lt(_) => "lt",
            BinOp::Le(_) => "le",
            BinOp::Gt(_) => "gt",
            BinOp::Ge(_) => "ge",
            _ => return refuse(op, "`op!` does not know this operator"),
        };
        let compares = matches!(name, "eq" | "ne" | "le" | "ge");
        if !compares && op.to_token_stream().to_string().ends_with('=') {
            return self.assign(left, Some((name, op.span())), right);
        }
        let (left, right) = (self.expr(left)?, self.expr(right)?);
        Ok(self.operate(name, op.span(), left, right))
    }

    pub(super) fn operate(&mut self, name: &str, at: Span, a: Lowered, b: Lowered) -> Lowered {
        if matches!(name, "div" | "rem") {
            return self.divide(name, at, a, b);
        }
        let constant = a.constant && b.constant;
        Lowered { constant, ..self.apply(name, at, &[a, b]) }
    }

    /// Whether a division can fault depends on its type, and on its divisor if that is constant.
    pub(super) fn divide(&mut self, name: &str, at: Span, a: Lowered, mut b: Lowered) -> Lowered {
        let divisor = b.host;
        let witness = self.witness(at);
        let known = if b.constant { quote!(Some(#divisor)) } else { quote!(None) };
        self.faults.push(quote!(#witness.division_can_fault(::core::option::Option::#known)));
        b.host = quote_spanned!(ours(divisor.span())=> #witness.is(#divisor));
        self.attempt(name, at, &[a, b])
    }

    fn short_circuit(&mut self, binary: &ExprBinary) -> Result<Lowered> {
        let (left, op) = (self.expr(&binary.left)?, binary.op);
        let result = self.name("t");
        let not = if matches!(op, BinOp::Or(_)) { "!" } else { "" };
        self.emit(format!("Bool {result} = {};\nif ({not}{result}) {{", left.cpp));
        let right = self.expr(&binary.right)?;
        self.emit(format!("rust::assign({result}, {});\n}}", right.cpp));
        let (left, right) = (left.host, right.host);
        Ok(Lowered::new(quote!(((#left) #op (#right))), result))
    }
}

/// Whether `expr` is a number or a `bool`, perhaps after `-` or `!`.
fn is_literal(expr: &Expr) -> bool {
    match bare(expr) {
        Expr::Lit(literal) => {
            matches!(literal.lit, Lit::Int(_) | Lit::Float(_) | Lit::Bool(_) | Lit::Byte(_))
        }
        Expr::Unary(unary) => !matches!(unary.op, UnOp::Deref(_)) && is_literal(&unary.expr),
        _ => false,
    }
}
