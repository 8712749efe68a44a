//! The derives, and what `#[function]` does to a struct or an enum.

mod capture;
mod compare;
mod enumeration;
mod value;

pub use capture::capture;
pub use compare::{derived_traits, sort_key};
pub use value::{item, value};

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    Data, DeriveInput, Field, Fields, Generics, Ident, Member, Result, Type, parse_quote_spanned,
    spanned::Spanned,
};

use crate::tokens::refuse;

/// A struct, or one variant of an enum.
struct Case<'a> {
    /// `Self`, or `Self::Variant`.
    path: TokenStream,
    fields: &'a Fields,
}

impl Case<'_> {
    fn members(&self) -> Vec<Member> {
        self.fields.members().collect()
    }

    fn types(&self) -> Vec<&Type> {
        self.fields.iter().map(|field| &field.ty).collect()
    }

    /// A pattern that binds each field, and the names that it uses.
    fn pattern(&self, stem: &str) -> (TokenStream, Vec<Ident>) {
        let (path, members) = (&self.path, self.members());
        let names: Vec<_> = (0..members.len()).map(|i| format_ident!("__{stem}{i}")).collect();
        (quote!(#path { #(#members: #names),* }), names)
    }
}

fn cases(input: &DeriveInput) -> Result<Vec<Case<'_>>> {
    match &input.data {
        Data::Struct(data) => Ok(vec![Case { path: quote!(Self), fields: &data.fields }]),
        Data::Enum(data) => {
            let cases = data.variants.iter().map(|syn::Variant { ident, fields, .. }| Case {
                path: quote!(Self::#ident),
                fields,
            });
            Ok(cases.collect())
        }
        Data::Union(_) => refuse(&input.ident, "a device has no unions: write an enum"),
    }
}

/// A `PhantomData` holds nothing, so nothing is asked of it.
fn is_marker(field: &Field) -> bool {
    let Type::Path(ty) = &field.ty else { return false };
    ty.path.segments.last().is_some_and(|last| last.ident == "PhantomData")
}

/// The type's generics, with `bound` on each of its fields.
fn bounded(input: &DeriveInput, bound: &TokenStream) -> Result<Generics> {
    let mut generics = input.generics.clone();
    // rustc cannot choose between two bounds that differ only in their lifetimes.
    if generics.lifetimes().next().is_some() {
        return Ok(generics);
    }
    for Field { ty, .. } in
        cases(input)?.iter().flat_map(|case| case.fields).filter(|it| !is_marker(it))
    {
        // An error is shown at the bound.
        let bound = bound.clone().into_iter().map(|mut token| {
            token.set_span(token.span().located_at(ty.span()));
            token
        });
        let bound = TokenStream::from_iter(bound);
        generics.make_where_clause().predicates.push(parse_quote_spanned!(ty.span()=> #ty: #bound));
    }
    Ok(generics)
}

/// `impl .. Trait for Type .. { members }`.
fn implement(
    input: &DeriveInput,
    generics: &Generics,
    safety: &TokenStream,
    owner: TokenStream,
    members: TokenStream,
) -> TokenStream {
    let (name, (parameters, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    quote!(#[automatically_derived] #safety impl #parameters #owner for #name #arguments #bounds { #members })
}
