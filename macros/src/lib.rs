//! The procedural macros of anywarp. Use them through the `anywarp` crate, which documents them.

mod ask;
mod closure;
mod derive;
mod lower;
mod methods;
mod prepare;
mod sort_key;

use proc_macro::TokenStream;
use syn::{Error, parse::Nothing, parse_macro_input};

use ask::{Expansion, Stop};

/// This macro is defined in `anywarp-macros`, and works only with `anywarp` under that name.
#[proc_macro]
pub fn op(input: TokenStream) -> TokenStream {
    closure::op(&mut Expansion::new("op", input.into())).unwrap_or_else(Stop::into_tokens).into()
}

/// The function stays an ordinary Rust function as well, and a type of its name is declared.
#[proc_macro_attribute]
pub fn function(arguments: TokenStream, input: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as Nothing);
    let expansion = Expansion::new("function", input.into());
    closure::function(expansion).unwrap_or_else(Error::into_compile_error).into()
}

/// Goes on with `op!` or `#[function]`, once rustc has answered a question of theirs.
#[doc(hidden)]
#[proc_macro]
pub fn resume(input: TokenStream) -> TokenStream {
    let mut expansion = parse_macro_input!(input as Expansion);
    let expand = if expansion.name == "op" { closure::op } else { closure::function_bodies };
    expand(&mut expansion).unwrap_or_else(Stop::into_tokens).into()
}

/// The struct must be `Copy`, and each of its fields an item.
#[proc_macro_derive(Item)]
pub fn item(input: TokenStream) -> TokenStream {
    derive::item(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}

/// Orders a struct by its fields, in the order of their declaration. It must also derive `Item`.
#[proc_macro_derive(SortKey)]
pub fn sort_key(input: TokenStream) -> TokenStream {
    sort_key::sort_key(&parse_macro_input!(input)).unwrap_or_else(Error::into_compile_error).into()
}
