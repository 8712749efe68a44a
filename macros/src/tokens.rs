//! Names and spans that every macro's output shares.

use std::fmt::Display;

use proc_macro2::{Ident, Span};
use quote::{ToTokens, format_ident};
use syn::{Error, Expr, Member, Result, ext::IdentExt};

pub const INTEGERS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize";
pub const FLOATS: &str = "f16 bf16 f32 f64";

pub fn lists(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|listed| listed == name)
}

/// A span that errors show at `at`, and whose names the user's cannot meet.
pub fn ours(at: Span) -> Span {
    Span::mixed_site().located_at(at)
}

pub fn hidden(name: &str, at: Span) -> Ident {
    Ident::new(&format!("__{name}"), ours(at))
}

/// The name of a method's device form.
pub fn on_device(name: &Ident) -> Ident {
    format_ident!("{}_on_device", name.unraw(), span = ours(name.span()))
}

/// The method of an operator's trait: `BitAnd` has `bitand`, and `AddAssign` has `add_assign`.
pub fn method_of(operator: &str, at: Span) -> Ident {
    Ident::new(&operator.replace("Assign", "_assign").to_lowercase(), at)
}

/// `expr` without its parentheses, nor the invisible ones of `macro_rules!`.
pub fn bare(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => bare(&inner.expr),
        Expr::Group(inner) => bare(&inner.expr),
        _ => expr,
    }
}

/// Whether Rust's conventions make this the name of a constant or a type.
pub fn is_capitalised(name: &Ident) -> bool {
    name.unraw().to_string().starts_with(|first: char| first.is_ascii_uppercase())
}

/// The C++ name of a field. It is never a keyword, and always ASCII.
pub fn field_name(member: &Member) -> String {
    match member {
        Member::Unnamed(index) => format!("f{}", index.index),
        Member::Named(name) => match name.unraw().to_string() {
            name if name.is_ascii() => format!("f_{name}"),
            name => name.bytes().fold("x_".to_owned(), |text, byte| format!("{text}{byte:02x}")),
        },
    }
}

/// Whether this is an atomic method that writes, given its number of arguments.
pub fn writes_atomically(name: &Ident, arguments: usize) -> bool {
    let name = name.to_string();
    match arguments {
        1 => name.starts_with("fetch_") || name == "swap" || name == "store",
        count => count == 2 && name == "compare_exchange",
    }
}

pub fn refuse<T>(tokens: impl ToTokens, message: impl Display) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}
