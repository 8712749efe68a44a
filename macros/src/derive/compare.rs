//! Sort keys, and the standard traits that a type derives.
//!
//! A derive cannot see whether `PartialEq` beside it is derived or written by hand. An attribute
//! above them can, so `==` on a device needs that.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Path, Result, Token, parse_quote, punctuated::Punctuated};

use super::{bounded, cases, implement, is_marker};
use crate::tokens::refuse;

pub fn sort_key(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return refuse(
            &input.ident,
            "only a struct can be a sort key: use `sort_by_key` with an integer",
        );
    };
    let fields =
        data.fields.iter().zip(data.fields.members()).filter(|(field, _)| !is_marker(field));
    let (types, members): (Vec<_>, Vec<_>) =
        fields.map(|(field, member)| (&field.ty, member)).unzip();
    let mut generics = bounded(input, &quote!(anywarp::SortKey))?;
    generics.make_where_clause().predicates.push(parse_quote!(Self: anywarp::Item));
    let visit = quote! {
        #[inline(always)]
        fn fields(offset: usize, visit: &mut impl ::core::ops::FnMut(anywarp::__private::KeyField)) {
            #(<#types as anywarp::SortKey>::fields(offset + ::core::mem::offset_of!(Self, #members), visit);)*
        }
    };
    let (key, sort_key) = (
        key(input)?,
        implement(input, &generics, &quote!(unsafe), quote!(anywarp::SortKey), visit),
    );
    Ok(quote!(#key #sort_key))
}

fn key(input: &DeriveInput) -> Result<TokenStream> {
    let arms = cases(input)?.into_iter().map(|case| {
        let ((first, a), (second, b)) = (case.pattern("a"), case.pattern("b"));
        quote!((#first, #second) => true #(&& anywarp::Key::is_same(#a, #b))*,)
    });
    let is_same = quote! {
        #[inline]
        fn is_same(a: &Self, b: &Self) -> bool {
            match (a, b) { #(#arms)* _ => false }
        }
    };
    let mut generics = bounded(input, &quote!(anywarp::Key))?;
    generics.make_where_clause().predicates.push(parse_quote!(Self: anywarp::Value));
    Ok(implement(input, &generics, &quote!(unsafe), quote!(anywarp::Key), is_same))
}

/// The device forms of what the type derives.
pub fn derived_traits(input: &DeriveInput) -> Result<TokenStream> {
    let mut derived = Vec::new();
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("derive")) {
        let paths = attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?;
        derived
            .extend(paths.iter().filter_map(|path| Some(path.segments.last()?.ident.to_string())));
    }
    let derives = |name: &str| derived.iter().any(|derived| derived == name);
    let mut forms = TokenStream::new();
    if derives("PartialEq") && !derives("SortKey") {
        forms.extend(key(input)?);
    }
    for (standard, form) in [
        ("PartialEq", quote!(anywarp::on_device::Equatable)),
        ("PartialOrd", quote!(anywarp::Comparable)),
        ("Default", quote!(anywarp::__private::DerivedDefault)),
    ] {
        if derives(standard) {
            let (mut generics, standard) =
                (bounded(input, &form)?, quote::format_ident!("{standard}"));
            generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(Self: anywarp::Value + #standard));
            forms.extend(implement(input, &generics, &quote!(unsafe), form, quote!()));
        }
    }
    if forms.is_empty() {
        return refuse(
            &input.ident,
            "put this above a `#[derive]` of `PartialEq`, `PartialOrd` or `Default`",
        );
    }
    Ok(forms)
}
