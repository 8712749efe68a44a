//! `#[derive(Capture)]`: a struct that holds device memory, and the *view* of it that a body sees.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    Data, DeriveInput, GenericParam, Lifetime, Result, Type, parse_quote, parse_quote_spanned,
    spanned::Spanned, visit_mut::VisitMut,
};

use super::{is_marker, value};
use crate::tokens::refuse;

/// Gives every lifetime but `'static` one name.
struct Rename(Lifetime);

impl VisitMut for Rename {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident != "static" {
            *lifetime = self.0.clone();
        }
    }
}

pub fn capture(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return refuse(
            &input.ident,
            "only a struct can hold device memory: use `Option` for what may be absent",
        );
    };
    let (name, view_name) = (&input.ident, format_ident!("{}View", input.ident));
    let others = input.generics.params.iter().filter(|it| !matches!(it, GenericParam::Lifetime(_)));
    let mut view = DeriveInput { attrs: Vec::new(), ident: view_name.clone(), ..input.clone() };
    view.generics.params = parse_quote!('view #(, #others)*);
    let Data::Struct(view_data) = &mut view.data else { unreachable!("it is a copy of a struct") };
    for field in view_data.fields.iter_mut().filter(|field| !is_marker(field)) {
        let ty = &field.ty;
        field.attrs.retain(|attribute| attribute.path().is_ident("doc"));
        field.ty = parse_quote_spanned!(ty.span()=> anywarp::on_device::ViewOf<'view, #ty>);
    }
    Rename(parse_quote!('view)).visit_derive_input_mut(&mut view);
    let mirror = value(&view)?;

    let fields = || data.fields.iter().zip(data.fields.members());
    let (types, members): (Vec<&Type>, Vec<_>) =
        fields().filter(|it| !is_marker(it.0)).map(|(it, member)| (&it.ty, member)).unzip();
    let markers = fields().filter(|it| is_marker(it.0)).map(|it| it.1);
    let names: Vec<_> = (0..members.len()).map(|i| format_ident!("__field{i}")).collect();
    let list = |items: Vec<TokenStream>| {
        items.iter().rev().fold(quote!(()), |rest, first| quote!((#first, #rest)))
    };
    let pattern = list(names.iter().map(|name| quote!(#name)).collect());
    let borrows = list(
        members.iter().map(|member| quote!(anywarp::__private::Lent(&self.#member))).collect(),
    );
    let mut owned: Type = syn::parse2(list(types.iter().map(|ty| quote!(#ty)).collect()))?;
    Rename(parse_quote!('static)).visit_type_mut(&mut owned);

    let arguments: Vec<_> = view
        .generics
        .params
        .iter()
        .filter_map(|parameter| match parameter {
            GenericParam::Type(it) => Some(&it.ident),
            GenericParam::Const(it) => Some(&it.ident),
            GenericParam::Lifetime(_) => None,
        })
        .collect();
    let (parameters, own, bounds) = input.generics.split_for_impl();
    let (view_parameters, view_arguments, view_bounds) = view.generics.split_for_impl();
    let mut borrowed = input.generics.clone();
    borrowed.params.insert(0, parse_quote!('borrow));
    let (with_borrow, doc) =
        (borrowed.split_for_impl().0, format!("What device code sees of a [`{name}`]."));
    let bound = quote!(anywarp::__private::Parts<#view_name<'static #(, #arguments)*>>);
    let (private, mutability) = (quote!(anywarp::__private), [quote!(), quote!(mut)]);
    Ok(quote! {
        #[doc = #doc]
        #[allow(dead_code)]
        #view
        #mirror

        impl #view_parameters ::core::clone::Clone for #view_name #view_arguments #view_bounds {
            fn clone(&self) -> Self { *self }
        }
        impl #view_parameters ::core::marker::Copy for #view_name #view_arguments #view_bounds {}

        impl #view_parameters #private::Assemble for #view_name #view_arguments #view_bounds {
            type Fields = <#owned as #private::Captures>::Bound;
            type View<'later> = #view_name<'later #(, #arguments)*>;

            #[inline]
            fn assemble<'later>(#pattern: <Self::Fields as #private::BoundCaptures>::Views<'later>) -> Self::View<'later> {
                #view_name { #(#members: #names,)* #(#markers: ::core::marker::PhantomData),* }
            }
        }

        impl #parameters #private::Held for #name #own #bounds {
            type Bound = #bound;

            fn bind_capture(&self, call: &mut #private::Call) -> anywarp::Result<Self::Bound> {
                #private::Parts::bind(&#borrows, call)
            }
        }

        impl #parameters anywarp::Capture for #name #own #bounds {
            type Held<'later> = &'later Self where Self: 'later;

            fn capture(&self) -> &Self { self }
        }

        #(
            impl #with_borrow #private::Held for &'borrow #mutability #name #own #bounds {
                type Bound = #bound;

                fn bind_capture(&self, call: &mut #private::Call) -> anywarp::Result<Self::Bound> {
                    #private::Held::bind_capture(&**self, call)
                }
            }
        )*

        impl #with_borrow anywarp::Capture for &'borrow #name #own #bounds {
            type Held<'later> = Self where Self: 'later;

            fn capture(&self) -> Self { *self }
        }

        impl #with_borrow anywarp::Capture for &'borrow mut #name #own #bounds {
            type Held<'later> = &'later #name #own where Self: 'later;

            fn capture(&self) -> &#name #own { self }
        }
    })
}
