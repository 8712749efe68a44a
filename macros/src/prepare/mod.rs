//! What rustc does to a body before it looks at types: it expands macros, applies attributes and
//! resolves names. A procedural macro gets its input before all that, so it is done here.

mod attributes;
mod chains;
mod expand;
mod names;

pub use attributes::function_lints;
pub use names::{Name, Names};

use proc_macro2::TokenStream;
use syn::ExprClosure;

use crate::ask::{Expansion, Stop};

/// What is known of a closure that has no attributes and no standard macros left.
pub struct Prepared {
    pub names: Names,
    /// The `#[allow]` attributes that were anywhere in it.
    pub lints: TokenStream,
    /// Statements that compile only if its macros are the standard library's.
    pub checks: TokenStream,
}

/// `closure` must stay where it is for as long as the result is used: see [`Names`].
pub fn prepare(closure: &mut ExprClosure, expansion: &mut Expansion) -> Result<Prepared, Stop> {
    let checks = expand::expand(closure)?;
    let lints = attributes::apply(closure, expansion)?;
    Ok(Prepared { names: Names::resolve(closure, expansion)?, lints, checks })
}
