//! The procedural macros of anywarp. Use them through the `anywarp` crate, which documents them.
//!
//! A body goes through `prepare`, which does what rustc does before it looks at types; `build`, which
//! makes the intermediate form of `ir`; and `emit`, which writes that for the host and in C++.
//! The output names the library `anywarp`, so a `use` can supply that name.

mod ask;
mod build;
mod call;
mod closure;
mod derive;
mod emit;
mod function;
mod ir;
mod prepare;
mod tokens;

use proc_macro::TokenStream;
use syn::{Error, parse::Nothing, parse_macro_input};

use ask::{Expansion, Stop};

fn output(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(Error::into_compile_error).into()
}

#[doc(hidden)]
#[proc_macro]
pub fn op(input: TokenStream) -> TokenStream {
    closure::op(&mut Expansion::new("op", input.into())).unwrap_or_else(Stop::into_tokens).into()
}

/// What is marked stays ordinary Rust as well. A free function gains a type of its name.
#[proc_macro_attribute]
pub fn function(arguments: TokenStream, input: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as Nothing);
    output(function::function(input.into(), false))
}

/// `#[function]` for the library's own device code, which has no plain form.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn device_only(_: TokenStream, input: TokenStream) -> TokenStream {
    output(function::function(input.into(), true))
}

/// The same for methods of a type of another crate's. It declares the trait too.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn extension(_: TokenStream, input: TokenStream) -> TokenStream {
    output(function::extension(input.into()))
}

/// The library's table of functions that C++ has too.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn call(_: TokenStream, input: TokenStream) -> TokenStream {
    output(call::call(input.into()))
}

#[doc(hidden)]
#[proc_macro]
pub fn builtins(input: TokenStream) -> TokenStream {
    output(function::builtins::builtins(parse_macro_input!(input)))
}

/// Goes on with `op!` or `#[function]`, once rustc has answered a question of theirs.
#[doc(hidden)]
#[proc_macro]
pub fn resume(input: TokenStream) -> TokenStream {
    let mut expansion = parse_macro_input!(input as Expansion);
    let expand = if expansion.name == "op" { closure::op } else { closure::function_body };
    expand(&mut expansion).unwrap_or_else(Stop::into_tokens).into()
}

/// The type must be `Copy`, and each of its fields an item.
#[proc_macro_derive(Item)]
pub fn item(input: TokenStream) -> TokenStream {
    output(derive::item(&parse_macro_input!(input)))
}

/// For a struct that lives only inside device code, and may hold references and options.
#[proc_macro_derive(Value)]
pub fn value(input: TokenStream) -> TokenStream {
    output(derive::value(&parse_macro_input!(input)))
}

/// Lets an operator capture a struct that holds device memory, and declares the struct's view.
#[proc_macro_derive(Capture)]
pub fn capture(input: TokenStream) -> TokenStream {
    output(derive::capture(&parse_macro_input!(input)))
}

/// Orders a struct by its fields, in the order of their declaration. It must also derive `Item`.
#[proc_macro_derive(SortKey)]
pub fn sort_key(input: TokenStream) -> TokenStream {
    output(derive::sort_key(&parse_macro_input!(input)))
}
