//! Cuts a long chain of operators into statements. Its tree is as deep as it is long, and both the
//! macros and rustc walk trees by recursion.

use std::mem;

use proc_macro2::Span;
use syn::{BinOp, Expr, ExprBinary, ExprBlock, Stmt, parse_quote};

use crate::tokens::hidden;

const LONGEST: usize = 16;

/// Makes `a + b + c + ..` into `{ let sum = a + b; let sum = sum + c + ..; sum }`.
pub fn split(expr: &mut Expr) {
    let links = std::iter::successors(link(expr), |binary| link(&binary.left));
    if links.take(LONGEST + 1).count() <= LONGEST {
        return;
    }
    let (mut so_far, mut links) = (mem::replace(expr, Expr::PLACEHOLDER), Vec::new());
    while link(&so_far).is_some() {
        let Expr::Binary(mut binary) = so_far else { unreachable!("a link is a binary operator") };
        so_far = mem::replace(&mut *binary.left, Expr::PLACEHOLDER);
        links.push(binary);
    }
    let (name, mut stmts) = (hidden("so_far", Span::call_site()), Vec::new());
    for (i, mut binary) in links.into_iter().rev().enumerate() {
        *binary.left = so_far;
        so_far = binary.into();
        if (i + 1) % LONGEST == 0 {
            let Stmt::Local(mut local) = parse_quote!(let #name = #name;) else { unreachable!() };
            mem::swap(&mut *local.init.as_mut().expect("it has a value").expr, &mut so_far);
            stmts.push(Stmt::Local(local));
        }
    }
    stmts.push(Stmt::Expr(so_far, None));
    let block = syn::Block { brace_token: Default::default(), stmts };
    *expr = ExprBlock { attrs: Vec::new(), label: None, block }.into();
}

/// A chain of `&&` may bind variables, and `build` takes it apart in a loop.
fn link(expr: &Expr) -> Option<&ExprBinary> {
    match expr {
        Expr::Binary(binary) if !matches!(binary.op, BinOp::And(_)) => Some(binary),
        _ => None,
    }
}
