//! `#[derive(SortKey)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Result, parse_quote, parse_quote_spanned, spanned::Spanned};

use crate::lower::refuse;

pub fn sort_key(input: &DeriveInput) -> Result<TokenStream> {
    let name = &input.ident;
    let Data::Struct(data) = &input.data else {
        return refuse(name, "only a struct can be a sort key: store a tag as an integer");
    };
    let members = data.fields.members();
    let types: Vec<_> = data.fields.iter().map(|field| &field.ty).collect();
    let mut generics = input.generics.clone();
    let bounds = &mut generics.make_where_clause().predicates;
    bounds.push(parse_quote!(Self: ::anywarp::Item));
    for field in &types {
        bounds.push(parse_quote_spanned!(field.span()=> #field: ::anywarp::SortKey));
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();

    Ok(quote! {
        #[automatically_derived]
        unsafe impl #parameters ::anywarp::SortKey for #name #arguments #bounds {
            #[inline(always)]
            fn fields(
                offset: usize,
                visit: &mut impl ::core::ops::FnMut(::anywarp::__private::KeyField),
            ) {
                #(<#types as ::anywarp::SortKey>::fields(
                    offset + ::core::mem::offset_of!(Self, #members),
                    visit,
                );)*
            }
        }
    })
}
