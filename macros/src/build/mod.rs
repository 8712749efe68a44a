//! From Rust's syntax to the [intermediate form](crate::ir). What is outside the subset is refused here.

mod call;
mod control;
mod expr;
mod pattern;
mod place;

pub use call::device_form;

use proc_macro2::{Ident, Span, TokenStream};
use syn::{ExprClosure, Pat, Result, ReturnType, Type};

use crate::{
    ir::{Body, Capture, Local, Parameter, Program},
    prepare::{Name, Names},
    tokens::hidden,
};

/// A variable in scope.
struct Variable {
    name: Name,
    local: Local,
    /// Whether its type may depend on a parameter that has none, and so be unknown where it is used.
    is_untyped: bool,
}

/// The state of the walk.
pub struct Builder<'a> {
    /// The name of the function, which is empty for a method. An operator has none.
    function: Option<&'a str>,
    names: &'a Names,
    returns_reference: bool,
    numbered: usize,
    variables: Vec<Variable>,
    /// Each use of a variable so far.
    uses: Vec<Local>,
    /// Each capture, with the variable that it starts from and its spelling.
    captures: Vec<(Capture, Name, String)>,
    exits: Vec<control::Exit>,
    /// Statements that never run. They compile only if a name means what the walk took it for.
    checks: TokenStream,
}

pub fn build(
    closure: &ExprClosure,
    names: &Names,
    function: Option<&str>,
) -> Result<(Program, TokenStream)> {
    let (numbered, variables, uses, captures, exits, checks) = Default::default();
    let returns_reference =
        quote::ToTokens::to_token_stream(&closure.output).to_string().contains('&');
    let mut builder = Builder {
        function,
        names,
        returns_reference,
        numbered,
        variables,
        uses,
        captures,
        exits,
        checks,
    };
    let body = builder.body(closure, function.is_none())?;
    let captures = builder.captures.into_iter().map(|(capture, ..)| capture).collect();
    Ok((Program { body, captures }, builder.checks))
}

impl Builder<'_> {
    /// An operator's parameters get their types only after rustc has been through its body.
    fn body(&mut self, closure: &ExprClosure, is_operator: bool) -> Result<Body> {
        let (in_scope, exits) = (self.variables.len(), std::mem::take(&mut self.exits));
        let mut parameters = Vec::new();
        for input in &closure.inputs {
            let (pattern, ty) = split_type(input);
            if let (true, Some(ty @ Type::Reference(_))) = (is_operator, ty) {
                return crate::tokens::refuse(ty, "items are passed by value: remove the `&`");
            }
            let is_closure = matches!(ty, Some(Type::ImplTrait(_)));
            let pattern = self.irrefutable(pattern, is_operator && ty.is_none_or(is_inferred))?;
            parameters.push(Parameter {
                pattern,
                ty: ty.filter(|_| !is_closure).cloned(),
                is_closure,
            });
        }
        let output = match &closure.output {
            ReturnType::Default => None,
            ReturnType::Type(_, output) => Some((**output).clone()),
        };
        let value = self.expr(&closure.body)?;
        self.variables.truncate(in_scope);
        self.exits = exits;
        Ok(Body { parameters, output, value })
    }

    fn number(&mut self, name: Ident, is_mutable: bool) -> Local {
        self.numbered += 1;
        Local { number: self.numbered, name, is_mutable }
    }

    /// A variable or a label that the user cannot name.
    fn hidden(&mut self, stem: &str, at: Span) -> Local {
        self.number(hidden(&format!("{stem}{}", self.numbered), at), false)
    }
}

fn split_type(pattern: &Pat) -> (&Pat, Option<&Type>) {
    match pattern {
        Pat::Type(typed) => (&typed.pat, Some(&typed.ty)),
        untyped => (untyped, None),
    }
}

/// Whether a type has a `_` in it.
fn is_inferred(ty: &Type) -> bool {
    struct Finder(bool);
    impl syn::visit::Visit<'_> for Finder {
        fn visit_type_infer(&mut self, _: &syn::TypeInfer) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    syn::visit::Visit::visit_type(&mut finder, ty);
    finder.0
}
