//! Attributes. `cfg` and `cfg_attr` are applied, and `allow` and `expect` quiet their lints in the
//! whole body. One that cannot change what the code does is dropped, and any other is an error.

use std::{collections::HashMap, mem};

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::{
    Attribute, Error, Expr, ExprClosure, Meta, Pat, Stmt, Token,
    parse::ParseStream,
    punctuated::Punctuated,
    visit_mut::{self, VisitMut},
};

use crate::{
    ask::{Expansion, Stop},
    tokens::{lists, refuse},
};

/// Comments, hints to the optimiser, and notes for tools.
const WITHOUT_MEANING: &str = "doc inline cold rustfmt clippy diagnostic";

/// What rustc applies to the plain Rust form of a function, and which leaves its result alone.
const OF_FUNCTIONS: &str = "warn deny forbid must_use deprecated track_caller \
                            unsafe no_mangle export_name link_section";

/// Removes every attribute, and what `cfg` turns off. Returns the lints that they allow.
pub fn apply(closure: &mut ExprClosure, expansion: &mut Expansion) -> Result<TokenStream, Stop> {
    let (predicates, lints) = Default::default();
    let mut applier = Applier { expansion, predicates, lints, stop: None };
    applier.visit_expr_closure_mut(closure);
    applier.stop.map_or(Ok(applier.lints), Err)
}

/// The lints that a function's own attributes allow. rustc has already applied its `cfg`.
pub fn function_lints(attributes: &[Attribute]) -> syn::Result<TokenStream> {
    let mut lints = TokenStream::new();
    for Attribute { meta, .. } in attributes {
        match &*name_of(meta) {
            "allow" | "expect" => lints.extend(allow(meta)?),
            "cfg" => {}
            name if lists(WITHOUT_MEANING, name) || lists(OF_FUNCTIONS, name) => {}
            _ => {
                let message = "a device would not see what this attribute does: remove it, or put \
                               it above `#[anywarp::function]`";
                return refuse(meta, message);
            }
        }
    }
    Ok(lints)
}

struct Applier<'a> {
    expansion: &'a mut Expansion,
    /// The answers so far, so that each predicate is asked about once.
    predicates: HashMap<String, bool>,
    lints: TokenStream,
    stop: Option<Stop>,
}

impl Applier<'_> {
    /// Applies and removes `attributes`. Returns the `cfg` that turns their owner off, if one does.
    fn take(&mut self, attributes: &mut Vec<Attribute>) -> Option<Meta> {
        let metas = mem::take(attributes).into_iter().map(|attribute| attribute.meta);
        if self.stop.is_some() {
            return None;
        }
        self.apply(metas.collect()).unwrap_or_else(|stop| {
            self.stop = Some(stop);
            None
        })
    }

    fn apply(&mut self, mut pending: Vec<Meta>) -> Result<Option<Meta>, Stop> {
        let mut others = Vec::new();
        while let Some(meta) = pending.pop() {
            match &*name_of(&meta) {
                "cfg" if !self.holds(&meta.require_list()?.tokens)? => return Ok(Some(meta)),
                "cfg" => {}
                "cfg_attr" => {
                    let (predicate, metas) = meta.require_list()?.parse_args_with(cfg_attr)?;
                    if self.holds(&predicate)? {
                        pending.extend(metas);
                    }
                }
                _ => others.push(meta),
            }
        }
        for meta in others {
            match &*name_of(&meta) {
                "allow" | "expect" => self.lints.extend(allow(&meta)?),
                name if lists(WITHOUT_MEANING, name) => {}
                _ => refuse(meta, "a device ignores this attribute: put it outside the body")?,
            }
        }
        Ok(None)
    }

    fn holds(&mut self, predicate: &TokenStream) -> Result<bool, Stop> {
        let text = predicate.to_string();
        if let Some(&known) = self.predicates.get(&text) {
            return Ok(known);
        }
        let holds = self.expansion.holds(predicate)?;
        self.predicates.insert(text, holds);
        Ok(holds)
    }

    fn keeps(&mut self, attributes: Option<&mut Vec<Attribute>>) -> bool {
        attributes.and_then(|attributes| self.take(attributes)).is_none()
    }

    fn retain<T>(
        &mut self,
        list: &mut Punctuated<T, Token![,]>,
        attributes: fn(&mut T) -> Option<&mut Vec<Attribute>>,
    ) {
        let mut pairs: Vec<_> = mem::take(list).into_pairs().collect();
        pairs.retain_mut(|pair| self.keeps(attributes(pair.value_mut())));
        *list = pairs.into_iter().collect();
    }
}

/// As in Rust, `cfg` can remove a member of a list, and nothing else.
impl VisitMut for Applier<'_> {
    fn visit_attributes_mut(&mut self, attributes: &mut Vec<Attribute>) {
        if let Some(cfg) = self.take(attributes) {
            let message = "this cannot be left out: put `#[cfg]` on a whole statement";
            self.stop = Some(Error::new_spanned(cfg, message).into());
        }
    }

    fn visit_block_mut(&mut self, block: &mut syn::Block) {
        block.stmts.retain_mut(|statement| self.keeps(of_statement(statement)));
        visit_mut::visit_block_mut(self, block);
    }

    fn visit_expr_closure_mut(&mut self, closure: &mut ExprClosure) {
        self.retain(&mut closure.inputs, of_parameter);
        visit_mut::visit_expr_closure_mut(self, closure);
    }

    fn visit_pat_struct_mut(&mut self, pattern: &mut syn::PatStruct) {
        self.retain(&mut pattern.fields, |field| Some(&mut field.attrs));
        visit_mut::visit_pat_struct_mut(self, pattern);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            // rustc gets these as they are written, and applies the attributes inside.
            Expr::Const(block) => return self.visit_attributes_mut(&mut block.attrs),
            Expr::Match(it) => it.arms.retain_mut(|arm| self.keeps(Some(&mut arm.attrs))),
            Expr::Struct(it) => self.retain(&mut it.fields, |field| Some(&mut field.attrs)),
            Expr::Array(it) => self.retain(&mut it.elems, of_expr),
            Expr::Tuple(it) => self.retain(&mut it.elems, of_expr),
            Expr::Call(it) => self.retain(&mut it.args, of_expr),
            Expr::MethodCall(it) => self.retain(&mut it.args, of_expr),
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }

    /// `build` refuses an item, with better advice than its attributes would get.
    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

/// The attributes of `node`, if it is one of these variants of `Enum`.
macro_rules! attributes {
    ($node:ident, $Enum:ident: $($Variant:ident)+) => {
        match $node {
            $($Enum::$Variant(it) => Some(&mut it.attrs),)+
            _ => None,
        }
    };
}

fn of_statement(statement: &mut Stmt) -> Option<&mut Vec<Attribute>> {
    use syn::Item;
    match statement {
        Stmt::Expr(expr, _) => of_expr(expr),
        Stmt::Item(item) => {
            attributes!(item, Item: Const Enum Fn Impl Macro Mod Static Struct Trait Type Use)
        }
        _ => attributes!(statement, Stmt: Local Macro),
    }
}

/// syn gives what precedes `a + b` to `a`.
fn of_expr(expr: &mut Expr) -> Option<&mut Vec<Attribute>> {
    match expr {
        Expr::Assign(it) => of_expr(&mut it.left),
        Expr::Binary(it) => of_expr(&mut it.left),
        Expr::Cast(it) => of_expr(&mut it.expr),
        _ => attributes!(expr, Expr:
            Array Async Await Block Break Call Closure Const Continue Field ForLoop If Index Lit
            Loop Macro Match MethodCall Paren Path Reference Repeat Return Struct Try Tuple Unary
            Unsafe While),
    }
}

fn of_parameter(parameter: &mut Pat) -> Option<&mut Vec<Attribute>> {
    attributes!(parameter, Pat: Ident Paren Slice Struct Tuple TupleStruct Type Wild)
}

/// An attribute's name, or its tool's.
fn name_of(meta: &Meta) -> String {
    meta.path().segments.first().map(|segment| segment.ident.to_string()).unwrap_or_default()
}

fn allow(meta: &Meta) -> syn::Result<TokenStream> {
    let lints = &meta.require_list()?.tokens;
    Ok(quote!(#[allow(#lints)]))
}

/// Parses `predicate, attribute, ..`.
fn cfg_attr(input: ParseStream<'_>) -> syn::Result<(TokenStream, Punctuated<Meta, Token![,]>)> {
    let mut predicate = TokenStream::new();
    while input.parse::<Option<Token![,]>>()?.is_none() {
        predicate.extend([input.parse::<TokenTree>()?]);
    }
    Ok((predicate, Punctuated::parse_terminated(input)?))
}
